// SPDX-License-Identifier: GPL-2.0
/*
 * The cycles that allocation starts, and each way that their marking has of seeing writes. Every
 * test holds a cycle, hides objects from its marker, and asserts which path it took.
 */
#include "fixture.h"

#define PAGES	    20
#define BLOCK_SLOTS (GCHEAP_BLOCK_SIZE / sizeof(void *))
#define WIDE_BLOCKS 128 /* more faults than a young cycle puts up with */

#define ADDED(counter) (heap_stats().counter - before.counter)

static struct {
	struct node **pages, **second_pages, **wide;
	struct node *stolen, *second_stolen;
} roots;
static struct gcheap_stats before;

/* Leaves an old array of WIDE_BLOCKS blocks, and two young ones from new_pages(). */
static void open_with_both_ages(const char *options)
{
	open_heap(QUIET ",%s", options);
	CHECK(gch_add_roots(gc.heap, &roots, sizeof(roots) / sizeof(void *)) == 0);
	roots.wide = gch_alloc_refs(gc.thread, WIDE_BLOCKS * BLOCK_SLOTS - 1);
	CHECK(roots.wide);
	for (size_t i = 0; i < WIDE_BLOCKS * BLOCK_SLOTS; i += SLOTS_PER_PAGE)
		roots.wide[i] = NULL;
	collect();
	roots.pages = new_pages(PAGES);
	roots.second_pages = new_pages(PAGES);
	before = heap_stats();
}

static void write_to_blocks(size_t count)
{
	for (size_t i = 0; i < count; i++)
		roots.wide[i * BLOCK_SLOTS + 3 * SLOTS_PER_PAGE] = NULL;
}

/*
 * The roots have been scanned when nodes are moved to one, and the whole heap when a new list is
 * stored in an old page.
 */
static void hide_and_finish(void)
{
	struct node *list;

	hold_at(GCHEAP_PHASE_MARK);
	roots.stolen = steal_nodes(roots.pages, PAGES);
	hold_at(GCHEAP_PHASE_MARK_END);
	list = new_list(gc.thread, 10);
	roots.wide[1] = list;
	finish_cycle();
	CHECK_EQ(1, ADDED(cycles));
	churn(gc.thread, MIB / 4);
	check_list(roots.stolen, PAGES);
	check_list(roots.wide[1], 10);
}

/* From a hold in the first marking. A cycle that falls back starts again, and can be held again. */
static void check_that_it_falls_back(void)
{
	roots.second_stolen = steal_nodes(roots.second_pages, PAGES);
	CHECK_EQ(0, ADDED(fallbacks));
	CHECK_EQ(0, ADDED(snapshots));
	hold_at(GCHEAP_PHASE_MARK_START);
	CHECK_EQ(1, ADDED(fallbacks));
	hide_and_finish();
	check_list(roots.second_stolen, PAGES);
	CHECK_EQ(1, ADDED(fallbacks));
	CHECK_EQ(0, ADDED(incremental_markings));
	CHECK(ADDED(snapshots));
}

static void force_incremental_update(void)
{
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE | GCHEAP_START_INCREMENTAL);
	write_to_blocks(WIDE_BLOCKS);
	hide_and_finish();
	CHECK_EQ(1, ADDED(incremental_markings));
	CHECK_EQ(0, ADDED(fallbacks));
	CHECK_EQ(0, ADDED(snapshots));
	CHECK(ADDED(pages_rescanned) >= WIDE_BLOCKS);
}

static void force_snapshot(void)
{
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE | GCHEAP_START_SNAPSHOT);
	hide_and_finish();
	CHECK_EQ(0, ADDED(incremental_markings));
	CHECK_EQ(0, ADDED(fallbacks));
	CHECK(ADDED(snapshots) >= PAGES);
}

HEAP_FIXTURE(forced);
STICKY_COLLECTORS(forced);

TEST_F(forced, a_young_cycle_by_incremental_update)
{
	open_with_both_ages("young=on");
	force_incremental_update();
	ASSERT_EQ(1, ADDED(young_cycles));
}

TEST_F(forced, a_full_cycle_by_incremental_update)
{
	open_with_both_ages("young=off");
	force_incremental_update();
	ASSERT_EQ(0, ADDED(young_cycles));
}

TEST_F(forced, a_young_cycle_from_a_snapshot)
{
	open_with_both_ages("young=on");
	force_snapshot();
	ASSERT_EQ(1, ADDED(young_cycles));
}

TEST_F(forced, a_full_cycle_from_a_snapshot)
{
	open_with_both_ages("young=off");
	force_snapshot();
	ASSERT_EQ(0, ADDED(young_cycles));
}

TEST_F(forced, a_young_cycle_falls_back)
{
	open_with_both_ages("young=on");
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE | GCHEAP_START_FALL_BACK);
	check_that_it_falls_back();
	ASSERT_EQ(1, ADDED(young_cycles));
}

TEST_F(forced, a_cycle_that_moves_everything_falls_back)
{
	open_with_both_ages("young=off");
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_MOVE_ALL | GCHEAP_START_FALL_BACK);
	check_that_it_falls_back();
	ASSERT_EQ(gc.collector->moves, ADDED(bytes_moved) > 0);
}

TEST_F(forced, pages_that_were_copied_ahead_take_no_faults)
{
	open_with_both_ages("young=off");
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_CONCURRENT | GCHEAP_START_COPY_AHEAD);
	roots.stolen = steal_nodes(roots.pages, PAGES);
	ASSERT_EQ(0, ADDED(pages_copied_ahead));
	hold_at(GCHEAP_PHASE_MARK_END);
	ASSERT_GE(ADDED(pages_copied_ahead), WIDE_BLOCKS * GCHEAP_BLOCK_SIZE / PAGE);
	before = heap_stats();
	write_to_blocks(WIDE_BLOCKS);
	ASSERT_EQ(0, ADDED(write_faults));
	finish_cycle();
	churn(gc.thread, MIB / 4);
	check_list(roots.stolen, PAGES);
}

TEST_F(forced, the_flags_that_the_collector_keeps_for_itself_are_refused)
{
	open_heap(QUIET);
	for (unsigned int flag = GCHEAP_START_FLAGS + 1; flag; flag <<= 1)
		ASSERT_FAILS(gch_collect_with(gc.thread, flag), -1, EINVAL);
	ASSERT_EQ(0, heap_stats().cycles);
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

TEST_F(flipping, a_due_young_cycle_marks_by_incremental_update)
{
	open_with_both_ages("young=on");
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE);
	hide_and_finish();
	ASSERT_EQ(1, ADDED(young_cycles));
	ASSERT_EQ(1, ADDED(incremental_markings));
	ASSERT_EQ(0, ADDED(snapshots));
	ASSERT_EQ(0, ADDED(flips));
}

TEST_F(flipping, a_due_young_cycle_falls_back_after_many_faults)
{
	open_with_both_ages("young=on");
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE);
	write_to_blocks(WIDE_BLOCKS);
	check_that_it_falls_back();
	ASSERT_EQ(1, ADDED(young_cycles));
}

HEAP_FIXTURE(snapshot);
FLIPPING_COLLECTORS(snapshot);
COLLECTOR(snapshot, marksweep);

/* Returns how many pages a due cycle copies ahead, after a marking that saw @blocks written. */
static uint64_t copied_after_writing_to(size_t blocks)
{
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_CONCURRENT);
	write_to_blocks(blocks);
	finish_cycle();
	before = heap_stats();
	CHECK(gch_collect_with(gc.thread, GCHEAP_START_DUE | GCHEAP_START_SNAPSHOT) == 0);
	CHECK_EQ(1, ADDED(cycles));
	return ADDED(pages_copied_ahead);
}

TEST_F(snapshot, a_due_cycle_copies_ahead_only_after_scattered_writes)
{
	open_with_both_ages("young=off");
	collect();
	ASSERT_EQ(0, copied_after_writing_to(2));
	ASSERT_GT(copied_after_writing_to(WIDE_BLOCKS), 0);
}

HEAP_FIXTURE(evacuating);
EVACUATING_COLLECTORS(evacuating);

TEST_F(evacuating, a_due_cycle_empties_the_eden)
{
	struct node *list;

	open_with_both_ages("tenure=4");
	list = new_list(gc.thread, 10);
	roots.wide[1] = list;
	ASSERT_EQ(GCHEAP_ROLE_EDEN, role_of(list));
	ASSERT_EQ(0, gch_collect_with(gc.thread, GCHEAP_START_DUE));
	ASSERT_EQ(1, ADDED(young_cycles));
	ASSERT_EQ(1, age_of(roots.wide[1]));
	churn(gc.thread, MIB / 4);
	check_list(roots.wide[1], 10);
}

HEAP_FIXTURE(g1);
COLLECTOR(g1, g1);

TEST_F(g1, a_due_cycle_marks_concurrently_past_ihop)
{
	open_with_both_ages("ihop=1");
	collect();
	before = heap_stats();
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE);
	hide_and_finish();
	ASSERT_EQ(0, ADDED(young_cycles));
	ASSERT_GE(has_views() ? ADDED(snapshots) : ADDED(pages_gathered), PAGES);
	ASSERT_EQ(!has_views(), ADDED(incremental_markings));
}

NEEDS(has_views, "*_from_a_snapshot");
NEEDS(has_views, "*_falls_back*");
NEEDS(has_views, "forced.pages_that_were_copied_ahead_*");
NEEDS(has_views, "snapshot.*");
NEEDS(sees_writes, "*_by_incremental_update");
NEEDS(sees_writes, "g1.*");

TEST_HARNESS_MAIN
