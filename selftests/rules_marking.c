// SPDX-License-Identifier: GPL-2.0
/*
 * The protocol's rules for marking, each with a cycle held where the rule matters.
 */
#include "fixture.h"

static void finish_and_overwrite_the_dead(void)
{
	finish_cycle();
	churn(gc.thread, MIB / 4);
}

HEAP_FIXTURE(snapshot);
FLIPPING_COLLECTORS(snapshot);
COLLECTOR(snapshot, marksweep);
COLLECTOR(snapshot, g1);

TEST_F(snapshot, a_page_is_copied_before_it_is_written)
{
	struct node **array = NULL, *stolen = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &array, &stolen);
	array = new_pages(20);
	collect();
	hold_at(GCHEAP_PHASE_MARK);
	struct gcheap_stats before = heap_stats();

	stolen = steal_nodes(array, 20);
	ASSERT_GE(heap_stats().snapshots, before.snapshots + 20);
	finish_and_overwrite_the_dead();
	check_list(stolen, 20);
}

TEST_F(snapshot, a_writer_goes_on_when_copies_run_out)
{
	enum {
		ARRAYS = 20,
		PAGES = 128
	};
	struct node **arrays[ARRAYS] = { 0 }, *stolen[ARRAYS] = { 0 };

	open_heap("min=16m,max=16m,ihop=99");
	ASSERT_EQ(0, gch_add_roots(gc.heap, arrays, ARRAYS));
	ASSERT_EQ(0, gch_add_roots(gc.heap, stolen, ARRAYS));
	for (int i = 0; i < ARRAYS; i++)
		arrays[i] = new_pages(PAGES);
	collect();
	hold_at(GCHEAP_PHASE_MARK);
	for (int i = 0; i < ARRAYS; i++)
		stolen[i] = steal_nodes(arrays[i], PAGES);
	ASSERT_GT(heap_stats().pages_greyed, 0);
	ASSERT_LE(heap_stats().committed, 16 * MIB);
	finish_and_overwrite_the_dead();
	for (int i = 0; i < ARRAYS; i++)
		check_list(stolen[i], PAGES);
}

HEAP_FIXTURE(sticky);
STICKY_COLLECTORS(sticky);

TEST_F(sticky, what_is_allocated_during_a_cycle_lives_and_stays_put)
{
	struct node *old = NULL, *fresh[GCHEAP_NR_PHASES] = { 0 };
	uint64_t offsets[GCHEAP_NR_PHASES], old_offset;
	size_t count = 0;

	open_heap(QUIET);
	ASSERT_EQ(0, gch_add_roots(gc.heap, fresh, GCHEAP_NR_PHASES));
	GCH_ROOTS(gc.thread, &old);
	old = new_sparse_list(gc.thread, 2000, 3);
	old_offset = offset_of(old->next);
	churn(gc.thread, 4 * GCHEAP_BLOCK_SIZE);
	for (const enum gcheap_phase *phase = gc.collector->holds + 2; *phase; phase++, count++) {
		hold_at(*phase);
		fresh[count] = new_list(gc.thread, 50);
		fresh[count]->other = old;
		offsets[count] = offset_of(fresh[count]);
	}
	finish_and_overwrite_the_dead();
	ASSERT_EQ(gc.collector->moves, offset_of(old->next) != old_offset);
	while (count--) {
		check_list(fresh[count], 50);
		/* Incremental update marks new objects as it does old ones, and so may move them. */
		if (has_views() || gc.collector->holds[2 + count] > GCHEAP_PHASE_MARK_END)
			CHECK_EQ(offsets[count], offset_of(fresh[count]));
		ASSERT_EQ(old, fresh[count]->other);
	}
}

/* Pages written after they were protected are still writable when the pause comes. */
static void mark_after_writing_to(size_t pages, bool first_is_watched_again)
{
	struct node **array = NULL, *stolen = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &array, &stolen);
	array = new_pages(pages);
	hold_with(GCHEAP_PHASE_MARK_START, GCHEAP_START_CONCURRENT);
	for (size_t i = 0; i < pages; i++)
		array[i * SLOTS_PER_PAGE + 1] = NULL;
	uint64_t faults = heap_stats().write_faults;

	array[2] = NULL;
	CHECK_EQ(faults + first_is_watched_again, heap_stats().write_faults);
	hold_at(GCHEAP_PHASE_MARK);
	CHECK_EQ(0, heap_stats().flips);
	stolen = steal_nodes(array, pages);
	faults = heap_stats().write_faults;
	finish_and_overwrite_the_dead();
	/* Incremental update uses dirty bits where it can, and then takes no fault. */
	CHECK(RUNS_UNDER(regrey) && heap_stats().tracking == GCHEAP_DIRTY_BITS ?
		      heap_stats().pages_gathered :
		      faults);
	check_list(stolen, pages);
}

TEST_F(sticky, the_pause_protects_the_few_pages_still_writable)
{
	mark_after_writing_to(20, false);
}

TEST_F(sticky, the_oldest_of_many_written_pages_is_protected_again)
{
	/* Regreying needs no page to be protected when it starts. */
	mark_after_writing_to(300, !strstr(gc.collector->options, "regrey"));
}

TEST_F(sticky, a_dead_target_is_withheld_until_it_is_cleared)
{
	struct node *live = NULL, *node;
	gch_ref *to_dead = NULL, *to_live = NULL, *to_new = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &live, &to_dead, &to_live, &to_new);
	node = new_node(gc.thread, 1);
	to_dead = gch_ref_new(gc.thread, node, GCH_WEAK);
	live = new_node(gc.thread, 2);
	to_live = gch_ref_new(gc.thread, live, GCH_WEAK);
	hold_at(GCHEAP_PHASE_REFERENCES);
	live->next = NULL;
	node = new_node(gc.thread, 3);
	live->next = node;
	to_new = gch_ref_new(gc.thread, node, GCH_WEAK);
	ASSERT_EQ(NULL, gch_ref_get(gc.heap, to_dead));
	ASSERT_TRUE(gch_ref_cleared(gc.heap, to_dead));
	ASSERT_EQ(live, gch_ref_get(gc.heap, to_live));
	ASSERT_EQ(live->next, gch_ref_get(gc.heap, to_new));
	finish_cycle();
	ASSERT_EQ(NULL, gch_ref_get(gc.heap, to_dead));
	ASSERT_EQ(live, gch_ref_get(gc.heap, to_live));
	ASSERT_EQ(live->next, gch_ref_get(gc.heap, to_new));
}

TEST_F(sticky, young_cycles_follow_dirty_pages_and_leave_the_rest_to_full_ones)
{
	struct node **old = NULL, *node;
	gch_ref *weak = NULL;

	open_heap(QUIET ",young=on");
	GCH_ROOTS(gc.thread, &old, &weak);
	old = new_pages(100);
	move_all();
	/* Without views, the collector's own writes in that compaction are gathered too. */
	if (!has_views())
		collect_young();
	struct gcheap_stats before = heap_stats();

	node = new_list(gc.thread, 10);
	old[50 * SLOTS_PER_PAGE + 1] = node;
	old[0] = NULL;
	node = new_node(gc.thread, 1);
	ASSERT_EQ(0, gch_finalize(gc.heap, node));
	weak = gch_ref_new(gc.thread, node, GCH_WEAK);
	churn(gc.thread, 16 * KIB);
	collect_young();
	struct gcheap_stats after = heap_stats();

	ASSERT_EQ(before.young_cycles + 1, after.young_cycles);
	ASSERT_EQ(before.flips, after.flips);
	ASSERT_EQ(before.bytes_moved, after.bytes_moved);
	ASSERT_GT(after.pages_rescanned, before.pages_rescanned);
	ASSERT_LT(after.pages_rescanned, before.pages_rescanned + 100);
	ASSERT_EQ(100 + 10 + 1, census_of(gc.node));
	ASSERT_FALSE(gch_ref_cleared(gc.heap, weak));
	ASSERT_EQ(NULL, gch_next_finalized(gc.thread));
	churn(gc.thread, MIB / 4);
	check_list(old[50 * SLOTS_PER_PAGE + 1], 10);

	collect();
	ASSERT_TRUE(gch_ref_cleared(gc.heap, weak));
	ASSERT_NE(NULL, gch_next_finalized(gc.thread));
	ASSERT_EQ(99 + 10 + 1, census_of(gc.node));
}

TEST_F(sticky, a_young_cycle_waits_for_a_full_one)
{
	struct gcheap_wait wait = { .condition = GCHEAP_UNTIL_CYCLE, .timeout_ns = 20000000 };

	open_heap(QUIET ",young=on");
	collect();
	hold_at(GCHEAP_PHASE_MARK);
	wait.value = request_cycle(GCHEAP_START_YOUNG);
	gch_block(gc.thread);
	ASSERT_FAILS(gch_command(gc.heap, GCHEAP_WAIT, &wait), -1, ETIME);
	ASSERT_EQ(1, heap_stats().cycles);
	ASSERT_EQ(0, gch_hold(gc.heap, GCHEAP_PHASE_NONE));
	wait.timeout_ns = 0;
	ASSERT_EQ(0, gch_command(gc.heap, GCHEAP_WAIT, &wait));
	gch_unblock(gc.thread);
	ASSERT_GE(heap_stats().cycles, 2);
}

HEAP_FIXTURE(holes);
SWEEPING_COLLECTORS(holes);

/* While it takes snapshots, the allocator leaves holes for when nothing else is free. */
static void allocate_until_beside(const struct node *old)
{
	uint64_t block = offset_of(old) / GCHEAP_BLOCK_SIZE;

	for (size_t left = heap_stats().max / sizeof(*old); left; left--)
		if (offset_of(new_node(gc.thread, 0)) / GCHEAP_BLOCK_SIZE == block)
			return;
	FAIL("the holes were never granted");
}

/* The grant makes the old nodes' pages writable, so the writes below take no fault. */
TEST_F(holes, a_grant_counts_as_a_write_to_its_pages)
{
	struct node *list = NULL, *node;
	void *stolen = NULL;

	open_heap("min=4m,max=4m,young=on");
	GCH_ROOTS(gc.thread, &list, &stolen);
	list = new_sparse_list(gc.thread, 200, 3);
	/* All of a granted block counts as live, so what could be lost has to lie in another. */
	void *bytes = new_bytes(gc.thread, 100, 1);
	gch_type type = gch_type_of(bytes);

	list->other = bytes;
	collect();
	hold_at(GCHEAP_PHASE_MARK);
	allocate_until_beside(list);
	uint64_t faults = heap_stats().write_faults;

	stolen = list->other;
	list->other = NULL;
	ASSERT_EQ(faults, heap_stats().write_faults);
	finish_and_overwrite_the_dead();
	ASSERT_EQ(1, census_of(type));
	ASSERT_TRUE(has_pattern(stolen, 100, 1));
	check_list(list, 200);

	collect();
	node = new_list(gc.thread, 100);
	ASSERT_EQ(offset_of(list) / GCHEAP_BLOCK_SIZE, offset_of(node) / GCHEAP_BLOCK_SIZE);
	faults = heap_stats().write_faults;
	list->other = node;
	ASSERT_EQ(faults, heap_stats().write_faults);
	collect_young();
	churn(gc.thread, MIB / 4);
	check_list(list->other, 100);
}

TEST_F(holes, a_dirty_page_is_scanned_only_through_its_marked_objects)
{
	struct node *list = NULL, *dead = NULL;
	uint64_t dangling = 0;
	bool reused = false;

	open_heap(QUIET ",young=on");
	gch_type victim = GCH_DEFINE(gc.heap, struct node, next);

	GCH_ROOTS(gc.thread, &list, &dead);
	list = new_node(gc.thread, 1);
	dead = new_node(gc.thread, 2);
	void *target = gch_alloc(gc.thread, victim);

	dead->other = target;
	dangling = offset_of(target);
	ASSERT_EQ(offset_of(list) / PAGE, offset_of(dead) / PAGE);
	dead = NULL;
	collect();
	for (int i = 0; i < 200000 && !reused; i++) {
		target = gch_alloc(gc.thread, victim);
		reused = offset_of(target) == dangling;
	}
	ASSERT_TRUE(reused);
	list->value++;
	collect_young();
	ASSERT_EQ(1, heap_stats().young_cycles);
	ASSERT_EQ(0, census_of(victim));
}

HEAP_FIXTURE(concurrent);
CONCURRENT_COLLECTORS(concurrent);

TEST_F(concurrent, marking_goes_on_while_something_is_kept_alive)
{
	struct node *list = NULL;
	gch_ref *weak = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list, &weak);
	list = new_list(gc.thread, 5000);
	weak = gch_ref_new(gc.thread, list, GCH_WEAK);
	collect();
	list = NULL;
	hold_at(GCHEAP_PHASE_MARK_END);
	list = gch_ref_get(gc.heap, weak);
	ASSERT_NE(NULL, list);
	finish_and_overwrite_the_dead();
	check_list(list, 5000);
	ASSERT_EQ(list, gch_ref_get(gc.heap, weak));
}

TEST_F(concurrent, dead_cycles_on_busy_pages_are_reclaimed)
{
	struct node **busy = NULL, *one = NULL;
	gch_ref **weak = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &busy, &weak, &one);
	busy = gch_alloc_refs(gc.thread, 500);
	weak = gch_alloc_refs(gc.thread, 500);
	for (int i = 0; i < 500; i++) {
		struct node *node = new_node(gc.thread, i);

		busy[i] = node;
		one = new_list(gc.thread, 2);
		one->next->next = one;
		busy[i]->other = one;
		gch_ref *ref = gch_ref_new(gc.thread, one, GCH_WEAK);

		weak[i] = ref;
	}
	collect();
	one = NULL;
	for (int i = 0; i < 500; i++)
		busy[i]->other = NULL;
	for (const enum gcheap_phase *phase = gc.collector->holds; *phase; phase++) {
		hold_at(*phase);
		for (int i = 0; i < 500; i++)
			busy[i]->value++;
	}
	finish_cycle();
	ASSERT_EQ(sees_writes(), writes_seen() > 0);
	for (int i = 0; i < 500; i++)
		CHECK(gch_ref_cleared(gc.heap, weak[i]));
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

/*
 * Each level blocks a thread of its own with the only root of a list. On the way back the cycle
 * goes on by a phase, and the thread unblocks and hands its list over.
 */
static void block_until_a_phase(struct node **handed, unsigned int levels, unsigned int *step)
{
	gch_thread *thread = attach();
	struct node *list = new_list(thread, 100);

	GCH_ROOTS(thread, &list);
	gch_block(thread);
	if (levels > 1)
		block_until_a_phase(handed + 1, levels - 1, step);
	next_phase(step);
	gch_unblock(thread);
	CHECK_EQ(heap_stats().good_view, gch_colour(gc.heap, list));
	check_list(list, 100);
	*handed = list;
	gch_detach(thread);
}

TEST_F(every, a_blocked_thread_gets_its_roots_back_in_any_phase)
{
	struct node *handed[GCHEAP_NR_PHASES] = { 0 };
	unsigned int step = 0;

	open_heap(QUIET);
	ASSERT_EQ(0, gch_add_roots(gc.heap, handed, GCHEAP_NR_PHASES));
	block_until_a_phase(handed, GCHEAP_NR_PHASES, &step);
	ASSERT_FALSE(next_phase(&step));
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
	churn(gc.thread, MIB / 4);
	for (int i = 0; i < GCHEAP_NR_PHASES; i++)
		check_list(handed[i], 100);
}

TEST_F(every, weak_clears_before_finalization_and_phantom_after)
{
	gch_ref *weak = NULL, *weak_inside = NULL, *phantom = NULL;
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list, &weak, &weak_inside, &phantom);
	list = new_list(gc.thread, 10);
	weak = gch_ref_new(gc.thread, list, GCH_WEAK);
	weak_inside = gch_ref_new(gc.thread, list->next, GCH_WEAK);
	phantom = gch_ref_new(gc.thread, list->next, GCH_PHANTOM);
	ASSERT_EQ(0, gch_finalize(gc.heap, list));
	list = NULL;
	for (int i = 0; i < 2; i++) {
		move_all();
		ASSERT_TRUE(gch_ref_cleared(gc.heap, weak));
		ASSERT_TRUE(gch_ref_cleared(gc.heap, weak_inside));
		ASSERT_FALSE(gch_ref_cleared(gc.heap, phantom));
	}
	list = gch_next_finalized(gc.thread);
	check_list(list, 10);
	list = NULL;
	collect();
	ASSERT_TRUE(gch_ref_cleared(gc.heap, phantom));
}

NEEDS(has_views, "snapshot.*");
NEEDS(has_views, "sticky.the_pause_protects_*");
NEEDS(has_views, "sticky.the_oldest_of_many_*");
NEEDS(sees_writes, "sticky.young_cycles_*");
NEEDS(sees_writes, "sticky.a_young_cycle_*");
NEEDS(sees_writes, "holes.*");
NEEDS(sees_writes, "concurrent.marking_goes_on_*");

TEST_HARNESS_MAIN
