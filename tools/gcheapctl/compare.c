// SPDX-License-Identifier: MIT
/*
 * gcheapctl compare: runs a command once under each collector, with the library recording its
 * events, and prints the figures side by side.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "command.h"
#include "json.h"
#include "summary.h"

#define NR_PROCESS_FIGURES 6
#define NR_ROWS		   (NR_PROCESS_FIGURES + NR_FIGURES)
#define STATUS_OF_SIGNAL   128

struct run {
	const char *collector, *engine, *tracking;
	int status; /* as a shell would give it */
	size_t logs;
	struct figure figures[NR_ROWS];
};

struct comparison {
	const struct settings *settings;
	const char *options; /* the caller's own GCHEAP_OPTIONS */
	struct run runs[GCHEAP_NR_COLLECTORS];
	size_t count;
};

/* Where the logs go when they are not to be kept. */
static char *scratch;

static void add_run(struct comparison *comparison, const char *name)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (!strcasecmp(name, comparison->runs[i].collector))
			return;
	for (int i = 0; i < GCHEAP_NR_COLLECTORS; i++) {
		if (strcasecmp(name, collector_name(i)))
			continue;
		comparison->runs[comparison->count++].collector = collector_name(i);
		return;
	}
	die_usage("'%s' is not one of %s", name, GCHEAP_COLLECTOR_LIST);
}

static void choose_collectors(struct comparison *comparison, const char *wanted)
{
	char *list = formatted("%s", wanted ?: "");

	for (char *name = strtok(list, ", \t\r\n"); name; name = strtok(NULL, ", \t\r\n"))
		add_run(comparison, name);
	free(list);
	for (int i = 0; !wanted && i < GCHEAP_NR_COLLECTORS; i++)
		add_run(comparison, collector_name(i));
	if (!comparison->count)
		die_usage("--collectors names no collector");
}

static int is_log(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Calls @visit with each file of @directory whose name begins with @prefix. Returns how many. */
static size_t visit_logs(const char *directory, const char *prefix,
			 void (*visit)(const char *path, struct summary *summary),
			 struct summary *summary)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_log, alphasort);
	size_t visited = 0;

	if (count < 0)
		die("cannot read %s: %m", directory);
	for (int i = 0; i < count; i++) {
		char *path = formatted("%s/%s", directory, entries[i]->d_name);

		if (!strncmp(entries[i]->d_name, prefix, strlen(prefix))) {
			visit(path, summary);
			visited++;
		}
		free(path);
		free(entries[i]);
	}
	free(entries);
	return visited;
}

static void add_log(const char *path, struct summary *summary)
{
	struct saved_log log = load_log(path);

	summary_add(summary, &log);
	free(log.events);
}

static void remove_log(const char *path, struct summary *unused)
{
	unlink(path);
}

static void refuse_log(const char *path, struct summary *unused)
{
	die("--save needs an empty directory, and there is %s", path);
}

static void remove_scratch(void)
{
	visit_logs(scratch, "", remove_log, NULL);
	rmdir(scratch);
}

/* The path is absolute, because the command may change directory. */
static char *make_directory(const char *kept)
{
	char *directory;

	if (!kept) {
		scratch = formatted("%s/gcheapctl.XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
		if (!mkdtemp(scratch))
			die("cannot create %s: %m", scratch);
		at_quick_exit(remove_scratch);
	} else if (mkdir(kept, 0777) && errno != EEXIST) {
		die("cannot create %s: %m", kept);
	}
	directory = realpath(kept ?: scratch, NULL);
	if (!directory)
		die("cannot find %s: %m", kept ?: scratch);
	if (strpbrk(directory, ",%"))
		die("logs cannot go in %s: GCHEAP_OPTIONS gives ',' and '%%' a meaning", directory);
	visit_logs(directory, "", refuse_log, NULL);
	return directory;
}

/* Every run gets the same, empty input, and standard output is left to the table. */
static pid_t spawn(char **command)
{
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	errno = posix_spawnp(&child, command[0], &actions, NULL, command, environ);
	if (errno)
		die("cannot run %s: %m", command[0]);
	posix_spawn_file_actions_destroy(&actions);
	return child;
}

static int wait_for(pid_t child, struct rusage *usage)
{
	int status;

	while (wait4(child, &status, 0, usage) < 0) {
		if (errno != EINTR)
			die("cannot wait for the command: %m");
		kill(child, SIGTERM);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_OF_SIGNAL + WTERMSIG(status);
}

static double nanoseconds(struct timeval time)
{
	return time.tv_sec * 1e9 + time.tv_usec * 1e3;
}

static void fill_figures(struct run *run, uint64_t elapsed_ns, const struct rusage *usage,
			 const struct summary *summary)
{
	const struct figure figures[NR_PROCESS_FIGURES] = {
		{ "status", "exit status", COUNT, run->status },
		{ "heaps", "heaps", COUNT, run->logs },
		{ "elapsed_ns", "elapsed", NANOSECONDS, elapsed_ns },
		{ "user_ns", "user CPU", NANOSECONDS, nanoseconds(usage->ru_utime) },
		{ "system_ns", "system CPU", NANOSECONDS, nanoseconds(usage->ru_stime) },
		{ "peak_resident", "peak resident", BYTES, usage->ru_maxrss * 1024.0 },
	};

	memcpy(run->figures, figures, sizeof(figures));
	summary_figures(summary, run->figures + NR_PROCESS_FIGURES);
}

static void execute(const struct comparison *comparison, struct run *run, const char *directory)
{
	char *prefix = formatted("%s.", run->collector);
	char *options = formatted("%s,collector=%s,record=%s/%s%%p.gclog", comparison->options,
				  run->collector, directory, prefix);
	struct summary summary = {};
	uint64_t start_ns, elapsed_ns;
	struct rusage usage;

	if (setenv("GCHEAP_OPTIONS", options + !comparison->options[0], true))
		die("cannot set GCHEAP_OPTIONS: %m");
	start_ns = now_ns();
	run->status = wait_for(spawn(comparison->settings->operands), &usage);
	elapsed_ns = now_ns() - start_ns;
	if (stop_requested())
		die("interrupted under %s", run->collector);
	run->logs = visit_logs(directory, prefix, add_log, &summary);
	run->engine = engine_name(summary.engine);
	run->tracking = tracking_name(summary.tracking);
	fill_figures(run, elapsed_ns, &usage, &summary);
	summary_free(&summary);
	free(prefix);
	free(options);
}

static void print_table(const struct comparison *comparison)
{
	printf("%-15s", "");
	for (size_t i = 0; i < comparison->count; i++)
		printf("%13s", comparison->runs[i].collector);
	printf("\n%-15s", "engine");
	for (size_t i = 0; i < comparison->count; i++)
		printf("%13s", comparison->runs[i].engine);
	printf("\n%-15s", "tracking");
	for (size_t i = 0; i < comparison->count; i++)
		printf("%13s", comparison->runs[i].tracking);
	putchar('\n');
	for (size_t row = 0; row < NR_ROWS; row++) {
		printf("%-15s", comparison->runs[0].figures[row].label);
		for (size_t i = 0; i < comparison->count; i++) {
			const struct figure *figure = &comparison->runs[i].figures[row];

			printf("%13s", amount(figure->unit, figure->value).s);
		}
		putchar('\n');
	}
}

static void print_json(const struct comparison *comparison)
{
	json_open(NULL, '[');
	for (size_t i = 0; i < comparison->count; i++) {
		const struct run *run = &comparison->runs[i];

		json_open(NULL, '{');
		json_string("collector", run->collector);
		json_string("engine", run->engine);
		json_string("tracking", run->tracking);
		for (size_t row = 0; row < NR_ROWS; row++)
			json_number(run->figures[row].key, run->figures[row].value);
		json_close('}');
	}
	json_close(']');
}

static bool succeeded(const struct run *run)
{
	if (run->status)
		say("under %s the command ended with status %d", run->collector, run->status);
	else if (!run->logs)
		say("under %s the command opened no heap", run->collector);
	return !run->status && run->logs;
}

static int run_compare(const struct settings *settings)
{
	char *options = formatted("%s", getenv("GCHEAP_OPTIONS") ?: ""), *directory;
	struct comparison comparison = { .settings = settings, .options = options };
	bool all_succeeded = true;

	choose_collectors(&comparison, settings->collectors);
	catch_stop_signals();
	directory = make_directory(settings->save);
	for (size_t i = 0; i < comparison.count; i++)
		execute(&comparison, &comparison.runs[i], directory);
	if (settings->json)
		print_json(&comparison);
	else
		print_table(&comparison);
	for (size_t i = 0; i < comparison.count; i++)
		all_succeeded &= succeeded(&comparison.runs[i]);
	if (scratch)
		remove_scratch();
	free(directory);
	free(options);
	return all_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command compare_command = {
	.name = "compare",
	.operands = A_COMMAND,
	.summary = "run a command under each collector, and print the results side by side",
	.flags = {
		{ "collectors", 'c', "LIST", "only these, such as zgc,g1" },
		{ "save", 's', "DIRECTORY", "keep the logs, as COLLECTOR.PID.gclog" },
	},
	.run = run_compare,
};
