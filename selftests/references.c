// SPDX-License-Identifier: GPL-2.0
/*
 * Soft, weak and phantom references, and ephemerons.
 */
#include "fixture.h"

static gch_ref *new_ref(void *target, enum gch_strength strength)
{
	gch_ref *ref = gch_ref_new(gc.thread, target, strength);

	CHECK(ref);
	return ref;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, references_follow_their_target_until_it_dies)
{
	gch_ref *soft = NULL, *weak = NULL, *phantom = NULL, *ephemeron = NULL;
	struct node *target = NULL, *node;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &target, &soft, &weak, &phantom, &ephemeron);
	target = new_node(gc.thread, 1);
	weak = new_ref(target, GCH_WEAK);
	phantom = new_ref(target, GCH_PHANTOM);
	node = new_list(gc.thread, 5);
	node->other = target;
	ephemeron = gch_ephemeron_new(gc.thread, target, node);
	node = new_list(gc.thread, 3);
	soft = new_ref(node, GCH_SOFT);
	for (unsigned int step = 0; next_phase(&step);) {
		ASSERT_EQ(target, gch_ref_get(gc.heap, weak));
		ASSERT_EQ(target, gch_ref_get(gc.heap, ephemeron));
		ASSERT_EQ(NULL, gch_ref_get(gc.heap, phantom));
		ASSERT_FALSE(gch_ref_cleared(gc.heap, phantom));
		check_list(gch_ephemeron_value(gc.heap, ephemeron), 5);
		check_list(gch_ref_get(gc.heap, soft), 3);
	}
	target = NULL;
	collect();
	ASSERT_TRUE(gch_ref_cleared(gc.heap, weak));
	ASSERT_TRUE(gch_ref_cleared(gc.heap, phantom));
	ASSERT_TRUE(gch_ref_cleared(gc.heap, ephemeron));
	ASSERT_EQ(NULL, gch_ref_get(gc.heap, weak));
	ASSERT_EQ(NULL, gch_ephemeron_value(gc.heap, ephemeron));
	check_list(gch_ref_get(gc.heap, soft), 3);
	ASSERT_EQ(3, census_of(gc.node));
}

TEST_F(every, soft_references_give_way_to_allocation)
{
	gch_ref *cache[48] = { 0 };
	size_t cleared = 0;

	open_heap("max=16m");
	ASSERT_EQ(0, gch_add_roots(gc.heap, cache, ARRAY_SIZE(cache)));
	for (size_t i = 0; i < ARRAY_SIZE(cache); i++) {
		char *bytes = gch_alloc_bytes(gc.thread, MIB / 2 - 8);

		ASSERT_NE(NULL, bytes);
		fill_pattern(bytes, 100, i);
		cache[i] = new_ref(bytes, GCH_SOFT);
		if (i == 8)
			CHECK(!gch_ref_cleared(gc.heap, cache[0]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(cache); i++) {
		char *bytes = gch_ref_get(gc.heap, cache[i]);

		cleared += !bytes;
		ASSERT_TRUE(!bytes || has_pattern(bytes, 100, i));
	}
	ASSERT_GE(cleared, 16);
}

/* Shuffled, so that a collector which passes over the table until nothing changes takes hours. */
TEST_F(every, an_ephemeron_chain_lives_and_dies_with_its_first_key)
{
	size_t count = scaled(100000, 2000);
	struct node *first = NULL, *key = NULL;
	gch_ref **table = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &first, &key, &table);
	table = gch_alloc_refs(gc.thread, count);
	first = new_node(gc.thread, 0);
	for (size_t id = 1; id <= count; id++) {
		key = new_node(gc.thread, id);
		gch_ref *ref = gch_ephemeron_new(gc.thread, key, first);

		table[id * 7919 % count] = ref;
		first = key;
	}
	key = NULL;
	move_all();
	for (size_t id = 1; id <= count; id++) {
		struct node *value = gch_ephemeron_value(gc.heap, table[id * 7919 % count]);

		CHECK(value && value->id == id - 1);
	}
	first = NULL;
	collect();
	for (size_t i = 0; i < count; i++)
		CHECK(gch_ref_cleared(gc.heap, table[i]));
	ASSERT_EQ(0, census_of(gc.node));
}

HEAP_FIXTURE(concurrent);
CONCURRENT_COLLECTORS(concurrent);

TEST_F(concurrent, getting_keeps_a_target_alive_and_asking_does_not)
{
	struct node *key = NULL, *value = NULL, *asked = NULL;
	gch_ref *ephemeron = NULL, *weak = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &key, &value, &asked, &ephemeron, &weak);
	key = new_node(gc.thread, 1);
	value = new_list(gc.thread, 100);
	ephemeron = gch_ephemeron_new(gc.thread, key, value);
	asked = new_node(gc.thread, 2);
	weak = new_ref(asked, GCH_WEAK);
	collect();
	key = value = asked = NULL;
	hold_at(GCHEAP_PHASE_MARK);
	ASSERT_FALSE(gch_ref_cleared(gc.heap, weak));
	hold_at(GCHEAP_PHASE_MARK_END);
	ASSERT_FALSE(gch_ref_cleared(gc.heap, weak));
	value = gch_ephemeron_value(gc.heap, ephemeron);
	finish_cycle();
	ASSERT_TRUE(gch_ref_cleared(gc.heap, weak));
	churn(gc.thread, MIB / 4);
	check_list(value, 100);
}

TEST(a_call_roots_its_own_arguments)
{
	gch_ref *ref = NULL;
	struct node *key = NULL;

	open_heap("max=64m,stress=1");
	GCH_ROOTS(gc.thread, &ref, &key);
	key = new_node(gc.thread, 1);
	struct node *value = new_node(gc.thread, 2);

	ref = gch_ephemeron_new(gc.thread, key, value);
	ASSERT_EQ(key, gch_ref_get(gc.heap, ref));
	value = gch_ephemeron_value(gc.heap, ref);
	ASSERT_EQ(2, value->id);
	value = new_node(gc.thread, 3);
	ref = gch_ref_new(gc.thread, value, GCH_WEAK);
	value = gch_ref_get(gc.heap, ref);
	ASSERT_EQ(3, value->id);
	ASSERT_GE(heap_stats().cycles, 5);
}

TEST(odd_targets_are_handled)
{
	static int outside;
	gch_ref *to_null = NULL, *to_outside = NULL, *to_ref = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &to_null, &to_outside, &to_ref);
	to_null = new_ref(NULL, GCH_WEAK);
	to_outside = new_ref(&outside, GCH_WEAK);
	to_ref = new_ref(to_outside, GCH_WEAK);
	move_all();
	ASSERT_TRUE(gch_ref_cleared(gc.heap, to_null));
	ASSERT_EQ(&outside, gch_ref_get(gc.heap, to_outside));
	ASSERT_EQ(to_outside, gch_ref_get(gc.heap, to_ref));
	ASSERT_FAILS(gch_ref_new(gc.thread, NULL, GCH_PHANTOM + 1), NULL, EINVAL);
}

NEEDS(sees_writes, "concurrent.getting_keeps_*");

TEST_HARNESS_MAIN
