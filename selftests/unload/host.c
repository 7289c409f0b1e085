// SPDX-License-Identifier: GPL-2.0
/*
 * A program without libgcheap of its own, which unloads a plugin and then carries on.
 *
 *	unload-host PLUGIN SCENARIO
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin.h"

#define PATIENCE_MS 60000
/* The hosted engine's thread for a request wakes ten times a second. */
#define SEVERAL_WAKINGS_US 350000

#define FROM_PLUGIN(function) ((typeof(function) *)find(#function))

static const char *path;
static void *plugin;
static volatile sig_atomic_t handled;

static void *find(const char *name)
{
	void *function;

	plugin = dlopen(path, RTLD_NOW);
	function = plugin ? dlsym(plugin, name) : NULL;
	if (!function)
		errx(1, "%s", dlerror());
	return function;
}

static void unload(void)
{
	if (dlclose(plugin))
		errx(1, "%s", dlerror());
}

static void *close_and_unload(void *unused)
{
	FROM_PLUGIN(use_and_close)();
	unload();
	return NULL;
}

static void *leave_open_and_unload(void *unused)
{
	FROM_PLUGIN(use_and_leave_open)("max=16m");
	unload();
	return NULL;
}

static void in_a_thread(void *(*body)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void exit_after_closing(void)
{
	in_a_thread(close_and_unload);
}

static void exit_while_attached(void)
{
	in_a_thread(leave_open_and_unload);
}

static void note_signal(int number)
{
	handled = 1;
}

static void take_a_signal(void)
{
	signal(SIGSEGV, note_signal);
	close_and_unload(NULL);
	raise(SIGSEGV);
	if (!handled)
		errx(1, "the host's handler did not run");
}

static void log_a_cycle(struct leftover left)
{
	struct gcheap_word start = {};
	struct stat log;

	if (truncate("log", 0) || left.command(left.heap, GCHEAP_START, &start))
		err(1, "cannot start a cycle");
	for (int waited = 0; stat("log", &log) || !log.st_size; waited++) {
		if (waited == PATIENCE_MS)
			errx(1, "the cycle is not in the log");
		usleep(1000);
	}
}

/* The child has a heap and a log only if the handlers for fork() are still there. */
static void fork_and_log(void)
{
	struct leftover left = FROM_PLUGIN(use_and_leave_open)("max=16m,log=log");
	pid_t child;
	int status;

	unload();
	child = fork();
	if (child && (waitpid(child, &status, 0) != child || status))
		errx(1, "the child failed");
	log_a_cycle(left);
	if (!child)
		_exit(0);
}

static void outlast_a_request(void)
{
	FROM_PLUGIN(leave_a_request_waiting)();
	unload();
	usleep(SEVERAL_WAKINGS_US);
}

static void see_the_plugin_go(void)
{
	close_and_unload(NULL);
	if (dlopen(path, RTLD_NOW | RTLD_NOLOAD))
		errx(1, "the plugin is still loaded");
}

int main(int argc, char **argv)
{
	static const struct scenario {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "exit_after_closing", exit_after_closing },
		{ "exit_while_attached", exit_while_attached },
		{ "take_a_signal", take_a_signal },
		{ "fork_and_log", fork_and_log },
		{ "outlast_a_request", outlast_a_request },
		{ "see_the_plugin_go", see_the_plugin_go },
		{},
	};

	for (const struct scenario *scenario = scenarios; argc == 3 && scenario->name; scenario++) {
		if (strcmp(scenario->name, argv[2]))
			continue;
		path = argv[1];
		scenario->run();
		return 0;
	}
	errx(2, "usage: unload-host PLUGIN SCENARIO");
}
