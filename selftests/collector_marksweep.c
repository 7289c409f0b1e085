// SPDX-License-Identifier: GPL-2.0
/*
 * What makes marksweep itself, under both ways of marking.
 */
#include "fixture.h"

HEAP_FIXTURE(marksweep);
SWEEPING_COLLECTORS(marksweep);

TEST_F(marksweep, no_address_ever_changes_and_holes_are_reused)
{
	static const char *const phases[] = { "Pause Initial Mark", "Concurrent Mark",
					      "Pause Remark", "Concurrent Sweep", NULL };
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_sparse_list(gc.thread, 10000, 15);
	for (struct node *node = list; node; node = node->next)
		node->value = (uintptr_t)node;
	for (unsigned int step = 0; next_phase(&step);)
		for (struct node *node = list; node; node = node->next)
			CHECK_EQ(node->value, node);
	check_events(0, phases);
	struct gcheap_stats before = heap_stats();

	ASSERT_EQ(0, before.bytes_moved);
	ASSERT_EQ(0, before.flips);
	churn(gc.thread, 3 * MIB);
	ASSERT_LE(heap_stats().committed, before.committed);
	check_list(list, 10000);
}

TEST_F(marksweep, holes_do_not_count_towards_the_capacity)
{
	struct node *list = NULL;

	open_heap("min=4m,verify=0");
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 8 * MIB / sizeof(*list));
	for (struct node *node = list; node; node = node->next)
		for (int i = 0; i < 15 && node->next; i++)
			node->next = node->next->next;
	collect();
	ASSERT_GE(heap_stats().committed, 8 * MIB);
	ASSERT_EQ(4 * MIB, heap_stats().capacity);
}

/*
 * The marker is held with everything scanned, so the hidden nodes must be ones that it could not
 * have seen: one comes out of a weak reference, and one was stolen before its holder was scanned.
 */
TEST_F(marksweep, a_pointer_hidden_behind_a_scanned_object_survives)
{
	struct node *black = NULL, *holder = NULL, *stolen = NULL;
	gch_ref *weak = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &black, &holder, &stolen, &weak);
	black = new_node(gc.thread, 1);
	churn(gc.thread, 2 * GCHEAP_BLOCK_SIZE);
	holder = new_list(gc.thread, 101);
	struct node *list = new_list(gc.thread, 50);

	weak = gch_ref_new(gc.thread, list, GCH_WEAK);
	hold_at(GCHEAP_PHASE_MARK);
	stolen = holder->next;
	holder->next = NULL;
	hold_at(GCHEAP_PHASE_MARK_END);
	black->next = stolen;
	stolen = NULL;
	black->other = gch_ref_get(gc.heap, weak);
	finish_cycle();
	churn(gc.thread, MIB / 4);
	check_list(black->next, 100);
	check_list(black->other, 50);

	struct gcheap_stats stats = heap_stats();
	bool regreys = RUNS_UNDER(regrey) || !has_views();

	ASSERT_EQ(regreys, stats.snapshots == 0);
	ASSERT_EQ(regreys, stats.pages_rescanned > 0);
	ASSERT_EQ(regreys, count_events(0, "Concurrent Preclean") > 0);
}

TEST_F(marksweep, only_a_snapshot_keeps_what_died_during_marking)
{
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 100);
	hold_at(GCHEAP_PHASE_MARK);
	list->next = NULL;
	finish_cycle();
	ASSERT_EQ(RUNS_UNDER(regrey) || !has_views() ? 1 : 100, census_of(gc.node));
}

NEEDS(sees_writes, "marksweep.a_pointer_hidden_*");
NEEDS(sees_writes, "marksweep.only_a_snapshot_*");

TEST_HARNESS_MAIN
