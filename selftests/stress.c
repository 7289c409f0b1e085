// SPDX-License-Identifier: GPL-2.0
/*
 * stress=N, and what a program is told when it uses a pointer that it did not root.
 */
#include "fixture.h"

#define ID 0x1234

static bool still_works(const struct node *node)
{
	uint64_t id;

	return try_read(&node->id, &id) && id == ID;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

/* Later nodes have the same id, so memory that was handed out again would seem to work. */
TEST_F(every, a_missing_root_is_caught_for_sixteen_cycles)
{
	struct node *rooted = NULL;

	catch_faults();
	open_heap("max=64m,stress=1,verify=0");
	GCH_ROOTS(gc.thread, &rooted);
	rooted = new_node(gc.thread, ID);
	struct node *copy = rooted;
	struct node *dead = new_node(gc.thread, ID);
	struct node *dead_bytes = gch_alloc_bytes(gc.thread, sizeof(*dead_bytes));

	dead_bytes->id = ID;
	for (int cycle = 2; cycle < 16; cycle++) {
		new_node(gc.thread, ID);
		ASSERT_TRUE(still_works(rooted));
		ASSERT_FALSE(still_works(dead)) TH_LOG("after %d cycles", cycle);
		ASSERT_FALSE(still_works(dead_bytes)) TH_LOG("after %d cycles", cycle);
		ASSERT_EQ(!gc.collector->moves, still_works(copy)) TH_LOG("after %d cycles", cycle);
	}
}

TEST(every_nth_call_that_can_move_objects_runs_a_cycle)
{
	open_heap("max=64m,stress=3");
	uint64_t before = heap_stats().cycles;

	for (int i = 0; i < 3; i++) {
		new_node(gc.thread, i);
		gch_poll(gc.thread);
		gch_block(gc.thread);
		gch_unblock(gc.thread);
		ASSERT_NE(NULL, gch_alloc_bytes(gc.thread, 10));
	}
	ASSERT_EQ(before + 4, heap_stats().cycles);
}

static void use_a_stale_pointer(void *unused)
{
	static const char *const colours[] = { "mapped0", "mapped1", "remapped" };
	struct node *rooted = NULL;

	signal(SIGSEGV, SIG_DFL);
	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &rooted);
	rooted = new_node(gc.thread, ID);
	hold_at(GCHEAP_PHASE_RELOCATE_START);
	volatile struct node *stale = rooted;

	finish_cycle();
	fprintf(stderr, "%p: its colour is %s and the good colour is %s\n", stale,
		colours[gch_colour(gc.heap, (void *)stale)], colours[gch_colour(gc.heap, rooted)]);
	stale->next = NULL;
}

static void use_a_freed_object(void *unused)
{
	signal(SIGSEGV, SIG_DFL);
	open_heap("max=64m,stress=1");
	volatile struct node *stale = gch_alloc_refs(gc.thread, GCHEAP_BLOCK_SIZE);

	new_node(gc.thread, ID);
	fprintf(stderr, "stale pointer %p\n", stale);
	stale->next = NULL;
}

TEST_F(every, stress_stops_at_a_stale_pointer_with_a_message)
{
	struct outcome outcome = run_child(use_a_freed_object, NULL);
	char *message = outcome.text, *expected = strsep(&message, "\n");

	ASSERT_EQ(SIGSEGV, WTERMSIG(outcome.status));
	ASSERT_CONTAINS(message, expected);
	ASSERT_CONTAINS(message, "outside a root");
	ASSERT_EQ(has_views(), strstr(message, "colour") != NULL);
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

TEST_F(flipping, a_stale_pointer_gets_sigsegv_and_a_message)
{
	struct outcome outcome = run_child(use_a_stale_pointer, NULL);
	char *message = outcome.text, *expected = strsep(&message, "\n");

	ASSERT_TRUE(WIFSIGNALED(outcome.status));
	ASSERT_EQ(SIGSEGV, WTERMSIG(outcome.status));
	ASSERT_CONTAINS(message, "stale pointer");
	ASSERT_CONTAINS(message, expected);
}

static void hide_a_pointer_from_the_marker(void *unused)
{
	open_heap(QUIET ",sabotage=%s", write_barrier());
	hide_from_the_marker();
	finish_cycle();
}

TEST_F(flipping, the_verifier_notices_what_marking_missed)
{
	struct outcome outcome = run_child(hide_a_pointer_from_the_marker, NULL);

	ASSERT_EQ(SIGABRT, WTERMSIG(outcome.status));
	ASSERT_CONTAINS(outcome.text, "gcheap: verification failed");
	ASSERT_CONTAINS(outcome.text, "an object that marking missed");
}

NEEDS(has_views, "flipping.a_stale_pointer_*");
NEEDS(sees_writes, "flipping.the_verifier_*");

TEST_HARNESS_MAIN
