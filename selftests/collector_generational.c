// SPDX-License-Identifier: GPL-2.0
/*
 * What makes generational itself: two survivor spaces, ageing, promotion and major collections.
 */
#include "fixture.h"

static size_t blocks_with(enum gcheap_role role)
{
	struct gcheap_region_info regions[64];
	size_t count = read_regions(regions, ARRAY_SIZE(regions)), blocks = 0;

	while (count--)
		blocks += regions[count].blocks[role];
	return blocks;
}

HEAP_FIXTURE(generational);
COLLECTOR(generational, generational);

TEST_F(generational, survivors_swap_spaces_and_age_until_tenure)
{
	for (unsigned int tenure = 1; tenure <= 5; tenure += 2) {
		unsigned int previous = GCHEAP_ROLE_EDEN;
		struct node *list = NULL;

		open_heap(QUIET ",tenure=%u", tenure);
		ASSERT_EQ(0, gch_add_roots(gc.heap, &list, 1));
		list = new_sparse_list(gc.thread, 2000, 1);
		ASSERT_EQ(GCHEAP_ROLE_EDEN, role_of(list));
		for (unsigned int age = 1; age < tenure; age++) {
			collect_young();
			unsigned int role = role_of(list);

			ASSERT_TRUE(role == GCHEAP_ROLE_SURVIVOR0 || role == GCHEAP_ROLE_SURVIVOR1);
			ASSERT_NE(previous, role);
			ASSERT_EQ(age, age_of(list));
			ASSERT_EQ(0, blocks_with(GCHEAP_ROLE_SURVIVOR0 + GCHEAP_ROLE_SURVIVOR1 -
						 role));
			ASSERT_EQ(0, blocks_with(GCHEAP_ROLE_EDEN));
			ASSERT_EQ(0, heap_stats().bytes_promoted);
			previous = role;
		}
		collect_young();
		ASSERT_EQ(GCHEAP_ROLE_OLD, role_of(list));
		ASSERT_EQ(2000 * sizeof(*list), heap_stats().bytes_promoted);
		check_list(list, 2000);
		close_heap();
	}
}

TEST_F(generational, a_full_eden_starts_a_minor_collection_and_overflow_is_promoted)
{
	void **chain = NULL;
	size_t bytes = 0;

	open_heap("min=32m,max=32m,tenure=15");
	GCH_ROOTS(gc.thread, &chain);
	while (!heap_stats().cycles)
		bytes += grow_chain(&chain, 127, 64 * KIB);
	ASSERT_EQ(1, count_events(0, "Pause Young (Minor)"));
	ASSERT_GT(heap_stats().bytes_promoted, 0);
	ASSERT_GT(blocks_with(GCHEAP_ROLE_OLD), 0);
	ASSERT_GT(blocks_with(GCHEAP_ROLE_SURVIVOR0) + blocks_with(GCHEAP_ROLE_SURVIVOR1), 0);
	ASSERT_EQ(bytes, chain_bytes(chain));
}

TEST_F(generational, a_full_old_generation_starts_a_major_collection)
{
	void **chain = NULL;
	size_t promoted = 0;

	open_heap("min=32m,max=32m,tenure=1,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	for (uint64_t seen = 0; !has_logged(&seen, "Pause Full (Major)");) {
		chain = NULL;
		promoted += grow_chain(&chain, 127, MIB);
		collect_young();
		ASSERT_LE(promoted, 32 * MIB);
	}
	ASSERT_GE(promoted, 12 * MIB);
	ASSERT_LE(heap_stats().used, 3 * MIB);
	ASSERT_EQ(MIB, chain_bytes(chain));
}

TEST_HARNESS_MAIN
