// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on pins and finalizers. Each takes 2^26 commands to reach, which is too many for an
 * emulated guest or a sanitizer. The code that counts them is the same on both engines.
 *
 * Needs: inproc plain
 */
#include "fixture.h"

HEAP_FIXTURE(limits);
COLLECTOR(limits, marksweep);

TEST_F_TIMEOUT(limits, pins, 5 * time_limit())
{
	open_heap(QUIET);
	struct node *list = new_list(gc.thread, 2), *raw = gch_pin(gc.heap, list);

	for (uint32_t pins = 1; pins < GCHEAP_MAX_PINS; pins++)
		CHECK_EQ(raw, gch_pin(gc.heap, list));
	ASSERT_FAILS(gch_pin(gc.heap, list), NULL, E2BIG);
	ASSERT_FAILS(gch_pin(gc.heap, list->next), NULL, E2BIG);
	ASSERT_CONTAINS(gch_error(), "limit");
	gch_unpin(gc.heap, raw);
	ASSERT_NE(NULL, gch_pin(gc.heap, list->next));
	ASSERT_FAILS(gch_pin(gc.heap, list), NULL, E2BIG);
	collect();
	ASSERT_EQ(2, census_of(gc.node));
}

/* An object that is queued counts until it is taken. */
TEST_F_TIMEOUT(limits, finalizers, 5 * time_limit())
{
	struct node *kept = NULL;

	open_heap(QUIET ",verify=0");
	GCH_ROOTS(gc.thread, &kept);
	kept = new_node(gc.thread, 1);
	ASSERT_EQ(0, gch_finalize(gc.heap, new_node(gc.thread, 2)));
	collect();
	for (uint32_t requests = 1; requests < GCHEAP_MAX_FINALIZERS; requests++)
		CHECK(gch_finalize(gc.heap, kept) == 0);
	ASSERT_FAILS(gch_finalize(gc.heap, kept), -1, E2BIG);
	ASSERT_CONTAINS(gch_error(), "limit");
	ASSERT_NE(NULL, gch_next_finalized(gc.thread));
	ASSERT_EQ(0, gch_finalize(gc.heap, kept));
	ASSERT_FAILS(gch_finalize(gc.heap, kept), -1, E2BIG);
}

TEST_HARNESS_MAIN
