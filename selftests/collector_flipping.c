// SPDX-License-Identifier: GPL-2.0
/*
 * What makes zgc and shenandoah themselves, and what they share.
 */
#include "fixture.h"

#define NODES 20000

static struct node **table;

static void open_with_a_table(const char *options)
{
	open_heap("%s", options);
	CHECK(gch_add_roots(gc.heap, &table, 1) == 0);
	table = new_table(gc.thread, NODES);
}

static uint64_t faults_to_read_the_table(void)
{
	uint64_t before = heap_stats().heal_faults;

	check_table(table, NODES);
	return heap_stats().heal_faults - before;
}

HEAP_FIXTURE(zgc);
COLLECTOR(zgc, zgc);

TEST_F(zgc, its_ten_phases_come_in_order)
{
	static const char *const phases[] = {
		"Pause Mark Start",
		"Concurrent Mark",
		"Pause Mark End",
		"Concurrent Mark Free",
		"Concurrent Process Non-Strong References",
		"Concurrent Reset Relocation Set",
		"Pause Verify",
		"Concurrent Select Relocation Set",
		"Pause Relocate Start",
		"Concurrent Relocate",
		NULL,
	};

	open_with_a_table(QUIET);
	move_all();
	check_events(0, phases);
	ASSERT_EQ(0, count_events(0, "Concurrent Mark Continue"));
}

TEST_F(zgc, marking_continues_when_mark_end_fails)
{
	static const char *const phases[] = { "Pause Mark End", "Concurrent Mark Continue",
					      "Pause Mark End", NULL };
	struct node *list = NULL;
	gch_ref *weak = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list, &weak);
	list = new_list(gc.thread, 200000);
	weak = gch_ref_new(gc.thread, list, GCH_WEAK);
	list = NULL;
	hold_at(GCHEAP_PHASE_MARK_END);
	list = gch_ref_get(gc.heap, weak);
	finish_cycle();
	check_events(0, phases);
	check_list(list, 200000);
}

TEST_F(zgc, marking_alternates_between_two_colours_and_relocation_takes_the_third)
{
	int previous = -1;

	open_with_a_table(QUIET);
	for (int i = 0; i < 3; i++) {
		hold_at(GCHEAP_PHASE_MARK);
		int colour = gch_colour(gc.heap, table);

		ASSERT_TRUE(colour == GCHEAP_MAPPED0 || colour == GCHEAP_MAPPED1);
		ASSERT_NE(previous, colour);
		previous = colour;
		finish_cycle();
		ASSERT_EQ(GCHEAP_REMAPPED, gch_colour(gc.heap, table));
	}
}

TEST_F(zgc, remapping_is_lazy)
{
	open_with_a_table(QUIET ",verify=0");
	move_all();
	ASSERT_GT(faults_to_read_the_table(), 0);
	ASSERT_EQ(0, faults_to_read_the_table());
}

HEAP_FIXTURE(shenandoah);
COLLECTOR(shenandoah, shenandoah);

TEST_F(shenandoah, its_phases_come_in_order)
{
	static const char *const phases[] = {
		"Pause Init Mark",	 "Concurrent marking",
		"Pause Final Mark",	 "Concurrent cleanup",
		"Concurrent evacuation", "Concurrent update references",
		"Concurrent cleanup",	 NULL,
	};

	open_with_a_table(QUIET);
	move_all();
	check_events(0, phases);
}

TEST_F(shenandoah, the_program_runs_during_evacuation_and_updating)
{
	open_with_a_table(QUIET);
	uint64_t offset = offset_of(table[0]);

	hold_at(GCHEAP_PHASE_MARK_END);
	ASSERT_EQ(0, heap_stats().flips);
	hold_at(GCHEAP_PHASE_RELOCATE);
	ASSERT_NE(offset, offset_of(table[0]));
	table[0]->value = 1;
	uint64_t moved = heap_stats().bytes_moved;

	hold_at(GCHEAP_PHASE_UPDATE_REFS);
	ASSERT_GT(heap_stats().bytes_moved, moved);
	table[NODES / 2]->value = 2;
	uint64_t healed = heap_stats().pages_healed;

	finish_cycle();
	ASSERT_GT(heap_stats().pages_healed, healed);
	ASSERT_EQ(1, table[0]->value);
	ASSERT_EQ(2, table[NODES / 2]->value);
}

TEST_F(shenandoah, no_stale_reference_is_left_at_the_end)
{
	open_with_a_table(QUIET ",verify=0");
	move_all();
	uint64_t healed = heap_stats().pages_healed;

	ASSERT_GE(heap_stats().bytes_moved, NODES * sizeof(struct node));
	ASSERT_EQ(0, faults_to_read_the_table());
	ASSERT_EQ(healed, heap_stats().pages_healed);
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

TEST_F(flipping, without_views_objects_move_in_a_pause)
{
	static const char *const phases[] = { "Pause Mark Start", "Concurrent Mark",
					      "Pause Mark End", "Pause Compact", NULL };
	static const char *const untracked[] = { "Pause Mark", "Pause Compact", NULL };
	void *bytes = NULL;

	open_with_a_table(QUIET);
	GCH_ROOTS(gc.thread, &bytes);
	bytes = new_bytes(gc.thread, PAGE, 1);
	uint64_t node_offset = offset_of(table[0]), bytes_offset = offset_of(bytes);

	hold_at(GCHEAP_PHASE_RELOCATE_START);
	ASSERT_EQ(0, heap_stats().bytes_moved);
	hold_at(GCHEAP_PHASE_RELOCATE);
	uint64_t moved = heap_stats().bytes_moved;

	ASSERT_GE(moved, NODES * sizeof(struct node));
	ASSERT_NE(node_offset, offset_of(table[0]));
	ASSERT_NE(bytes_offset, offset_of(bytes));
	ASSERT_TRUE(has_pattern(bytes, PAGE, 1));
	ASSERT_EQ(0, faults_to_read_the_table());
	finish_cycle();
	ASSERT_EQ(moved, heap_stats().bytes_moved);
	ASSERT_EQ(0, heap_stats().flips);
	check_events(0, sees_writes() ? phases : untracked);
}

TEST_F(flipping, a_cycle_relocates_only_when_that_pays)
{
	void **chain = NULL;

	open_heap("min=32m,max=32m,young=off");
	GCH_ROOTS(gc.thread, &chain);
	grow_chain(&chain, 127, 12 * MIB);
	collect();
	ASSERT_EQ(0, heap_stats().bytes_moved);
	thin_chain(chain);
	collect();
	ASSERT_GT(heap_stats().bytes_moved, MIB);
	ASSERT_EQ(12 * MIB / 8, chain_bytes(chain));
}

HEAP_FIXTURE(sticky);
STICKY_COLLECTORS(sticky);

static void churn_for_cycles(uint64_t cycles, bool scatter)
{
	uint64_t random = 1;

	for (cycles += heap_stats().cycles; heap_stats().cycles < cycles;) {
		for (int i = 0; i < 256; i++) {
			void *garbage = gch_alloc_refs(gc.thread, 255);

			CHECK(garbage);
			if (scatter)
				table[next_random(&random) % NODES]->other = garbage;
		}
	}
}

TEST_F(sticky, young_cycles_come_by_themselves_when_most_objects_die_young)
{
	open_with_a_table("max=32m,verify=0");
	churn_for_cycles(6, false);
	ASSERT_GT(heap_stats().young_cycles, 0);
	check_table(table, NODES);
}

TEST_F(sticky, young_cycles_switch_off_while_most_objects_survive_them)
{
	size_t cycles = scaled(40, 10);

	open_with_a_table("max=128m,verify=0");
	churn_for_cycles(cycles, true);
	ASSERT_LT(heap_stats().young_cycles, cycles / 2);
	check_table(table, NODES);
}

NEEDS(has_views, "zgc.its_ten_phases_*");
NEEDS(has_views, "zgc.marking_alternates_*");
NEEDS(has_views, "zgc.remapping_is_lazy");
NEEDS(has_views, "shenandoah.its_phases_*");
NEEDS(has_views, "shenandoah.the_program_runs_*");
NEEDS(has_no_views, "flipping.without_views_*");
NEEDS(sees_writes, "zgc.marking_continues_*");
NEEDS(sees_writes, "sticky.young_cycles_*");

TEST_HARNESS_MAIN
