// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever is dead is found within a bounded number of full cycles, however tight the heap.
 *
 * Needs: tracked
 */
#include "fixture.h"

#define MOST_CYCLES 8

HEAP_FIXTURE(tight);
CONCURRENT_COLLECTORS(tight);

/* Live nodes among dead ones, so that holes remain but no block is free. */
static void fill_every_block(struct node **list)
{
	struct node *node;

	while ((node = gch_alloc(gc.thread, gc.node))) {
		node->next = *list;
		*list = node;
	}
}

static void write_every_node(struct node *list)
{
	for (; list; list = list->next)
		list->value++;
}

/* With no memory for snapshots a written page is scanned whole, and the dead object keeps itself. */
TEST_F(tight, a_dead_cycle_on_pages_that_are_always_written_is_found)
{
	struct node *list = NULL, *doomed = NULL;
	gch_ref *weak = NULL;
	int cycles = 0;

	open_heap("min=8m,max=8m,verify=0,young=off");
	GCH_ROOTS(gc.thread, &list, &doomed, &weak);
	list = new_list(gc.thread, 1000);
	doomed = new_node(gc.thread, 0);
	doomed->other = doomed;
	weak = gch_ref_new(gc.thread, doomed, GCH_WEAK);
	ASSERT_EQ(0, gch_finalize(gc.heap, doomed));
	fill_every_block(&list);
	doomed = NULL;
	for (; !gch_ref_cleared(gc.heap, weak); cycles++) {
		ASSERT_LT(cycles, MOST_CYCLES);
		hold_with(GCHEAP_PHASE_MARK, GCHEAP_START_CONCURRENT);
		write_every_node(list);
		finish_cycle();
	}
	ASSERT_NE(NULL, gch_next_finalized(gc.thread));
	/* Otherwise the heap was not tight enough to show anything. */
	if (heap_stats().incremental_markings < (uint64_t)cycles)
		ASSERT_LT(0, heap_stats().pages_greyed);
}

TEST_HARNESS_MAIN
