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

/* Left to go on, it would run a cycle for each few nodes that it keeps. */
TEST_F(every, a_slow_leak_fails_once_collecting_no_longer_pays)
{
	struct node *list = NULL, *node;
	size_t count = 0;

	open_heap("max=8m,verify=0");
	GCH_ROOTS(gc.thread, &list);
	count = 7 * MIB / sizeof(*node);
	list = new_list(gc.thread, count);
	for (size_t i = 1; (node = gch_alloc(gc.thread, gc.node)); i++) {
		if (i % 32)
			continue;
		*node = (struct node){ .next = list, .id = ++count };
		list = node;
	}
	ASSERT_EQ(ENOMEM, errno);
	ASSERT_CONTAINS(gch_error(), "% is live");
	ASSERT_GT(count * sizeof(*node), 8 * MIB / 100 * 94);
	ASSERT_LT(heap_stats().cycles, 1000);
	ASSERT_EQ(count, census_of(gc.node));
	list = NULL;
	churn(gc.thread, 16 * MIB);
}

#define ENTRIES 256

/* Each entry is 1/128 of the heap, and a cycle comes for each few. */
TEST_F(every, soft_references_go_in_the_order_of_their_use_with_no_last_resort)
{
	static gch_ref *cache[ENTRIES];
	size_t cleared = 0;

	open_heap("min=32m,max=32m,verify=0");
	ASSERT_EQ(0, gch_add_roots(gc.heap, cache, ENTRIES));
	for (size_t i = 0; i < ENTRIES; i++) {
		uint64_t first = heap_stats().next_event;
		void *bytes = gch_alloc_bytes(gc.thread, MIB / 4 - 8);

		ASSERT_NE(NULL, bytes);
		cache[i] = gch_ref_new(gc.thread, bytes, GCH_SOFT);
		ASSERT_NE(NULL, gch_ref_get(gc.heap, cache[0]));
		if (i % 8 == 7)
			ASSERT_EQ(0, gch_collect_with(gc.thread, GCHEAP_START_CONCURRENT));
		ASSERT_EQ(0, count_events(first, "Pause Full (Last Resort)"));
		if (i < ENTRIES / 5)
			ASSERT_FALSE(gch_ref_cleared(gc.heap, cache[i / 2]));
	}
	while (gch_ref_cleared(gc.heap, cache[cleared + 1]))
		cleared++;
	ASSERT_GT(cleared, ENTRIES / 2);
	ASSERT_LT(cleared, ENTRIES - 16);
	for (size_t i = cleared + 1; i < ENTRIES; i++)
		ASSERT_FALSE(gch_ref_cleared(gc.heap, cache[i]));
}

/* Accounting takes no time, so no collector could keep up with this unless it held the program back. */
TEST_F(every, outside_memory_holds_the_program_back)
{
	size_t outside = 0, peak = 0;
	struct node *list = NULL;

	open_heap("verify=0");
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 100000);
	for (int i = 0; i < 2000; i++) {
		ASSERT_EQ(0, gch_finalize(gc.heap, new_node(gc.thread, 0)));
		gch_account(gc.heap, MIB);
		outside += MIB;
		peak = outside > peak ? outside : peak;
		for (; gch_next_finalized(gc.thread); outside -= MIB)
			gch_account(gc.heap, -(ptrdiff_t)MIB);
	}
	ASSERT_LT(peak, 400 * MIB);
}

/* With no safepoint in between, the first cycle cannot end before the second is asked for. */
TEST_F(every, a_thread_waits_for_a_cycle_that_outside_memory_has_outrun)
{
	open_heap("verify=0");
	gch_account(gc.heap, 64 * MIB);
	gch_account(gc.heap, 64 * MIB);
	ASSERT_EQ(0, heap_stats().cycles);
	gch_poll(gc.thread);
	ASSERT_LT(0, heap_stats().cycles);
	ASSERT_LT(0, heap_stats().stalls);
}

TEST_HARNESS_MAIN
