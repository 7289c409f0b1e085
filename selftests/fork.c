// SPDX-License-Identifier: GPL-2.0
/*
 * fork() gives the child a heap of its own, and the ways to start a program copy nothing.
 */
#include <spawn.h>
#include <sys/resource.h>

#include "fixture.h"

#define NODES 1000

static struct node *list, *raw;
static gch_ref *weak;
static atomic_int stage;

static void set_values(uint64_t value)
{
	for (struct node *node = list; node; node = node->next)
		node->value = value;
}

static void check_values(uint64_t value)
{
	check_list(list, NODES);
	for (struct node *node = list; node; node = node->next)
		CHECK_EQ(value, node->value);
	CHECK_EQ(value, raw->value);
	CHECK_EQ(list, gch_ref_get(gc.heap, weak));
	CHECK(has_pattern(list->other, 2 * PAGE, 1));
}

static void live_as_a_child(void *parents_list)
{
	CHECK_EQ(parents_list, list);
	check_values(list->value);
	set_values(UINT64_MAX - 1);
	churn(gc.thread, 64 * KIB);
	collect_by_workers(GCHEAP_START_MOVE_ALL);
	check_values(UINT64_MAX - 1);
	CHECK_EQ(NODES, census_of(gc.node));
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, both_sides_go_on_from_a_fork_in_any_phase)
{
	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	ASSERT_EQ(0, gch_add_roots(gc.heap, &weak, 1));
	list = new_sparse_list(gc.thread, NODES, 3);
	void *bytes = new_bytes(gc.thread, 2 * PAGE, 1);

	list->other = bytes;
	weak = gch_ref_new(gc.thread, list, GCH_WEAK);
	raw = gch_pin(gc.heap, list);
	for (unsigned int step = 0; next_phase(&step);) {
		struct node *before = list;
		pid_t child = start_child(live_as_a_child, list);

		ASSERT_EQ(before, list);
		set_values(step);
		ASSERT_EQ(0, wait_for_child(child)) TH_LOG("at step %u", step);
		check_values(step);
	}
}

static void poll_through_a_cycle(void *unused)
{
	gch_unblock(gc.thread);
	request_cycle(0);
	while (!heap_stats().cycles) {
		gch_poll(gc.thread);
		nap(NULL);
	}
}

/* A fork asks only running threads to poll, so the child of a blocked one has yet to be asked. */
TEST_F(every, a_child_that_only_polls_is_stopped_for_its_first_pause)
{
	open_heap(QUIET);
	gch_block(gc.thread);
	pid_t child = start_child(poll_through_a_cycle, NULL);

	gch_unblock(gc.thread);
	ASSERT_EQ(0, wait_for_child(child));
}

static void *keep_busy(void *unused)
{
	gch_thread *thread = attach();
	struct node *own = new_list(thread, 500);

	GCH_ROOTS(thread, &own);
	for (stage++; stage < 3;) {
		churn(thread, 16 * KIB);
		CHECK(gch_collect_with(thread, GCHEAP_START_MOVE_ALL) == 0);
		check_list(own, 500);
	}
	gch_detach(thread);
	return NULL;
}

static void be_alone(void *unused)
{
	check_list(list, NODES);
	collect();
	CHECK_EQ(1, heap_stats().threads);
	CHECK_EQ(NODES, census_of(gc.node));
	check_list(list, NODES);
}

TEST_F(every, a_child_drops_the_other_threads_and_their_roots)
{
	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, NODES);
	pthread_t one = start_thread(keep_busy, NULL), two = start_thread(keep_busy, NULL);

	await(gc.thread, &stage, 2);
	for (size_t i = 0; i < scaled(10, 2); i++)
		CHECK_EQ(0, wait_for_child(start_child(be_alone, NULL)));
	stage++;
	join_thread(one);
	join_thread(two);
}

/* No safepoint stops this thread, and its commands take the collector's locks. */
static void *keep_asking(void *changes_roots)
{
	static void *slot;

	for (stage++; stage < 3;) {
		CHECK(census_of(gc.node) >= NODES);
		CHECK(heap_stats().threads);
		if (changes_roots)
			CHECK(!gch_add_roots(gc.heap, &slot, 1) &&
			      !gch_remove_roots(gc.heap, &slot));
	}
	return NULL;
}

TEST(a_child_inherits_no_lock_from_threads_that_are_not_attached)
{
	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, NODES);
	pthread_t one = start_thread(keep_asking, NULL), two = start_thread(keep_asking, &list);

	await(gc.thread, &stage, 2);
	for (size_t i = 0; i < scaled(100, 4); i++)
		CHECK_EQ(0, wait_for_child(start_child(be_alone, NULL)));
	stage++;
	join_thread(one);
	join_thread(two);
}

TEST(fork_is_no_cancellation_point)
{
	pid_t child = 0;

	open_heap(QUIET);
	ASSERT_EQ(PTHREAD_CANCELED, join_thread(start_thread(fork_while_cancelled, &child)));
	ASSERT_LT(0, child);
	ASSERT_EQ(0, wait_for_child(child));
	collect();
}

static void allocate(void *unused)
{
	new_node(gc.thread, 1);
}

static void touch(void *unused)
{
	check_list(list, NODES);
}

static void run_true(void *limit)
{
	CHECK(setrlimit(RLIMIT_NOFILE, limit) == 0);
	execl("/bin/true", "true", NULL);
	FAIL("cannot run /bin/true");
}

/* run_child() takes the one descriptor that is left. Returns the limit as it was. */
static struct rlimit open_and_leave_one_descriptor(void)
{
	struct rlimit usual;

	open_heap(QUIET);
	CHECK(gch_add_roots(gc.heap, &list, 1) == 0);
	list = new_list(gc.thread, NODES);
	int next_fd = dup(0);

	close(next_fd);
	CHECK(getrlimit(RLIMIT_NOFILE, &usual) == 0);
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ next_fd + 1, usual.rlim_max }) == 0);
	return usual;
}

static void move_the_list(void *unused)
{
	move_all();
	check_list(list, NODES);
}

TEST(a_child_needs_no_descriptor_for_ordinary_memory)
{
	open_and_leave_one_descriptor();
	ASSERT_EQ(0, run_child(move_the_list, NULL).status);
}

TEST(a_child_without_a_copy_stops_with_a_message_or_can_exec)
{
	struct rlimit usual = open_and_leave_one_descriptor();
	struct outcome allocated = run_child(allocate, NULL), touched = run_child(touch, NULL);

	ASSERT_NE(0, allocated.status);
	ASSERT_CONTAINS(allocated.text, "could not be copied");
	ASSERT_NE(0, touched.status);
	ASSERT_CONTAINS(touched.text, "could not be copied");
	ASSERT_EQ(0, run_child(run_true, &usual).status);
	move_all();
	check_list(list, NODES);
}

static void *stay_off_safepoints(void *unused)
{
	gch_thread *thread = attach();

	stage++;
	await(NULL, &stage, 2);
	gch_detach(thread);
	return NULL;
}

/* A copy needs every thread at a safepoint, so here it would never be done. */
TEST(starting_a_program_copies_nothing)
{
	char name[] = "true", *arguments[] = { name, NULL };
	pid_t child;

	open_heap(QUIET);
	pthread_t other = start_thread(stay_off_safepoints, NULL);

	await(gc.thread, &stage, 1);
	ASSERT_EQ(0, posix_spawn(&child, "/bin/true", NULL, NULL, arguments, environ));
	ASSERT_EQ(0, wait_for_child(child));
	ASSERT_EQ(0, system("exit 0"));
	ASSERT_EQ(0, pclose(popen("exit 0", "r")));
#ifndef __SANITIZE_THREAD__ /* which turns vfork() into fork() */
	child = vfork();    /* NOLINT(clang-analyzer-security.insecureAPI.vfork): under test */
	if (!child)
		_exit(execv("/bin/true", arguments));
	ASSERT_EQ(0, wait_for_child(child));
#endif
	stage++;
	join_thread(other);
	collect_by_workers(0);
}

NEEDS(has_views, "global.a_child_without_a_copy_*");
NEEDS(has_no_views, "global.a_child_needs_no_descriptor_*");

TEST_HARNESS_MAIN
