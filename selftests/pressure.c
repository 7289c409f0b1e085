// SPDX-License-Identifier: GPL-2.0
/*
 * What a program can count on as memory tightens, in the heap or outside it.
 */
#include "fixture.h"

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

enum {
	LATE = 1,
	DONE
};

static atomic_int stage;

static void *be_late(void *unused)
{
	gch_thread *thread = attach();

	stage = LATE;
	await(NULL, &stage, DONE);
	gch_detach(thread);
	return NULL;
}

TEST_F(every, a_late_thread_stops_no_other_while_memory_lasts)
{
	open_heap("min=8m,max=256m,verify=0");
	pthread_t late = start_thread(be_late, NULL);

	await(gc.thread, &stage, LATE);
	churn(gc.thread, 32 * MIB);
	ASSERT_EQ(0, heap_stats().cycles);
	stage = DONE;
	join_thread(late);
	collect();
	ASSERT_LT(heap_stats().used, MIB);
}

#define COROUTINES 1000

TEST_F(every, coroutines_share_the_blocks_that_they_allocate_in)
{
	static gch_thread *coroutines[COROUTINES];
	struct node *list = NULL;
	size_t count = 0;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	gch_block(gc.thread);
	for (size_t i = 0; i < COROUTINES; i++) {
		coroutines[i] = attach();
		push_node(coroutines[i], &list, ++count);
		gch_block(coroutines[i]);
	}
	for (size_t i = 0; i < COROUTINES; i++) {
		gch_unblock(coroutines[i]);
		push_node(coroutines[i], &list, ++count);
		/* What is passed on is withdrawn by a cycle like any other grant. */
		if (i == COROUTINES / 2)
			ASSERT_EQ(0, gch_collect_with(coroutines[i], GCHEAP_START_MOVE_ALL));
		gch_detach(coroutines[i]);
	}
	gch_unblock(gc.thread);
	ASSERT_LE(heap_stats().bytes_allocated, 8 * GCHEAP_BLOCK_SIZE);
	move_all();
	check_list(list, count);
}

TEST_HARNESS_MAIN
