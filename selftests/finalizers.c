// SPDX-License-Identifier: GPL-2.0
/*
 * Finalization: each object is queued once for each request, whatever its finalizer does.
 */
#include "fixture.h"

#define COUNT 50

static void finalize_all(struct node *list, size_t count)
{
	for (; count--; list = list->next)
		CHECK(gch_finalize(gc.heap, list) == 0);
}

/* Takes every queued node, checks that no id comes twice, and returns how many there were. */
static size_t drain(void)
{
	bool seen[COUNT + 1] = { 0 };
	size_t count = 0;

	for (struct node *node; (node = gch_next_finalized(gc.thread)); count++) {
		CHECK(node->id <= COUNT && !seen[node->id]);
		CHECK(!node->next || node->next->id == node->id - 1 || node->id == 1);
		seen[node->id] = true;
	}
	return count;
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, chains_and_cycles_are_queued_whole_and_once)
{
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	for (int closed = 0; closed < 2; closed++) {
		list = new_list(gc.thread, COUNT);
		finalize_all(list, COUNT);
		struct node *last = list;

		while (last->next)
			last = last->next;
		last->next = closed ? list : NULL;
		move_all();
		ASSERT_EQ(0, drain());
		list = NULL;
		collect();
		collect_young();
		move_all();
		ASSERT_EQ(COUNT, drain());
		collect();
		ASSERT_EQ(0, drain());
		ASSERT_EQ(0, census_of(gc.node));
	}
}

TEST_F(every, a_finalizer_may_allocate_resurrect_and_ask_again)
{
	struct node *saved = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &saved);
	saved = new_list(gc.thread, COUNT);
	for (uint64_t life = 1; life <= 3; life++) {
		ASSERT_EQ(0, gch_finalize(gc.heap, saved));
		saved = NULL;
		collect();
		saved = gch_next_finalized(gc.thread);
		check_list(saved, COUNT);
		struct node *note = new_list(gc.thread, life);

		saved->other = note;
		move_all();
		ASSERT_EQ(NULL, gch_next_finalized(gc.thread));
		check_list(saved->other, life);
	}
	saved = NULL;
	collect();
	ASSERT_EQ(NULL, gch_next_finalized(gc.thread));
	ASSERT_EQ(0, census_of(gc.node));
}

TEST_F(every, a_request_made_in_any_phase_is_answered)
{
	unsigned int step = 0;

	open_heap(QUIET);
	while (next_phase(&step)) {
		struct node *node = new_node(gc.thread, step);

		ASSERT_EQ(0, gch_finalize(gc.heap, node));
	}
	collect();
	ASSERT_EQ(step - 1, drain());
}

TEST_F(every, steady_allocation_gets_the_dead_finalized)
{
	struct node *node;

	open_heap("max=16m,verify=0");
	node = new_node(gc.thread, 1);
	ASSERT_EQ(0, gch_finalize(gc.heap, node));
	while (!(node = gch_next_finalized(gc.thread))) {
		ASSERT_NE(NULL, gch_alloc_refs(gc.thread, 4000));
		ASSERT_LT(heap_stats().cycles, 200);
	}
	ASSERT_EQ(1, node->id);
}

/* The objects are far too small to fill the heap before the loop's bound. */
TEST_F(every, external_memory_brings_cycles_on)
{
	struct node *node;
	size_t owed = 0;

	open_heap(QUIET);
	do {
		node = new_node(gc.thread, 1);
		ASSERT_EQ(0, gch_finalize(gc.heap, node));
		gch_account(gc.heap, 16 * MIB);
		nap(gc.thread);
		ASSERT_LT(++owed, 20000);
	} while (!gch_next_finalized(gc.thread));
	gch_account(gc.heap, -(ptrdiff_t)(owed * 16 * MIB));
	ASSERT_GT(heap_stats().pauses, 0);
}

TEST(the_descriptor_polls_readable_for_cycles_and_for_queued_objects)
{
	open_heap(QUIET);
	int fd = gch_fd(gc.heap);

	ASSERT_FALSE(is_readable(fd));
	collect();
	ASSERT_TRUE(is_readable(fd));
	ASSERT_EQ(0, gch_acknowledge(gc.heap));
	ASSERT_FALSE(is_readable(fd));

	struct node *node = new_node(gc.thread, 1);

	ASSERT_EQ(0, gch_finalize(gc.heap, node));
	collect();
	ASSERT_EQ(0, gch_acknowledge(gc.heap));
	ASSERT_TRUE(is_readable(fd));
	ASSERT_EQ(1, drain());
	ASSERT_FALSE(is_readable(fd));
}

TEST(only_objects_can_be_finalized)
{
	int outside;

	open_heap(QUIET);
	ASSERT_FAILS(gch_finalize(gc.heap, NULL), -1, EINVAL);
	ASSERT_FAILS(gch_finalize(gc.heap, &outside), -1, EINVAL);
}

TEST_HARNESS_MAIN
