// SPDX-License-Identifier: GPL-2.0
/*
 * Every kind of root, and every kind of word that a root or a slot may hold.
 */
#include <setjmp.h>

#include "fixture.h"

static uint64_t live_nodes(void)
{
	move_all();
	return census_of(gc.node);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, ranges_and_global_roots_are_read_afresh)
{
	static struct node *globals[3];
	struct cell {
		uintptr_t number;
		struct node *node;
	} *cells = calloc(2, sizeof(*cells)), *more = calloc(100, sizeof(*cells));
	struct gch_range range = { &cells->node, 0, sizeof(*cells) };

	open_heap(QUIET);
	GCH_ROOT_RANGE(gc.thread, &range);
	ASSERT_EQ(0, gch_add_roots(gc.heap, globals, 3));
	globals[2] = new_list(gc.thread, 5);
	cells[0].node = new_node(gc.thread, 0);
	range.count = 1;
	ASSERT_EQ(6, live_nodes());

	more[0] = cells[0];
	range.base = &more->node;
	free(cells);
	for (; range.count < 100; range.count++)
		more[range.count].node = new_node(gc.thread, range.count);
	uintptr_t number = more[7].number = (uintptr_t)more[8].node;

	ASSERT_EQ(105, live_nodes());
	for (int i = 0; i < 100; i++)
		CHECK_EQ(i, more[i].node->id);
	ASSERT_EQ(number, more[7].number);
	check_list(globals[2], 5);

	struct node *removed = globals[2];

	ASSERT_EQ(0, gch_remove_roots(gc.heap, globals));
	range.count = 10;
	ASSERT_EQ(10, live_nodes());
	ASSERT_EQ(removed, globals[2]);
}

TEST_F(every, interior_pointers_keep_their_object_and_their_place)
{
	static const size_t sizes[] = { 1, 24, 1000, 5000, 32760, 100000 };
	char *last[ARRAY_SIZE(sizes)] = { 0 }, **middle = NULL;
	uint64_t *member = NULL;

	open_heap(QUIET);
	ASSERT_EQ(0, gch_add_roots(gc.heap, last, ARRAY_SIZE(last)));
	GCH_ROOTS(gc.thread, &middle, &member);
	middle = gch_alloc_refs(gc.thread, ARRAY_SIZE(sizes));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *bytes = new_bytes(gc.thread, sizes[i], i);

		last[i] = bytes + sizes[i] - 1;
		bytes = new_bytes(gc.thread, sizes[i], i + 100);
		middle[i] = bytes + sizes[i] / 2;
	}
	struct node *list = new_sparse_list(gc.thread, 100, 1);

	member = &list->value;
	collect_young();
	ASSERT_EQ(100, live_nodes());
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		new_bytes(gc.thread, sizes[i], 50);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_TRUE(has_pattern(last[i] - (sizes[i] - 1), sizes[i], i));
		ASSERT_TRUE(has_pattern(middle[i] - sizes[i] / 2, sizes[i], i + 100));
	}
	check_list((struct node *)((char *)member - offsetof(struct node, value)), 100);
}

TEST_F(every, only_the_listed_tags_are_references)
{
	uintptr_t *words = NULL, root = 0, immediate_root = 0, immediates[8];

	open_heap(QUIET ",tags=0:1:3");
	GCH_ROOTS(gc.thread, &words, &root, &immediate_root);
	words = gch_alloc_refs(gc.thread, 8);
	for (int tag = 0; tag < 8; tag++) {
		struct node *node = new_node(gc.thread, tag);

		words[tag] = immediates[tag] = (uintptr_t)node + tag;
	}
	root = words[3];
	immediate_root = immediates[6];
	collect_young();
	ASSERT_EQ(3, live_nodes());
	for (int tag = 0; tag < 8; tag++)
		if (tag == 0 || tag == 1 || tag == 3)
			CHECK_EQ(tag, ((struct node *)(words[tag] - tag))->id);
		else
			CHECK_EQ(immediates[tag], words[tag]);
	ASSERT_EQ(words[3], root);
	ASSERT_EQ(immediates[6], immediate_root);
}

/* The same slot given twice must not be forwarded twice. */
TEST_F(every, repeated_roots_and_outside_addresses_are_harmless)
{
	static int in_data;
	struct node *list = NULL;
	struct gch_range range = { &list, 1, sizeof(list) };
	void *on_stack = &range, *outside = &in_data;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list, &list, &outside);
	GCH_ROOT_RANGE(gc.thread, &range);
	ASSERT_EQ(0, gch_add_roots(gc.heap, &list, 1));
	list = new_sparse_list(gc.thread, 2000, 2);
	list->other = on_stack;
	list->next->other = (void *)-8L;
	for (unsigned int step = 0; next_phase(&step);) {
		check_list(list, 2000);
		ASSERT_EQ(on_stack, list->other);
		ASSERT_EQ((void *)-8L, list->next->other);
		ASSERT_EQ(&in_data, outside);
	}
}

TEST(frames_last_to_the_end_of_their_block)
{
	struct node *n[16] = { 0 }, *_Atomic shared = NULL;
	uintptr_t word = 0;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &shared);
	GCH_ROOTS(gc.thread, &word);
	shared = new_node(gc.thread, 100);
	word = (uintptr_t)new_node(gc.thread, 101);
	{
		GCH_ROOTS(gc.thread, &n[0], &n[1], &n[2], &n[3], &n[4], &n[5], &n[6], &n[7], &n[8],
			  &n[9], &n[10], &n[11], &n[12], &n[13], &n[14], &n[15]);
		for (int i = 0; i < 16; i++)
			n[i] = new_node(gc.thread, i);
		ASSERT_EQ(18, live_nodes());
		check_table(n, 16);
	}
	ASSERT_EQ(2, live_nodes());
	ASSERT_EQ(100, shared->id);
	ASSERT_EQ(101, ((struct node *)word)->id);
}

static jmp_buf escape;

static void descend_and_jump(int levels)
{
	struct node *node = new_node(gc.thread, levels);

	GCH_ROOTS(gc.thread, &node);
	if (levels > 1)
		descend_and_jump(levels - 1);
	if (live_nodes() == 1 + 500)
		longjmp(escape, 1);
}

static void catch_without_restoring(void)
{
	void *unused = NULL;

	GCH_ROOTS(gc.thread, &unused);
	if (!setjmp(escape)) {
		descend_and_jump(500);
		FAIL("the frames did not keep their nodes");
	}
}

TEST(frames_that_longjmp_skipped_are_dropped)
{
	static struct node *outer;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &outer);
	outer = new_node(gc.thread, 1);
	gch_mark mark = gch_roots_save(gc.thread);

	if (!setjmp(escape)) {
		descend_and_jump(500);
		FAIL("the frames did not keep their nodes");
	}
	gch_roots_restore(gc.thread, mark);
	ASSERT_EQ(1, live_nodes());
	catch_without_restoring();
	ASSERT_EQ(1, live_nodes());
	ASSERT_EQ(1, outer->id);
}

TEST(detaching_inside_a_frame_drops_it)
{
	open_heap(QUIET);
	{
		gch_thread *thread = attach();
		struct node *node = new_node(thread, 1);

		GCH_ROOTS(thread, &node);
		ASSERT_EQ(1, live_nodes());
		gch_detach(thread);
		ASSERT_EQ(0, live_nodes());
	}
	ASSERT_EQ(1, heap_stats().threads);
}

TEST(bad_global_roots_are_refused)
{
	void *slots[2] = { 0 };

	open_heap(QUIET);
	struct node *node = new_node(gc.thread, 1);

	ASSERT_FAILS(gch_add_roots(gc.heap, node, 1), -1, EINVAL);
	ASSERT_FAILS(gch_add_roots(gc.heap, (char *)slots + 1, 1), -1, EINVAL);
	ASSERT_EQ(-1, gch_add_roots(gc.heap, NULL, 1));
	ASSERT_EQ(-1, gch_add_roots(gc.heap, slots, SIZE_MAX));
	ASSERT_EQ(-1, gch_remove_roots(gc.heap, slots));
	ASSERT_EQ(0, gch_add_roots(gc.heap, slots, 2));
	ASSERT_EQ(0, gch_remove_roots(gc.heap, slots));
	ASSERT_EQ(-1, gch_remove_roots(gc.heap, slots));
	ASSERT_EQ(0, live_nodes());
}

TEST_HARNESS_MAIN
