// SPDX-License-Identifier: GPL-2.0
/*
 * gch_open()'s options as people write them, the phase log, and the counters.
 *
 * On the module, another program's heaps would change the default max.
 * Needs: alone
 */
#include <regex.h>
#include <sys/stat.h>

#include "fixture.h"

static struct gch_stats stats_with(const char *options)
{
	gch_heap *heap = gch_open(options);
	struct gch_stats stats;

	if (!heap)
		FAIL("cannot open a heap with '%s': %s", options, gch_error());
	CHECK(gch_stats(heap, &stats) == 0);
	gch_close(heap);
	return stats;
}

static void add_to_environment(const char *options)
{
	char text[256];

	snprintf(text, sizeof(text), "%s,%s", getenv("GCHEAP_OPTIONS") ?: "", options);
	setenv("GCHEAP_OPTIONS", text, 1);
}

TEST(spelling_makes_no_difference)
{
	static const char *const spellings[] = {
		"collector=g1,max=1g",		"COLLECTOR=G1,Max=1G",
		" collector = g1 , max = 1GB ", "max=1GiB,\tcollector=g1\r\n",
		"max=1024m,,collector=g1,",	"max=1 gib,collector=g1",
		"max=1073741824,collector=g1",	"max=8m,collector=zgc,max=1g,collector=g1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct gch_stats stats = stats_with(spellings[i]);

		ASSERT_EQ(1024 * MIB, stats.max);
		ASSERT_EQ(GCHEAP_G1, stats.collector);
	}
	ASSERT_EQ(1536 * MIB, stats_with("max=1.5g,pause=10 MS,ihop=30%,young=OFF,tenure=2").max);
}

TEST(sizes_take_the_units_of_container_limits)
{
	ASSERT_EQ(512 * MIB, stats_with("max=512Mi").max);
	ASSERT_EQ(1536 * MIB, stats_with("max=1.5Gi").max);
	ASSERT_EQ(8 * MIB, stats_with("max=8192Ki,min=4mi").max);
}

TEST(a_size_can_be_a_share_of_memory)
{
	uint64_t all = stats_with("max=100%").max;

	ASSERT_LE(all, read_number("/proc/meminfo", "MemTotal:") * KIB);
	ASSERT_GE(all, stats_with(NULL).max);
	ASSERT_LE(labs((long)(all / 4 * 3 - stats_with("max=75%").max)), GCHEAP_REGION_SIZE);
	ASSERT_LE(labs((long)(all / 8 - stats_with("max = 12.5 %").max)), GCHEAP_REGION_SIZE);
	ASSERT_EQ(GCHEAP_MIN_HEAP, stats_with("max=0.0001%").max);
	ASSERT_EQ(all, stats_with("max=8m,min=1%,max=100%").max);
	ASSERT_EQ(8 * MIB, stats_with("max=75%,min=75%,max=8m,min=4m").max);
	ASSERT_FAILS(gch_open("min=50%,max=25%"), NULL, EINVAL);
	ASSERT_CONTAINS(gch_error(), "above max");
}

static uint64_t threads_added_by(const char *options)
{
	uint64_t before = read_number("/proc/self/status", "Threads:");

	CHECK(gch_open(options));
	return read_number("/proc/self/status", "Threads:") - before;
}

TEST(auto_brings_the_default_back)
{
	/* The first heap may start a sanitizer's thread. */
	open_heap(QUIET);
	uint64_t by_default = threads_added_by("max=8m");

	ASSERT_EQ(by_default, threads_added_by("max=8m,workers=40,workers=auto"));
	ASSERT_GT(stats_with("max=8m,min=1t,max=auto,min=Auto").max, 64 * MIB);
}

TEST(hyphens_and_underscores_in_words_make_no_difference)
{
	ASSERT_EQ(GCHEAP_MARKSWEEP, stats_with("collector=mark-sweep,mark=re-grey").collector);
	ASSERT_EQ(GCHEAP_MARKSWEEP, stats_with("collector=Mark_Sweep,mark-stack=8").collector);
	ASSERT_EQ(GCHEAP_MARKSWEEP, stats_with("--collector=mark sweep,mark=regray").collector);
}

static void lose_an_object(void *options)
{
	open_heap(QUIET ",sabotage=%s,%s", write_barrier(), (char *)options);
	hide_from_the_marker();
	hold_at(GCHEAP_PHASE_SWEEP);
}

static bool verifies(char *options)
{
	struct outcome outcome = run_child(lose_an_object, options);

	if (outcome.status && !strstr(outcome.text, "verification failed"))
		FAIL("%s", outcome.text);
	return outcome.status;
}

TEST(verify_alone_switches_on)
{
	ASSERT_TRUE(verifies("verify=0,verify"));
	ASSERT_TRUE(verifies("verify=0,verify=enabled"));
	ASSERT_FALSE(verifies("verify,verify=N"));
}

TEST(stress_alone_means_every_call)
{
	open_heap(QUIET ",young,stress");
	new_list(gc.thread, 3);
	ASSERT_EQ(3, heap_stats().cycles);
	close_heap();
	open_heap(QUIET ",stress,stress=off");
	new_list(gc.thread, 3);
	ASSERT_EQ(0, heap_stats().cycles);
}

TEST(the_default_is_zgc_within_the_machines_memory)
{
	struct gch_stats stats = stats_with(NULL);

	ASSERT_EQ(GCHEAP_ZGC, stats.collector);
	ASSERT_GT(stats.max, 64 * MIB);
	ASSERT_LT(stats.max, read_number("/proc/meminfo", "MemTotal:") * KIB);
	ASSERT_LE(stats.committed, 8 * MIB);
	ASSERT_EQ(stats.max, stats_with("").max);
}

TEST(basic_tracking_gathers_nothing)
{
	add_to_environment("tracking=basic");
	ASSERT_EQ(engine_under_test(), stats_with(NULL).engine);
	ASSERT_EQ(has_views() ? GCHEAP_WRITE_FAULTS : GCHEAP_UNTRACKED, stats_with(NULL).tracking);
}

TEST(a_bad_option_is_named_with_what_is_allowed)
{
	static const char *const cases[][3] = {
		{ "colector=g1", "colector", "collector, engine" },
		{ "collector=cms", "cms", "shenandoah" },
		{ "collector", "collector", "shenandoah" },
		{ "engine=jvm", "jvm", "hosted" },
		{ "tracking=fast", "fast", "basic" },
		{ "sabotage=all", "all", "gather" },
		{ "max=lots", "lots", "512m" },
		{ "max=-1g", "max", "4m" },
		{ "max=1k", "max", "4m" },
		{ "max=99999999999999999999g", "max", "1t" },
		{ "max=", "max", "4m" },
		{ "max", "needs a value", "75%" },
		{ "max=0%", "0%", "75%" },
		{ "max=101%", "101%", "75%" },
		{ "max=1g%", "1g%", "75%" },
		{ "collector=-", "collector", "shenandoah" },
		{ "record", "needs a value", "path" },
		{ "record=stdout", "stdout", "path" },
		{ "record=on", "record", "path" },
		{ "log=stderr max=1g", "log", "commas" },
		{ "log=/dev/null;verify", "log", "commas" },
		{ "max=1g workers=2", "max", "commas" },
		{ "min=64m,max=16m", "min", "max" },
		{ "workers=0", "workers", "1 to 64" },
		{ "workers=65", "workers", "1 to 64" },
		{ "verify=maybe", "verify", "0 or 1" },
		{ "stress=often", "stress", "number" },
		{ "tags=0:8", "tags", "0 to 7" },
		{ "tags=", "tags", "0 to 7" },
		{ "young=never", "young", "auto" },
		{ "mark=satb", "mark", "regrey" },
		{ "pause=soon", "pause", "10ms" },
		{ "ihop=101", "ihop", "100" },
		{ "tenure=0", "tenure", "15" },
		{ "mark_stack=1025", "mark_stack", "1024" },
		{ "%s%n=1", "%s%n", "collector" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_FAILS(gch_open(cases[i][0]), NULL, EINVAL);
		ASSERT_CONTAINS(gch_error(), cases[i][1]);
		ASSERT_CONTAINS(gch_error(), cases[i][2]);
	}
	ASSERT_FAILS(gch_open("log=/nonexistent/log"), NULL, ENOENT);
	ASSERT_CONTAINS(gch_error(), "/nonexistent/log");
}

TEST(the_environment_is_applied_on_top_but_cannot_set_tags)
{
	add_to_environment("Collector=MarkSweep");
	struct gch_stats stats = stats_with("collector=g1,max=32m");

	ASSERT_EQ(GCHEAP_MARKSWEEP, stats.collector);
	ASSERT_EQ(32 * MIB, stats.max);
	add_to_environment("tags=0");
	ASSERT_FAILS(gch_open(NULL), NULL, EINVAL);
	ASSERT_CONTAINS(gch_error(), "tags in $GCHEAP_OPTIONS");
}

static void *fail_differently(void *unused)
{
	CHECK(!*gch_error() && !gch_open("other=1"));
	return NULL;
}

TEST(each_thread_has_its_own_error)
{
	ASSERT_EQ(NULL, gch_open("mine=1"));
	join_thread(start_thread(fail_differently, NULL));
	ASSERT_CONTAINS(gch_error(), "mine");
}

TEST(workers_are_threads_of_the_process)
{
	open_heap(QUIET ",workers=1");
	collect();
	uint64_t with_one = read_number("/proc/self/status", "Threads:");

	open_heap(QUIET ",workers=5");
	collect();
	ASSERT_EQ(with_one + 5, read_number("/proc/self/status", "Threads:"));
}

static void log_a_cycle(void *destination)
{
	open_heap(QUIET ",log=%s", (char *)destination);
	new_list(gc.thread, 100);
	collect();
	close_heap();
}

/* Returns what follows the lines that name the engine and its tracking. */
static char *check_heading(char *text)
{
	static const char *const engines[] = { [GCHEAP_KERNEL] = "kernel", "hosted", "userfault" };
	static const char *const trackings[] = { [GCHEAP_UNTRACKED] = "none",
						 "write faults",
						 "dirty bits",
						 "asynchronous write-protection" };
	char expected[160];

	snprintf(expected, sizeof(expected),
		 "gcheap: engine: %s, collector: %s\ngcheap: tracking: %s",
		 engines[engine_under_test()],
		 RUNS_UNDER(regrey) ? "marksweep" : gc.collector->name,
		 trackings[stats_with(NULL).tracking]);
	if (strncmp(text, expected, strlen(expected)))
		FAIL("the log does not start with '%s': %s", expected, text);
	return strchrnul(text + strlen(expected), '\n');
}

static size_t check_log(char *text)
{
	size_t lines = 0;
	regex_t form;

	text = check_heading(text);
	CHECK_EQ(
		0,
		regcomp(&form,
			"^GC\\([0-9]+\\) [A-Za-z ()-]+ [0-9]+M->[0-9]+M\\([0-9]+M\\) [0-9]+\\.[0-9]{3}ms$",
			REG_EXTENDED | REG_NOSUB));
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"), lines++)
		if (regexec(&form, line, 0, NULL, 0))
			FAIL("the log has the line '%s'", line);
	regfree(&form);
	return lines;
}

TEST(the_log_can_go_to_a_file)
{
	char path[] = "/tmp/gcheap Log.XXXXXX", text[4096] = { 0 };
	int fd = mkstemp(path);

	log_a_cycle(path);
	unlink(path);
	ASSERT_GT(read(fd, text, sizeof(text) - 1), 0);
	ASSERT_CONTAINS(text, "Pause Mark Start");
	ASSERT_GE(check_log(text), 8);
}

static void log_and_show_stdout(void *destination)
{
	CHECK(dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
	CHECK(freopen("/dev/null", "w", stderr));
	log_a_cycle(destination);
}

static bool logs(void (*body)(void *), char *destination)
{
	struct outcome outcome = run_child(body, destination);

	CHECK_EQ(0, outcome.status);
	return strstr(outcome.text, "Pause Mark Start");
}

TEST(a_word_for_a_stream_or_for_nothing_makes_no_file)
{
	char directory[] = "/tmp/gcheap-log.XXXXXX";

	ASSERT_TRUE(mkdtemp(directory) && !chdir(directory));
	ASSERT_TRUE(logs(log_and_show_stdout, "stdout"));
	ASSERT_TRUE(logs(log_and_show_stdout, "STDOUT"));
	ASSERT_TRUE(logs(log_and_show_stdout, "-"));
	ASSERT_TRUE(logs(log_a_cycle, "off,log"));
	ASSERT_FALSE(logs(log_and_show_stdout, "stderr"));
	ASSERT_FALSE(logs(log_a_cycle, "none,record=none"));
	log_a_cycle("./stdout");
	ASSERT_EQ(0, unlink("stdout"));
	ASSERT_EQ(0, rmdir(directory));
}

static void *collect_while_cancelled(void *unused)
{
	gch_thread *thread = attach();

	pthread_cancel(pthread_self());
	for (size_t i = scaled(50, 5); i; i--)
		gch_collect(thread);
	gch_detach(thread);
	pthread_testcancel();
	return NULL;
}

TEST(a_cancelled_thread_does_not_keep_the_log)
{
	open_heap(QUIET ",log=/dev/null");
	ASSERT_EQ(PTHREAD_CANCELED, join_thread(start_thread(collect_while_cancelled, NULL)));
	ASSERT_LE(5, heap_stats().cycles);
	close_heap();
}

TEST(each_heap_gets_a_record_of_its_own)
{
	char first[] = "/tmp/gcheap record.XXXXXX", second[sizeof(first) + 2];
	struct stat with_a_cycle, with_none;

	close(mkstemp(first));
	snprintf(second, sizeof(second), "%s.2", first);
	open_heap(QUIET ",record=%s", first);
	collect();
	close_heap();
	open_heap(QUIET ",record=%s", first);
	close_heap();
	ASSERT_EQ(0, stat(first, &with_a_cycle) | stat(second, &with_none));
	ASSERT_EQ(0, unlink(first) | unlink(second));
	ASSERT_GT(with_none.st_size, 0);
	ASSERT_GT(with_a_cycle.st_size, with_none.st_size);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, the_log_has_a_line_for_each_phase)
{
	struct outcome outcome = run_child(log_a_cycle, "stderr");

	ASSERT_EQ(0, outcome.status) TH_LOG("%s", outcome.text);
	ASSERT_CONTAINS(outcome.text, " Pause ");
	ASSERT_GE(check_log(outcome.text), 1);
}

TEST_F(every, the_counters_follow_the_heap)
{
	void **chain = NULL;
	struct gch_stats stats;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &chain);
	/* Even with the blocks that are granted ahead, this fills no eden. */
	size_t bytes = grow_chain(&chain, 127, MIB / 4), garbage = MIB / 8;

	churn(gc.thread, garbage);
	ASSERT_EQ(0, gch_stats(gc.heap, &stats));
	ASSERT_EQ(0, stats.cycles);
	ASSERT_EQ(64 * MIB, stats.max);
	ASSERT_GE(stats.used, bytes + garbage);
	ASSERT_GE(stats.bytes_allocated, bytes + garbage);
	ASSERT_GE(stats.committed, stats.used);
	collect();
	ASSERT_EQ(0, gch_stats(gc.heap, &stats));
	ASSERT_EQ(1, stats.cycles);
	ASSERT_EQ(bytes, stats.used);
	ASSERT_EQ(bytes, stats.live);
	ASSERT_GT(stats.pauses, 0);
	ASSERT_GT(stats.pause_max_ns, 0);
	ASSERT_GE(stats.pause_total_ns, stats.pause_max_ns);
	ASSERT_EQ(0, gch_stats_reset_peaks(gc.heap));
	ASSERT_EQ(0, heap_stats().pause_max_ns);
	chain = NULL;
	collect();
	ASSERT_EQ(0, heap_stats().used);
}

NEEDS(sees_writes, "global.verify_alone_*");

TEST_HARNESS_MAIN
