// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: what fork() leaves to the parent and gives to the child.
 * Needs: plain
 */
#include "libgc/probe.h"

static struct crowd *crowd;
static struct node *shared;
static atomic_int stage;

static void close_low_descriptors(void *unused)
{
	for (int fd = 3; fd < FOPEN_MAX; fd++)
		close(fd);
	litter_for(2);
}

/* As w3m's children do. */
TEST(a_child_may_close_the_low_descriptors)
{
	GC_INIT();
	ASSERT_EQ(0, wait_for_child(start_child(close_low_descriptors, NULL)));
}

TEST(a_child_collects_what_was_put_off_in_its_parent)
{
	pid_t child;

	GC_INIT();
	GC_disable();
	crowd = make_crowd(NULL, 0);
	litter(16 * MIB);
	child = fork();
	GC_enable();
	if (!child)
		_exit(survivors(crowd) > STRAGGLERS);
	ASSERT_EQ(0, wait_for_child(child));
	ASSERT_DEAD(crowd);
}

static void check_counts(void *total)
{
	CHECK_EQ((size_t)total, GC_get_total_bytes());
	CHECK(GC_get_bytes_since_gc() < MIB);
}

TEST(a_child_counts_on_from_its_parent)
{
	litter(MIB);
	GC_gcollect();
	ASSERT_EQ(0, wait_for_child(start_child(check_counts, (void *)GC_get_total_bytes())));
}

static void count_fork(void)
{
	shared->id++;
}

static void check_handlers_ran(void *unused)
{
	CHECK_EQ(2, shared->id);
}

TEST(handlers_that_are_older_than_the_heap_can_use_it)
{
	ASSERT_EQ(0, pthread_atfork(count_fork, NULL, count_fork));
	shared = make_node(0);
	ASSERT_EQ(0, wait_for_child(start_child(check_handlers_ran, NULL)));
	ASSERT_EQ(1, shared->id);
}

static void *fork_with_signals_blocked(void *unused)
{
	sigset_t all;
	pid_t child;

	sigfillset(&all);
	child = start_child(check_counts, (void *)GC_get_total_bytes());
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	CHECK_EQ(0, wait_for_child(child));
	stage = 1;
	await(NULL, &stage, 2);
	return NULL;
}

TEST(forking_does_not_make_a_thread_one_to_stop)
{
	GC_INIT();
	pthread_t thread = start_thread(fork_with_signals_blocked, NULL);

	await(NULL, &stage, 1);
	ASSERT_DEAD(make_crowd(NULL, 0));
	stage = 2;
	ASSERT_EQ(0, pthread_join(thread, NULL));
}

static struct node **outside;
static void *volatile owner;

static struct GC_ms_entry *mark_outside(GC_word *object, struct GC_ms_entry *top,
					struct GC_ms_entry *limit, GC_word unused)
{
	for (size_t i = 0; i < CROWD; i++)
		top = GC_MARK_AND_PUSH(outside[i], top, limit, NULL);
	return top;
}

/* The nodes come from memory that no marker reads, so only the procedure can find them. */
static void finish_the_parents_cycle(void *hidden)
{
	for (size_t i = 0; i < CROWD; i++)
		outside[i] = GC_REVEAL_POINTER(((GC_hidden_pointer *)hidden)[i]);
	while (GC_collect_a_little())
		;
	litter(4 * MIB);
	for (size_t i = 0; i < CROWD; i++)
		CHECK_EQ(i + 1, outside[i]->id);
}

static NOINLINE void hide_new_nodes(GC_hidden_pointer *hidden)
{
	for (size_t i = 0; i < CROWD; i++)
		hidden[i] = GC_HIDE_POINTER(make_node(i + 1));
}

TEST(a_child_finishes_a_marking_and_runs_its_procedures_again)
{
	static GC_hidden_pointer hidden[CROWD];
	GC_word descriptor, cycles;

	GC_INIT();
	GC_enable_incremental();
	outside = calloc(CROWD, sizeof(*outside));
	descriptor = GC_MAKE_PROC(GC_new_proc(mark_outside), 0);
	owner = GC_generic_malloc(16, GC_new_kind(GC_new_free_list(), descriptor, 0, 1));
	hide_new_nodes(hidden);
	cycles = GC_get_gc_no();
	GC_start_incremental_collection();
	while (GC_get_gc_no() == cycles) {
		ASSERT_EQ(0, wait_for_child(start_child(finish_the_parents_cycle, hidden)));
		GC_collect_a_little();
	}
}

TEST(fork_is_no_cancellation_point)
{
	pid_t child = 0;

	ASSERT_EQ(PTHREAD_CANCELED, join(spawn(fork_while_cancelled, &child)));
	ASSERT_LT(0, child);
	ASSERT_EQ(0, wait_for_child(child));
	ASSERT_DEAD(make_crowd(NULL, 0));
}

TEST_HARNESS_MAIN
