// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints and fdinfo tell the same story as the heap's own counters and events.
 *
 * Needs: module guest
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "fixture.h"

#define TRACEFS	 "/sys/kernel/tracing"
#define INSTANCE TRACEFS "/instances/gcheap-selftest"

static const char *fdinfo_of(int fd)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return path;
}

static uint64_t fdinfo(const char *key)
{
	return read_number(fdinfo_of(gch_fd(gc.heap)), key);
}

static size_t lines_with(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	size_t count = 0;
	char line[512];

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, text);
	fclose(file);
	return count;
}

static size_t traced(const char *text)
{
	return lines_with(INSTANCE "/trace", text);
}

/* A buffer of the test's own, for the heap under test alone. */
static void start_tracing(void)
{
	CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	CHECK(mount("tracefs", TRACEFS, "tracefs", 0, NULL) == 0 || errno == EBUSY);
	CHECK(mkdir(INSTANCE, 0700) == 0);
	open_heap(QUIET);
	write_text(INSTANCE "/events/gcheap/filter", "heap == %lu", fdinfo("gcheap-id:"));
	write_text(INSTANCE "/events/gcheap/enable", "1");
}

HEAP_FIXTURE(observed);
COLLECTOR(observed, zgc);

TEST_F(observed, tracepoints_report_each_phase_flip_and_fault)
{
	struct node *list = NULL;
	struct gcheap_stats stats;

	start_tracing();
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 5000);
	hold_at(GCHEAP_PHASE_MARK);
	check_list(list, 5000);
	list->value++;
	finish_cycle();
	stats = heap_stats();
	write_text(INSTANCE "/tracing_on", "0");

	EXPECT_EQ(stats.next_event, traced(" gcheap_phase: "));
	EXPECT_EQ(1, traced(" name=\"Pause Mark Start\" "));
	EXPECT_EQ(stats.pauses, traced(" flags=pause"));
	EXPECT_EQ(2, stats.flips);
	EXPECT_EQ(2, traced(" gcheap_flip: "));
	EXPECT_EQ(1, traced(" to=remapped"));
	EXPECT_EQ(stats.faults, traced(" gcheap_fault: "));
	EXPECT_GT(stats.heal_faults, 0);
	EXPECT_EQ(stats.heal_faults, traced(" healed=1 "));
	EXPECT_GT(traced(" write=1 "), 0);
	EXPECT_EQ(0, rmdir(INSTANCE));
}

TEST_F(observed, fdinfo_summarises_the_heap)
{
	struct node *list = NULL;
	struct gcheap_stats stats;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 5000);
	move_all();
	stats = heap_stats();
	ASSERT_EQ(1, lines_with(fdinfo_of(gch_fd(gc.heap)), "gcheap-state:\trunning\n"));
	ASSERT_EQ(1, lines_with(fdinfo_of(gch_fd(gc.heap)), "gcheap-collector:\tzgc\n"));
	ASSERT_EQ(getpid(), fdinfo("gcheap-pid:"));
	ASSERT_EQ(2, fdinfo("gcheap-workers:"));
	ASSERT_EQ(1, fdinfo("gcheap-threads:"));
	ASSERT_EQ(1, fdinfo("gcheap-cycles:"));
	ASSERT_EQ(64 * MIB, fdinfo("gcheap-max:"));
	ASSERT_GE(fdinfo("gcheap-used:"), 5000 * sizeof(*list));
	ASSERT_EQ(stats.committed, fdinfo("gcheap-committed:"));
	ASSERT_GT(fdinfo("gcheap-charged:"), stats.committed);
	ASSERT_EQ(stats.pause_max_ns, fdinfo("gcheap-pause-max-ns:"));
	ASSERT_EQ(stats.bytes_moved, fdinfo("gcheap-bytes-moved:"));
}

TEST_F(observed, fdinfo_follows_the_descriptor_from_open_to_dead)
{
	int bare = open(GCHEAP_DEVICE, O_RDWR), kept;

	ASSERT_EQ(1, lines_with(fdinfo_of(bare), "gcheap-state:\topen\n"));
	ASSERT_EQ(0, lines_with(fdinfo_of(bare), "gcheap-pid:"));
	open_heap(QUIET);
	kept = dup(gch_fd(gc.heap));
	ASSERT_NE(read_number(fdinfo_of(bare), "gcheap-id:"), fdinfo("gcheap-id:"));
	close_heap();
	ASSERT_EQ(1, lines_with(fdinfo_of(kept), "gcheap-state:\tdead\n"));
}

/* The first process of a new pid namespace, with a /proc of its own. */
static void read_pids_inside(void *outer_fd)
{
	CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	CHECK(mount("proc", "/proc", "proc", 0, NULL) == 0);
	CHECK_EQ(0, read_number(fdinfo_of(*(int *)outer_fd), "gcheap-pid:"));
	open_heap(QUIET);
	CHECK_EQ(1, fdinfo("gcheap-pid:"));
}

static void enter_namespace(void *outer_fd)
{
	close_heap();
	/* Threads share their root and working directory, so the workers must be gone. */
	WAIT_UNTIL(read_number("/proc/self/status", "Threads:") == 1);
	CHECK(unshare(CLONE_NEWPID | CLONE_NEWNS) == 0);
	CHECK_EQ(0, wait_for_child(start_child(read_pids_inside, outer_fd)));
}

TEST_F(observed, the_owners_pid_is_the_readers_number_for_it)
{
	int fd;

	open_heap(QUIET);
	fd = dup(gch_fd(gc.heap));
	ASSERT_EQ(0, wait_for_child(start_child(enter_namespace, &fd)));
}

TEST_HARNESS_MAIN
