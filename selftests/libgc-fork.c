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

TEST(fork_is_no_cancellation_point)
{
	pid_t child = 0;

	ASSERT_EQ(PTHREAD_CANCELED, join(spawn(fork_while_cancelled, &child)));
	ASSERT_LT(0, child);
	ASSERT_EQ(0, wait_for_child(child));
	ASSERT_DEAD(make_crowd(NULL, 0));
}

TEST_HARNESS_MAIN
