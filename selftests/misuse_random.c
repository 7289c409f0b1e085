// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random commands and scribbles against the module, with a well-behaved heap beside them.
 * GCHEAP_TEST_SCRIPTS sets the number of scripts for each collector.
 *
 * Needs: module
 */
#include "fixture.h"
#include "misuse/monkey.h"
#include "misuse/work.h"

HEAP_FIXTURE(hostile);
EVERY_COLLECTOR(hostile);

TEST_F(hostile, scripts_harm_no_other_heap)
{
	uint64_t seed = test_seed(), scripts = setting("GCHEAP_TEST_SCRIPTS", scaled(80, 3));
	struct node *list = NULL;

	open_heap("max=16m");
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 2000);
	for (uint64_t i = 0; i < scripts; i++) {
		monkey_run_random(gc.collector->options, next_random(&seed));
		work_one_round(i);
		check_list(list, 2000);
	}
	TH_LOG("%lu of %lu commands accepted, %lu stores, %lu cycles, %lu heaps broken",
	       monkey_tally.accepted, monkey_tally.commands, monkey_tally.stores,
	       monkey_tally.cycles, monkey_tally.broken);
	CHECK(monkey_tally.commands > monkey_tally.accepted);
	CHECK(monkey_tally.stores > 0);
	CHECK(monkey_tally.cycles > 0);
}

TEST_HARNESS_MAIN
