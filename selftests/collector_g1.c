// SPDX-License-Identifier: GPL-2.0
/*
 * What makes g1 itself, and the evacuation pause that generational shares with it.
 */
#include "fixture.h"

#define LINK_SLOTS 127
#define LINK_SIZE  KIB

HEAP_FIXTURE(evacuating);
EVACUATING_COLLECTORS(evacuating);

TEST_F(evacuating, a_young_pause_reaches_the_old_heap_only_through_remembered_pages)
{
	void **old = NULL;

	open_heap(QUIET ",verify=0,tenure=1");
	GCH_ROOTS(gc.thread, &old);
	grow_chain(&old, LINK_SLOTS, 4 * MIB);
	collect();
	collect_young();
	ASSERT_EQ(4 * MIB, chain_bytes(old));
	ASSERT_EQ(GCHEAP_ROLE_OLD, role_of(old));
	struct node *young = new_list(gc.thread, 100);
	uint64_t young_offset = offset_of(young), old_offset = offset_of(old);

	ASSERT_EQ(GCHEAP_ROLE_EDEN, role_of(young));
	old[1] = young;
	struct gcheap_stats before = heap_stats();

	collect_young();
	ASSERT_EQ(4 * MIB, chain_bytes(old));
	struct gcheap_stats after = heap_stats();

	ASSERT_NE(young_offset, offset_of(old[1]));
	ASSERT_EQ(old_offset, offset_of(old));
	check_list(old[1], 100);
	ASSERT_GT(after.pages_rescanned, before.pages_rescanned);
	ASSERT_LT(after.pages_rescanned, before.pages_rescanned + 4 * MIB / PAGE / 16);
	ASSERT_EQ(before.pages_healed, after.pages_healed);
	/* Without views, the one write above is counted when the pause gathers it. */
	ASSERT_EQ(before.faults + !has_views(), after.faults);
	ASSERT_EQ(before.flips, after.flips);
}

TEST_F(evacuating, a_remembered_slot_is_followed_for_as_long_as_its_target_is_young)
{
	struct node *old = NULL;

	open_heap(QUIET ",tenure=3");
	GCH_ROOTS(gc.thread, &old);
	old = new_node(gc.thread, 0);
	while (role_of(old) != GCHEAP_ROLE_OLD)
		collect_young();
	struct node *young = new_list(gc.thread, 100);

	old->next = young;
	for (int i = 0; i < 3; i++) {
		uint64_t offset = offset_of(old->next);

		collect_young();
		churn(gc.thread, 64 * KIB);
		ASSERT_NE(offset, offset_of(old->next));
		check_list(old->next, 100);
	}
}

TEST_F(evacuating, a_pinned_object_is_promoted_in_place)
{
	struct node *list = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 5000);
	struct node *raw = gch_pin(gc.heap, list);

	collect_young();
	ASSERT_EQ(offset_of(raw), offset_of(list));
	ASSERT_EQ(GCHEAP_ROLE_OLD, role_of(list));
	collect_young();
	churn(gc.thread, MIB / 4);
	check_list(list, 5000);
}

TEST_F(evacuating, pauses_that_promote_little_go_on_filling_one_block)
{
	struct node *list = NULL;

	open_heap(QUIET ",tenure=1");
	GCH_ROOTS(gc.thread, &list);
	for (uint64_t id = 1; id <= 8; id++) {
		push_node(gc.thread, &list, id);
		collect_young();
		ASSERT_EQ(GCHEAP_ROLE_OLD, role_of(list));
	}
	check_list(list, 8);
	for (struct node *node = list; node; node = node->next)
		ASSERT_EQ(offset_of(list) / GCHEAP_BLOCK_SIZE, offset_of(node) / GCHEAP_BLOCK_SIZE);
}

HEAP_FIXTURE(g1);
COLLECTOR(g1, g1);

TEST_F(g1, its_phases_come_in_order)
{
	static const char *const phases[] = {
		"Root Scanning",
		"Update RS",
		"Scan RS",
		"Object Copy",
		"Termination",
		"Pause Young (Normal)",
		"Pause Young (Concurrent Start)",
		"Concurrent Scan Root Regions",
		"Concurrent Mark",
		"Pause Remark",
		"Pause Cleanup",
		"Concurrent Cleanup",
		"Pause Full",
		NULL,
	};

	open_heap(QUIET);
	collect_young();
	ASSERT_EQ(0, gch_collect_with(gc.thread, GCHEAP_START_CONCURRENT));
	collect();
	check_events(0, phases);
}

/* Only a pause that allocation starts looks at ihop. No pause meets this goal, so eden is tiny. */
TEST_F(g1, marking_starts_at_ihop)
{
	for (size_t ihop = 25; ihop <= 50; ihop += 25) {
		size_t live = 0, threshold = 32 * MIB * ihop / 100;
		void **chain = NULL;

		open_heap("min=32m,max=32m,verify=0,tenure=1,pause=1us,ihop=%zu", ihop);
		ASSERT_EQ(0, gch_add_roots(gc.heap, &chain, 1));
		for (uint64_t seen = 0; !has_logged(&seen, "Pause Young (Concurrent Start)");) {
			live += grow_chain(&chain, LINK_SLOTS, 64 * KIB);
			ASSERT_LE(live, threshold + 2 * MIB);
		}
		ASSERT_GE(live, threshold - 2 * MIB);
		close_heap();
	}
}

#define OLD_OBJECTS (24 * MIB / LINK_SIZE)
#define NR_REGIONS  64

/* In sixteenths. The order is not that of the addresses. */
static unsigned int share_to_keep(unsigned int region)
{
	return 1 + region * 5 % 8;
}

struct old_region {
	size_t objects, kept, sample;
	int evacuated_by;
};

static void thin_out(void **objects, struct old_region *regions)
{
	for (size_t i = 0; i < OLD_OBJECTS; i++) {
		unsigned int index = offset_of(objects[i]) / GCHEAP_REGION_SIZE;
		struct old_region *region = &regions[index];

		CHECK(index < NR_REGIONS);
		if (region->objects++ % 16 < share_to_keep(index)) {
			region->kept++;
			region->sample = i;
		} else {
			objects[i] = NULL;
		}
	}
}

static bool was_full(const struct old_region *region)
{
	return region->objects == GCHEAP_REGION_SIZE / LINK_SIZE;
}

TEST_F(g1, mixed_collections_take_the_emptiest_regions_first_over_several_pauses)
{
	struct old_region regions[NR_REGIONS] = { 0 };
	void **objects = NULL;
	size_t evacuated = 0;

	open_heap(QUIET ",verify=0,tenure=1,ihop=99");
	GCH_ROOTS(gc.thread, &objects);
	objects = gch_alloc_refs(gc.thread, OLD_OBJECTS);
	for (size_t i = 0; i < OLD_OBJECTS; i++) {
		void *object = gch_alloc_refs(gc.thread, LINK_SLOTS);

		objects[i] = object;
	}
	collect();
	thin_out(objects, regions);
	ASSERT_EQ(0, gch_collect_with(gc.thread, GCHEAP_START_CONCURRENT));
	for (int pause = 1; pause <= 12; pause++) {
		collect_young();
		for (struct old_region *r = regions; r < regions + NR_REGIONS; r++)
			if (was_full(r) && !r->evacuated_by &&
			    offset_of(objects[r->sample]) / GCHEAP_REGION_SIZE != r - regions)
				r->evacuated_by = pause;
	}
	ASSERT_GE(heap_stats().mixed_cycles, 2);
	for (struct old_region *r = regions; r < regions + NR_REGIONS; r++) {
		evacuated += r->evacuated_by != 0;
		for (struct old_region *e = regions; e < regions + NR_REGIONS; e++)
			if (r->evacuated_by && was_full(e) && e->kept < r->kept)
				CHECK(e->evacuated_by && e->evacuated_by <= r->evacuated_by);
	}
	ASSERT_GE(evacuated, 4);
}

TEST_F(g1, humongous_objects_are_never_copied_and_are_reclaimed_by_marking)
{
	size_t slots = GCHEAP_REGION_SIZE / 2 / sizeof(void *);
	struct node **humongous = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &humongous);
	humongous = gch_alloc_refs(gc.thread, slots - 1);
	ASSERT_NE(GCHEAP_ROLE_HUMONGOUS, role_of(humongous));
	humongous = gch_alloc_refs(gc.thread, slots + 1);
	ASSERT_EQ(GCHEAP_ROLE_HUMONGOUS, role_of(humongous));
	uint64_t offset = offset_of(humongous);
	struct node *list = new_list(gc.thread, 10);

	humongous[slots] = list;
	collect_young();
	move_all();
	ASSERT_EQ(offset, offset_of(humongous));
	check_list(humongous[slots], 10);
	humongous = NULL;
	uint64_t next_event = heap_stats().next_event;

	ASSERT_EQ(0, gch_collect_with(gc.thread, GCHEAP_START_CONCURRENT));
	ASSERT_LT(heap_stats().used, MIB / 2);
	ASSERT_EQ(0, count_events(next_event, "Pause Full"));
}

/* No young pause can run while the remark is held, so eden outgrows the room for its copies. */
TEST_F(g1, evacuation_failure_loses_nothing)
{
	void **chain = NULL;
	size_t garbage = 0;

	open_heap("min=16m,max=16m,ihop=100");
	GCH_ROOTS(gc.thread, &chain);
	hold_at(GCHEAP_PHASE_MARK_END);
	ASSERT_EQ(10 * MIB, grow_chain(&chain, LINK_SLOTS, 10 * MIB));
	ASSERT_EQ(0, heap_stats().evacuation_failures);
	finish_cycle();
	for (uint64_t seen = 0; !has_logged(&seen, "Pause Full"); garbage += 64 * KIB) {
		churn(gc.thread, 64 * KIB);
		ASSERT_EQ(10 * MIB, chain_bytes(chain));
		ASSERT_LT(garbage, 16 * MIB);
	}
	ASSERT_EQ(1, heap_stats().evacuation_failures);
	ASSERT_EQ(0, count_events(0, "Pause Full (Last Resort)"));
	ASSERT_EQ(10 * MIB, chain_bytes(chain));
}

TEST_F(g1, young_pauses_go_on_during_marking)
{
	struct node *old = NULL, *stolen = NULL, *young = NULL;

	open_heap(QUIET ",tenure=2");
	GCH_ROOTS(gc.thread, &old, &stolen, &young);
	old = new_list(gc.thread, 1001);
	collect();
	young = new_list(gc.thread, 100);
	hold_at(GCHEAP_PHASE_MARK);
	young->other = old->next;
	old->next = NULL;
	uint64_t pauses = heap_stats().young_cycles;

	for (int i = 0; i < 3; i++)
		collect_young();
	ASSERT_EQ(pauses + 3, heap_stats().young_cycles);
	ASSERT_EQ(0, count_events(0, "Pause Remark"));
	finish_cycle();
	churn(gc.thread, MIB / 4);
	check_list(young, 100);
	check_list(young->other, 1000);
}

static uint64_t young_pauses_with(const char *goal)
{
	void **window[16] = { 0 };

	open_heap(QUIET ",verify=0,pause=%s", goal);
	CHECK(gch_add_roots(gc.heap, window, ARRAY_SIZE(window)) == 0);
	for (size_t i = 0; i < 1024; i++) {
		window[i % 16] = NULL;
		grow_chain(&window[i % 16], 4 * LINK_SLOTS, 64 * KIB);
	}
	uint64_t pauses = heap_stats().young_cycles;

	close_heap();
	return pauses;
}

/* No pause can meet the one goal, and every pause meets the other. */
TEST_F(g1, eden_is_sized_to_the_pause_goal)
{
	uint64_t strict = young_pauses_with("1us"), lax = young_pauses_with("60s");

	ASSERT_GE(strict, 2 * lax);
	ASSERT_GT(lax, 0);
}

static size_t first_eden_with(const char *goal)
{
	size_t bytes = 0;

	open_heap(QUIET ",verify=0,pause=%s", goal);
	for (; !heap_stats().cycles; bytes += GCHEAP_BLOCK_SIZE)
		CHECK(gch_alloc_bytes(gc.thread, GCHEAP_BLOCK_SIZE - sizeof(void *)));
	close_heap();
	return bytes;
}

/* No pause has been timed yet, so the machine's speed has no say. */
TEST_F(g1, the_first_eden_follows_the_pause_goal_too)
{
	ASSERT_GE(first_eden_with("50ms"), 4 * first_eden_with("1ms"));
}

NEEDS(sees_writes, "evacuating.a_young_pause_reaches_*");
NEEDS(sees_writes, "g1.evacuation_failure_*");
NEEDS(sees_writes, "g1.young_pauses_go_on_*");

TEST_HARNESS_MAIN
