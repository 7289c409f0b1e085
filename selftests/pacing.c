// SPDX-License-Identifier: GPL-2.0
/*
 * What a program that outruns its collector, or fills its heap, can still count on.
 *
 * Needs: tracked
 */
#include "fixture.h"

HEAP_FIXTURE(concurrent);
CONCURRENT_COLLECTORS(concurrent);

/* A held marking is one that the program outruns by as much as it likes. */
TEST_F(concurrent, what_a_cycle_overshoots_by_does_not_become_capacity)
{
	struct node *list = NULL;

	open_heap("min=8m,max=256m,verify=0,young=off");
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 1000);
	for (int i = 0; i < 2; i++) {
		hold_with(GCHEAP_PHASE_MARK_END, GCHEAP_START_CONCURRENT);
		for (int j = 0; j < 24; j++)
			CHECK(gch_alloc_bytes(gc.thread, MIB - 64));
		finish_cycle();
		ASSERT_LT(heap_stats().live, MIB);
		ASSERT_EQ(8 * MIB, heap_stats().capacity);
	}
	check_list(list, 1000);
}

TEST_HARNESS_MAIN
