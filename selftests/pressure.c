// SPDX-License-Identifier: GPL-2.0
/*
 * What a program can count on as memory tightens, in the heap or outside it.
 */
#include "fixture.h"

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

enum {
	LATE = 1,
	DONE
};

static atomic_int stage;

static void *be_late(void *unused)
{
	gch_thread *thread = attach();

	stage = LATE;
	await(NULL, &stage, DONE);
	gch_detach(thread);
	return NULL;
}

TEST_F(every, a_late_thread_stops_no_other_while_memory_lasts)
{
	open_heap("min=8m,max=256m,verify=0");
	pthread_t late = start_thread(be_late, NULL);

	await(gc.thread, &stage, LATE);
	churn(gc.thread, 32 * MIB);
	ASSERT_EQ(0, heap_stats().cycles);
	stage = DONE;
	join_thread(late);
	collect();
	ASSERT_LT(heap_stats().used, MIB);
}

TEST_HARNESS_MAIN
