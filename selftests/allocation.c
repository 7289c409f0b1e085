// SPDX-License-Identifier: GPL-2.0
/*
 * Types and allocation: what a new object is like, what is refused, and a full heap.
 */
#include <stddef.h>

#include "fixture.h"

struct entry {
	uint64_t key;
	struct node *value;
	uint64_t lookalike;
};

struct map {
	struct node *owner;
	uint64_t id;
	struct entry entries[];
};

static gch_type define_map(void)
{
	size_t refs[] = { offsetof(struct map, owner) };
	size_t elem_refs[] = { offsetof(struct entry, value) };
	char name[] = "map";
	struct gch_layout layout = {
		name, sizeof(struct map), refs, 1, sizeof(struct entry), elem_refs, 1,
	};
	gch_type type = gch_define(gc.heap, &layout);

	CHECK(type);
	explicit_bzero(elem_refs, sizeof(elem_refs));
	return type;
}

static bool is_zero(const unsigned char *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

/* Both sides of each limit: a granule, the even steps, a page, a block, half a region, a region. */
static const size_t sizes[] = {
	0,    1,    7,	  8,	 9,	16,    24,    248,     249,	256,	 1000,
	4088, 4096, 4097, 32760, 32761, 32768, 70000, MIB - 8, MIB + 1, 2 * MIB,
};

TEST_F(every, objects_are_zeroed_aligned_and_keep_their_length)
{
	unsigned char *objects[ARRAY_SIZE(sizes)] = { 0 };

	open_heap(QUIET);
	ASSERT_EQ(0, gch_add_roots(gc.heap, objects, ARRAY_SIZE(objects)));
	for (int round = 0; round < 2; round++) {
		memset(objects, 0, sizeof(objects));
		collect();
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			objects[i] = gch_alloc_bytes(gc.thread, sizes[i]);
			ASSERT_NE(NULL, objects[i]);
			ASSERT_EQ(0, (uintptr_t)objects[i] % 16);
			ASSERT_TRUE(is_zero(objects[i], sizes[i]));
			memset(objects[i], i + 1, sizes[i]);
		}
	}
	move_all();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(sizes[i], gch_length(objects[i]));
		ASSERT_EQ(GCHEAP_TYPE_BYTES, gch_type_of(objects[i]));
		if (sizes[i])
			CHECK(objects[i][0] == i + 1 && objects[i][sizes[i] - 1] == i + 1);
	}
}

static struct map *new_map(gch_type type, size_t count)
{
	struct map *map = gch_alloc_array(gc.thread, type, count);

	CHECK(map);
	GCH_ROOTS(gc.thread, &map);
	struct node *node = new_node(gc.thread, count);

	map->owner = node;
	for (size_t i = 0; i < count; i++) {
		node = new_node(gc.thread, i);
		map->entries[i] = (struct entry){ (uintptr_t)node, node, ~(uintptr_t)node };
	}
	return map;
}

TEST_F(every, only_the_listed_slots_of_an_array_are_references)
{
	static const size_t counts[] = { 0, 1, 2, 170, 171, 1364, 1365, 6000 };
	struct map *maps[ARRAY_SIZE(counts)] = { 0 };

	open_heap(QUIET);
	gch_type type = define_map();

	ASSERT_EQ(0, gch_add_roots(gc.heap, maps, ARRAY_SIZE(maps)));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		maps[i] = new_map(type, counts[i]);
	collect_young();
	move_all();
	churn(gc.thread, MIB / 2);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		ASSERT_EQ(type, gch_type_of(maps[i]));
		ASSERT_EQ(counts[i], gch_length(maps[i]));
		ASSERT_EQ(counts[i], maps[i]->owner->id);
		for (size_t j = 0; j < counts[i]; j++) {
			CHECK_EQ(j, maps[i]->entries[j].value->id);
			CHECK_EQ(~maps[i]->entries[j].key, maps[i]->entries[j].lookalike);
		}
	}
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
}

TEST_F(every, a_full_heap_says_so_and_recovers)
{
	void **chain = NULL;

	open_heap("max=8m,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	size_t bytes = grow_chain(&chain, 511, SIZE_MAX);

	ASSERT_CONTAINS(gch_error(), "max=8m");
	ASSERT_GT(bytes, 4 * MIB);
	ASSERT_LE(heap_stats().peak_committed, 8 * MIB);
	ASSERT_FAILS(gch_alloc_bytes(gc.thread, 4 * MIB), NULL, ENOMEM);
	ASSERT_EQ(bytes, chain_bytes(chain));

	chain = NULL;
	ASSERT_NE(NULL, gch_alloc_bytes(gc.thread, 3 * MIB));
	for (int i = 0; i < 3000; i++)
		CHECK(gch_alloc_refs(gc.thread, 511));
}

/* Marks both ends of each buffer, to show that none overlaps the next. Returns how many fitted. */
static size_t fill_with_buffers(char **buffers, size_t room, size_t size)
{
	size_t count;

	for (count = 0; count < room; count++) {
		buffers[count] = gch_alloc_bytes(gc.thread, size);
		if (!buffers[count])
			break;
		buffers[count][0] = buffers[count][size - 1] = (char)(count + 1);
	}
	for (size_t i = 0; i < count; i++)
		CHECK(buffers[i][0] == i + 1 && buffers[i][size - 1] == i + 1);
	return count;
}

/* With its length, each is a little more than a half, a whole and two thirds of a region. */
TEST_F(every, large_buffers_lie_across_regions_and_fill_the_heap)
{
	static const size_t buffer_sizes[] = { MIB, 2 * MIB, 4 * MIB / 3 };
	char *buffers[16] = { 0 };

	open_heap("max=16m,verify=0");
	ASSERT_EQ(0, gch_add_roots(gc.heap, buffers, ARRAY_SIZE(buffers)));
	for (size_t i = 0; i < ARRAY_SIZE(buffer_sizes); i++) {
		size_t size = buffer_sizes[i];

		ASSERT_GE(fill_with_buffers(buffers, ARRAY_SIZE(buffers), size) * size, 14 * MIB);
		memset(buffers, 0, sizeof(buffers));
		collect();
		ASSERT_EQ(0, heap_stats().used);
	}
}

static atomic_bool served;

static void *allocate_much(void *unused)
{
	gch_thread *thread = attach();

	CHECK(gch_alloc_bytes(thread, 6 * MIB));
	gch_detach(thread);
	served = true;
	return NULL;
}

HEAP_FIXTURE(concurrent);
CONCURRENT_COLLECTORS(concurrent);

/*
 * Each cycle is asked for while the one before is held, so the collector is never idle. None of them
 * frees enough: only a last resort clears the soft reference, and the waiter has to ask for that.
 */
TEST_F(concurrent, endless_cycles_do_not_starve_a_thread_that_waits_for_memory)
{
	gch_ref *soft = NULL;

	open_heap("min=16m,max=16m,verify=0");
	GCH_ROOTS(gc.thread, &soft);
	void *cache = gch_alloc_bytes(gc.thread, 12 * MIB);

	ASSERT_NE(NULL, cache);
	soft = gch_ref_new(gc.thread, cache, GCH_SOFT);
	hold_at(GCHEAP_PHASE_MARK);
	pthread_t waiter = start_thread(allocate_much, NULL);

	while (!served) {
		CHECK(gch_run_to(gc.thread, GCHEAP_PHASE_MARK_END, GCHEAP_START_CONCURRENT) >= 0);
		request_cycle(GCHEAP_START_CONCURRENT);
		nap(gc.thread);
		CHECK(gch_run_to(gc.thread, GCHEAP_PHASE_MARK, GCHEAP_START_CONCURRENT) >= 0);
	}
	join_thread(waiter);
	ASSERT_TRUE(gch_ref_cleared(gc.heap, soft));
}

TEST(impossible_sizes_give_enomem)
{
	open_heap("max=16m");
	gch_type map = define_map();

	ASSERT_FAILS(gch_alloc_bytes(gc.thread, SIZE_MAX), NULL, ENOMEM);
	ASSERT_FAILS(gch_alloc_bytes(gc.thread, SIZE_MAX - 7), NULL, ENOMEM);
	ASSERT_FAILS(gch_alloc_bytes(gc.thread, 17 * MIB), NULL, ENOMEM);
	ASSERT_FAILS(gch_alloc_refs(gc.thread, SIZE_MAX / 8 + 2), NULL, ENOMEM);
	ASSERT_FAILS(gch_alloc_array(gc.thread, map, SIZE_MAX / 24 + 1), NULL, ENOMEM);
	ASSERT_FAILS(gch_alloc_array(gc.thread, map, 1UL << 32), NULL, ENOMEM);
	ASSERT_NE(NULL, gch_alloc_array(gc.thread, map, 1));
}

TEST(unknown_types_are_refused)
{
	open_heap(QUIET);
	ASSERT_FAILS(gch_alloc(gc.thread, 0), NULL, EINVAL);
	ASSERT_CONTAINS(gch_error(), "type");
	ASSERT_FAILS(gch_alloc(gc.thread, gc.node + 1), NULL, EINVAL);
	ASSERT_FAILS(gch_alloc_array(gc.thread, UINT32_MAX, 1), NULL, EINVAL);
	ASSERT_FAILS(gch_alloc_array(gc.thread, gc.node, 3), NULL, EINVAL);
}

TEST(bad_layouts_are_refused_by_name)
{
	static const size_t zero[] = { 0 }, odd[] = { 4 }, far[] = { 16 },
			    huge[] = { SIZE_MAX - 7 };
	static const struct gch_layout layouts[] = {
		{ .name = "misaligned", .size = 16, .refs = odd, .nrefs = 1 },
		{ .name = "outside", .size = 16, .refs = far, .nrefs = 1 },
		{ .name = "straddling", .size = 20, .refs = far, .nrefs = 1 },
		{ .name = "wrapping", .size = 16, .refs = huge, .nrefs = 1 },
		{ .name = "no_offsets", .size = 16, .nrefs = 1 },
		{ .name = "no_element", .size = 16, .elem_refs = zero, .nelem_refs = 1 },
		{ .name = "outside_element", .elem_size = 16, .elem_refs = far, .nelem_refs = 1 },
		{ .name = "odd_element", .elem_size = 12, .elem_refs = zero, .nelem_refs = 1 },
		{ .name = "odd_start",
		  .size = 4,
		  .elem_size = 8,
		  .elem_refs = zero,
		  .nelem_refs = 1 },
	};

	open_heap(QUIET);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		ASSERT_FAILS(gch_define(gc.heap, &layouts[i]), 0, EINVAL);
		ASSERT_CONTAINS(gch_error(), layouts[i].name);
	}
	ASSERT_FAILS(gch_define(gc.heap, NULL), 0, EINVAL);
}

TEST(unusual_layouts_work)
{
	static const size_t backwards[] = { 99992, 40000, 0 };
	struct node **big = NULL;
	char *empty = NULL, *text = NULL;

	open_heap(QUIET);
	gch_type big_type = gch_define(
		gc.heap, &(struct gch_layout){
				 .name = "big", .size = 100000, .refs = backwards, .nrefs = 3 });
	gch_type empty_type = gch_define(gc.heap, &(struct gch_layout){ .name = "empty" });
	gch_type text_type = gch_define(
		gc.heap, &(struct gch_layout){ .name = "text", .size = 5, .elem_size = 3 });

	ASSERT_TRUE(big_type && empty_type && text_type);
	GCH_ROOTS(gc.thread, &big, &empty, &text);
	big = gch_alloc(gc.thread, big_type);
	empty = gch_alloc(gc.thread, empty_type);
	void *another = gch_alloc(gc.thread, empty_type);

	ASSERT_NE(another, empty);
	text = gch_alloc_array(gc.thread, text_type, 9);
	fill_pattern(text, 5 + 3 * 9, 1);
	for (int i = 0; i < 3; i++) {
		struct node *node = new_node(gc.thread, i);

		big[backwards[i] / 8] = node;
	}
	move_all();
	churn(gc.thread, MIB / 4);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(i, big[backwards[i] / 8]->id);
	ASSERT_EQ(big_type, gch_type_of((char *)big + 99999));
	ASSERT_EQ(empty_type, gch_type_of(empty));
	ASSERT_EQ(9, gch_length(text));
	ASSERT_TRUE(has_pattern(text, 5 + 3 * 9, 1));
}

TEST(a_heap_takes_many_types)
{
	struct node *list = NULL;
	gch_type types[1000];

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	size_t count = scaled(ARRAY_SIZE(types), 100);

	for (size_t i = 0; i < count; i++) {
		types[i] = GCH_DEFINE(gc.heap, struct node, next);
		struct node *node = gch_alloc(gc.thread, types[i]);

		ASSERT_NE(NULL, node);
		node->next = list;
		list = node;
	}
	collect();
	for (struct node *node = list; node; node = node->next) {
		CHECK(count);
		CHECK_EQ(types[--count], gch_type_of(node));
	}
	ASSERT_EQ(0, count);
}

NEEDS(sees_writes, "concurrent.endless_cycles_*");

TEST_HARNESS_MAIN
