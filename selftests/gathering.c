// SPDX-License-Identifier: GPL-2.0
/*
 * Markings that learn of writes by gathering pages, and those that have no way to learn of them.
 */
#include "fixture.h"

#define PAGES	   64
#define BUSY_PAGES 2048

#define ADDED(counter) (heap_stats().counter - before.counter)

static struct {
	struct node **pages, *stolen, *holder;
} roots;
static struct gcheap_stats before;

static unsigned int expected_tracking(void)
{
	if (!sees_writes())
		return GCHEAP_UNTRACKED;
	if (!has_views())
		return GCHEAP_ASYNC_PROTECTION;
	return on_module() && !has_option("tracking", "basic") ? GCHEAP_DIRTY_BITS :
								 GCHEAP_WRITE_FAULTS;
}

static bool has_dirty_bits(void)
{
	return expected_tracking() == GCHEAP_DIRTY_BITS;
}

static bool gathers(void)
{
	return has_dirty_bits() || expected_tracking() == GCHEAP_ASYNC_PROTECTION;
}

static void open_with_old_pages(const char *options, size_t pages)
{
	open_heap(QUIET ",young=off,%s", options);
	CHECK(gch_add_roots(gc.heap, &roots, sizeof(roots) / sizeof(void *)) == 0);
	roots.pages = new_pages(pages);
	collect();
	before = heap_stats();
}

/* Gives each page a new node, which only that page leads to. */
static void replace_nodes(size_t pages)
{
	for (size_t i = 0; i < pages; i++) {
		struct node *node = new_node(gc.thread, roots.pages[i * SLOTS_PER_PAGE]->id);

		roots.pages[i * SLOTS_PER_PAGE] = node;
	}
}

static void check_nodes(size_t pages)
{
	churn(gc.thread, MIB / 4);
	check_list(steal_nodes(roots.pages, pages), pages);
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

TEST_F(flipping, the_statistics_name_the_engine_and_its_tracking)
{
	open_heap(QUIET);
	ASSERT_EQ(engine_under_test(), heap_stats().engine);
	ASSERT_EQ(expected_tracking(), heap_stats().tracking);
}

TEST_F(flipping, a_due_cycle_gathers_writes_that_take_no_fault)
{
	open_with_old_pages("", PAGES);
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE);
	replace_nodes(PAGES);
	ASSERT_EQ(0, ADDED(write_faults));
	hold_at(GCHEAP_PHASE_MARK_END);
	ASSERT_GE(ADDED(pages_gathered), PAGES);
	replace_nodes(PAGES);
	finish_cycle();
	ASSERT_EQ(1, ADDED(incremental_markings));
	ASSERT_EQ(0, ADDED(snapshots) + ADDED(fallbacks) + ADDED(young_cycles));
	check_nodes(PAGES);
}

TEST_F(flipping, a_marking_that_starts_with_a_flip_gathers_too)
{
	open_with_old_pages("", PAGES);
	move_all();
	hold_with(GCHEAP_PHASE_MARK_END, GCHEAP_START_MOVE_ALL | GCHEAP_START_INCREMENTAL);
	before = heap_stats();
	replace_nodes(PAGES);
	finish_cycle();
	ASSERT_EQ(1, ADDED(incremental_markings));
	ASSERT_GE(ADDED(pages_rescanned), PAGES);
	check_nodes(PAGES);
}

/* So the pause does not grow with the heap. */
TEST_F(flipping, the_last_round_is_by_faults)
{
	open_with_old_pages("", PAGES);
	hold_with(GCHEAP_PHASE_MARK_END, GCHEAP_START_DUE);
	before = heap_stats();
	replace_nodes(1);
	ASSERT_LT(0, ADDED(write_faults));
	finish_cycle();
	ASSERT_EQ(0, ADDED(pages_gathered));
	check_nodes(PAGES);
}

TEST_F(flipping, a_full_cycle_falls_back_with_written_pages_still_to_gather)
{
	open_with_old_pages("", PAGES);
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_DUE | GCHEAP_START_FALL_BACK);
	replace_nodes(PAGES);
	hold_at(GCHEAP_PHASE_MARK_START);
	ASSERT_EQ(1, ADDED(fallbacks));
	hold_at(GCHEAP_PHASE_MARK);
	roots.stolen = steal_nodes(roots.pages, PAGES);
	finish_cycle();
	ASSERT_GE(ADDED(snapshots), PAGES);
	churn(gc.thread, MIB / 4);
	check_list(roots.stolen, PAGES);
}

HEAP_FIXTURE(concurrent);
CONCURRENT_COLLECTORS(concurrent);

/* It allocates nothing, so it cannot be made to help. */
TEST_F(concurrent, a_marking_ends_however_fast_the_program_writes)
{
	open_with_old_pages("", BUSY_PAGES);
	request_cycle(GCHEAP_START_CONCURRENT | GCHEAP_START_INCREMENTAL);
	while (!ADDED(cycles)) {
		for (size_t i = 0; i < BUSY_PAGES; i++) {
			struct node **slot = roots.pages + i * SLOTS_PER_PAGE;

			__atomic_store_n(slot, *slot, __ATOMIC_RELAXED);
		}
		gch_poll(gc.thread);
	}
	ASSERT_EQ(1, ADDED(incremental_markings));
	check_nodes(BUSY_PAGES);
}

TEST_F(concurrent, with_no_tracking_it_marks_in_one_pause)
{
	open_with_old_pages("tracking=basic", PAGES);
	ASSERT_EQ(0, gch_collect_with(gc.thread, GCHEAP_START_CONCURRENT));
	ASSERT_EQ(1, count_events(before.next_event, "Pause Mark"));
	ASSERT_EQ(0, ADDED(incremental_markings) + ADDED(pages_gathered));
	check_nodes(PAGES);
}

HEAP_FIXTURE(g1);
COLLECTOR(g1, g1);

/* Old nodes whose only path is through a new one, which a pause then makes old and clean. */
TEST_F(g1, an_evacuation_shows_the_marking_what_it_promotes)
{
	open_with_old_pages("tenure=1", PAGES);
	hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_CONCURRENT | GCHEAP_START_INCREMENTAL);
	roots.holder = new_node(gc.thread, 0);
	roots.holder->next = steal_nodes(roots.pages, PAGES);
	collect_young();
	ASSERT_EQ(GCHEAP_ROLE_OLD, role_of(roots.holder));
	finish_cycle();
	ASSERT_EQ(1, ADDED(incremental_markings));
	ASSERT_EQ(0, ADDED(snapshots));
	ASSERT_EQ(PAGES + 1, census_of(gc.node));
	check_list(roots.holder->next, PAGES);
}

NEEDS(gathers, "flipping.a_due_cycle_*");
NEEDS(has_dirty_bits, "flipping.the_last_round_*");
NEEDS(has_dirty_bits, "flipping.a_full_cycle_falls_back_*");
NEEDS(has_views, "flipping.a_marking_that_starts_with_a_flip_*");
NEEDS(has_no_views, "concurrent.with_no_tracking_*");
NEEDS(sees_writes, "concurrent.a_marking_ends_*");
NEEDS(sees_writes, "g1.*");

TEST_HARNESS_MAIN
