// SPDX-License-Identifier: GPL-2.0
/*
 * The protocol's rules for flips, healing and relocation, each with a cycle held where it matters.
 */
#include <sched.h>

#include "fixture.h"

#define NODES 3000

static void check_good_list(const struct node *list, size_t count)
{
	int good = heap_stats().good_view;

	for (const struct node *node = list; node; node = node->next)
		CHECK_EQ(good, gch_colour(gc.heap, node));
	check_list(list, count);
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

TEST_F(flipping, a_page_is_filled_and_healed_before_it_is_mapped)
{
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_sparse_list(gc.thread, NODES, 1);
	void *bytes = new_bytes(gc.thread, 3 * PAGE, 1);
	uint64_t next_offset = offset_of(list->next), bytes_offset = offset_of(bytes);

	list->other = bytes;
	hold_at(GCHEAP_PHASE_RELOCATE);
	struct gcheap_stats before = heap_stats();

	check_good_list(list, NODES);
	ASSERT_GT(heap_stats().heal_faults, before.heal_faults);
	ASSERT_NE(next_offset, offset_of(list->next));
	ASSERT_TRUE(has_pattern(list->other, 3 * PAGE, 1));
	ASSERT_EQ(!on_module(), bytes_offset == offset_of(list->other));
}

TEST_F(flipping, a_view_is_torn_down_before_it_is_used_again)
{
	struct node **table = NULL;
	uint64_t word;

	catch_faults();
	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &table);
	table = new_table(gc.thread, 5000);
	for (int i = 0; i < 4; i++) {
		hold_at(GCHEAP_PHASE_RELOCATE_START);
		check_table(table, 5000);
		void *stale = table;

		ASSERT_TRUE(try_read(stale, &word));
		finish_cycle();
		ASSERT_NE(stale, table);
		ASSERT_FALSE(try_read(stale, &word));
		check_table(table, 5000);
	}
	ASSERT_GE(heap_stats().flips, 4);
}

TEST_F(flipping, a_source_outlasts_the_filling_of_its_destination)
{
	struct node *early = NULL, *late = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &early, &late);
	early = new_sparse_list(gc.thread, NODES, 2);
	late = new_sparse_list(gc.thread, NODES, 2);
	hold_at(GCHEAP_PHASE_RELOCATE);
	struct gcheap_stats before = heap_stats();

	check_good_list(early, NODES);
	ASSERT_EQ(before.committed, heap_stats().committed);
	churn(gc.thread, 3 * MIB);
	finish_cycle();
	ASSERT_GE(heap_stats().bytes_moved, 2 * NODES * sizeof(struct node));
	churn(gc.thread, MIB);
	hold_at(sees_writes() ? GCHEAP_PHASE_MARK : GCHEAP_PHASE_REFERENCES);
	check_good_list(late, NODES);
	check_good_list(early, NODES);
}

/* A large array stays where it is, and its colour comes round again while nothing touches it. */
TEST_F(flipping, no_page_stays_unhealed_for_a_whole_cycle)
{
	struct node **table = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &table);
	table = new_table(gc.thread, 5000);
	for (int cycles = 2; cycles <= 4; cycles++) {
		for (int i = 0; i < cycles; i++) {
			move_all();
			churn(gc.thread, MIB / 4);
		}
		check_table(table, 5000);
		ASSERT_EQ(heap_stats().good_view, gch_colour(gc.heap, table[4999]));
	}
}

/* The pin keeps the dead node in place, on a page that has to be healed for its neighbour. */
TEST_F(flipping, healing_copes_with_the_dangling_slots_of_dead_objects)
{
	struct node *live = NULL, *dead = NULL, *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &live, &dead, &list);
	live = new_node(gc.thread, 1);
	dead = new_node(gc.thread, 2);
	ASSERT_EQ(live + 1, dead);
	ASSERT_NE(NULL, gch_pin(gc.heap, live));
	list = new_list(gc.thread, NODES);
	void *target = new_node(gc.thread, 3);

	dead->next = target;
	target = gch_alloc_refs(gc.thread, MIB / 2);
	dead->other = (char *)target + 3 * MIB;
	live->next = list;
	dead = list = NULL;
	for (int i = 0; i < 3; i++) {
		move_all();
		check_good_list(live->next, NODES);
		ASSERT_EQ(NULL, live[1].next);
	}
}

TEST_F(flipping, a_pin_overrides_the_plan_or_fills_the_copy)
{
	struct node *before = NULL, *list = NULL, *raw;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &before, &list);
	before = new_sparse_list(gc.thread, NODES, 2);
	churn(gc.thread, 2 * GCHEAP_REGION_SIZE);
	list = new_sparse_list(gc.thread, NODES, 2);
	uint64_t pinned_offset = offset_of(before), moved_offset = offset_of(list);

	hold_at(GCHEAP_PHASE_RELOCATE_START);
	raw = gch_pin(gc.heap, before);
	ASSERT_EQ(has_views() ? GCHEAP_RAW : GCHEAP_MAPPED0, gch_colour(gc.heap, raw));
	hold_at(GCHEAP_PHASE_RELOCATE);
	ASSERT_EQ(pinned_offset, offset_of(before));
	raw->value = 7;
	ASSERT_NE(moved_offset, offset_of(list));
	raw = gch_pin(gc.heap, list);
	ASSERT_EQ(NODES, raw->id);
	raw->value = 8;
	finish_cycle();
	ASSERT_EQ(7, before->value);
	ASSERT_EQ(8, list->value);
	check_good_list(before, NODES);
	check_good_list(list, NODES);
}

/* The program writes to such a block while workers fill the destination that was meant for it. */
TEST_F(flipping, a_source_that_a_pin_withdrew_is_not_copied)
{
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_sparse_list(gc.thread, 100, 1);
	hold_at(GCHEAP_PHASE_RELOCATE_START);
	ASSERT_NE(NULL, gch_pin(gc.heap, list));
	finish_cycle();
	ASSERT_EQ(has_views(), heap_stats().flips > 0);
	ASSERT_EQ(0, heap_stats().bytes_moved);
	check_good_list(list, 100);
}

HEAP_FIXTURE(moving);
MOVING_COLLECTORS(moving);

static struct node **counters;
static atomic_bool stop;
static atomic_int started;

static void *count_up(void *unused)
{
	gch_thread *thread = attach();
	uintptr_t passes = 0;

	while (!stop) {
		for (size_t i = 0; i < NODES; i += 16) {
			__atomic_fetch_add(&counters[i]->value, 1, __ATOMIC_RELAXED);
			gch_poll(thread);
		}
		started += !passes++;
		sched_yield();
	}
	gch_detach(thread);
	return (void *)passes;
}

TEST_F(moving, threads_and_workers_racing_for_a_page_lose_no_write)
{
	pthread_t threads[3];
	uintptr_t passes = 0;

	open_heap(QUIET ",verify=0");
	ASSERT_EQ(0, gch_add_roots(gc.heap, &counters, 1));
	counters = new_table(gc.thread, NODES);
	for (int i = 0; i < 3; i++)
		threads[i] = start_thread(count_up, NULL);
	await(gc.thread, &started, 3);
	for (size_t i = 0; i < scaled(100, 8); i++) {
		move_all();
		nap(gc.thread);
	}
	stop = true;
	for (int i = 0; i < 3; i++)
		passes += (uintptr_t)join_thread(threads[i]);
	ASSERT_GE(heap_stats().bytes_moved, 4 * NODES * sizeof(struct node));
	for (size_t i = 0; i < NODES; i += 16)
		CHECK_EQ(passes, counters[i]->value);
}

TEST_F(moving, soft_references_and_holes_are_given_up_before_enomem)
{
	void **small = NULL, **other = NULL, *cache;
	gch_ref *soft = NULL;

	open_heap("max=16m,verify=0");
	GCH_ROOTS(gc.thread, &small, &other, &soft);
	ASSERT_GT(grow_chain(&small, 255, SIZE_MAX), 8 * MIB);
	thin_chain(small);
	cache = gch_alloc_refs(gc.thread, 255);
	soft = gch_ref_new(gc.thread, cache, GCH_SOFT);
	ASSERT_NE(NULL, soft);
	struct gcheap_stats before = heap_stats();

	ASSERT_GT(grow_chain(&other, 1023, SIZE_MAX), 8 * MIB);
	ASSERT_GT(heap_stats().cycles, before.cycles);
	ASSERT_TRUE(gch_ref_cleared(gc.heap, soft));
}

NEEDS(has_views, "flipping.a_page_is_filled_*");
NEEDS(has_views, "flipping.a_view_is_torn_down_*");
NEEDS(has_views, "flipping.healing_copes_*");

TEST_HARNESS_MAIN
