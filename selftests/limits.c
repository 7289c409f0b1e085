// SPDX-License-Identifier: GPL-2.0
/*
 * What a sanitizer's runtime cannot live with: ulimit -v, and threads that leave in odd ways.
 *
 * Needs: plain
 */
#include <sys/resource.h>
#include <sys/syscall.h>

#include "fixture.h"

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, the_default_size_shrinks_to_fit_the_address_space)
{
	void **chain = NULL;

	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &(struct rlimit){ 1024 * MIB, 1024 * MIB }));
	ASSERT_FAILS(gch_open("max=1g"), NULL, ENOMEM);
	ASSERT_CONTAINS(gch_error(), "ulimit -v");
	open_heap("verify=0");
	ASSERT_GE(heap_stats().max, 64 * MIB);
	GCH_ROOTS(gc.thread, &chain);
	ASSERT_EQ(4 * MIB, grow_chain(&chain, 511, 4 * MIB));
	move_all();
	ASSERT_EQ(4 * MIB, chain_bytes(chain));
}

static atomic_int stage;

static void *vanish(void *unused)
{
	new_list(attach(), 10);
	stage++;
	syscall(SYS_exit, 0);
	return NULL;
}

static void collect_after_a_thread_vanished(void *unused)
{
	open_heap(QUIET);
	start_thread(vanish, NULL);
	await(gc.thread, &stage, 1);
	move_all();
	CHECK_EQ(0, census_of(gc.node));
}

TEST(a_thread_that_vanishes_holds_no_cycle_up)
{
	side_by_side(collect_after_a_thread_vanished);
}

/* The main thread comes first in the heap's table, and is late for as long as it waits here. */
TEST(a_vanished_thread_is_dropped_while_a_living_one_is_late)
{
	open_heap(QUIET);
	start_thread(vanish, NULL);
	await(gc.thread, &stage, 1);
	ASSERT_EQ(2, heap_stats().threads);
	request_cycle(0);
	WAIT_UNTIL(heap_stats().threads == 1);
	ASSERT_EQ(0, heap_stats().pauses);
	collect();
}

static void leave_the_workers_behind(void *unused)
{
	open_heap(QUIET);
	collect();
	pthread_exit(NULL);
}

TEST(a_process_ends_with_the_last_thread_of_its_own)
{
	ASSERT_EQ(0, wait_for_child(start_child(leave_the_workers_behind, NULL)));
}

TEST_HARNESS_MAIN
