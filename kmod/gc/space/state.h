/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The space's state, and the ways to find a region or a block in it.
 */
#ifndef GC_SPACE_STATE_H
#define GC_SPACE_STATE_H

#include "block.h"

#define GC_NO_VIEW    GCHEAP_NR_VIEWS
#define GC_TYPE_CHUNK 256U
#define GC_NR_POOLS   (2 * GCHEAP_ROLE_HUMONGOUS) /* by role, with slots or without */

struct gc_types {
	struct mutex lock; /* for adding types and classes, which are read without it */
	u32 count;
	bool has_weak; /* a reference object or an ephemeron may exist */
	struct gc_type **chunks[GCHEAP_MAX_TYPES / GC_TYPE_CHUNK];
};

/* Sets of regions. The first GC_NR_POOLS hold each pool's regions that have free blocks. */
enum gc_region_set {
	GC_SET_PARTIAL = GC_NR_POOLS, /* has free blocks and used ones, whatever its pool */
	GC_SET_EMPTY,
	GC_SET_VACANT, /* not committed */
	/* The rest are changed atomically, without the space's lock. */
	GC_SET_UNPROTECTED,
	GC_SET_EXPOSED, /* may have a block that is unprotected and has survived */
	GC_SET_GREY,
	GC_NR_SETS = GC_SET_GREY + GC_NR_TRACES
};

/* Where the marked objects of one source block go. */
struct gc_forward {
	unsigned long live[GCHEAP_BITMAP_WORDS];
	u16 rank[GCHEAP_BITMAP_WORDS]; /* destination cell of each word's first object */
	u64 to[2]; /* offsets of blocks; slots past the first one's end go on in the second */
	u32 reciprocal;
	u16 size;
	u16 count;
	struct gc_block *source;
	struct gc_forward *next; /* of the same class */
};

struct gc_plan {
	struct gc_forward *forwards;
	size_t count;
	size_t capacity;
	u64 stamp;
	u32 epoch;	/* from this flip on, sources are vacated and destinations may be filled */
	bool evacuates; /* its sources have not been swept, and their marks are not sticky */
	size_t destinations;
	struct list_head survivors; /* the destinations that are still young */
};

/* What a sweep found. */
struct gc_swept {
	u64 young_bytes;     /* that it judged for the first time */
	u64 young_survivors; /* bytes of them */
	u64 unused_holes;    /* bytes that were offered for a whole cycle and not taken */
};

struct gc_space {
	struct gc_region **regions; /* one for each below nr_regions */
	unsigned long *sets;
	u32 span_regions;
	u32 max_regions;
	u32 nr_regions;
	u64 colouring; /* see struct gc_colours */
	u64 run_epoch; /* counts the withdrawals of all grants */
	u64 birth;     /* of new blocks: counts the markings */
	u64 age;       /* counts the cycles, for the quarantine */

	struct mutex lock __aligned(64);
	u32 committed;
	u32 peak_committed;
	u32 busy;     /* regions that are not wholly free */
	u64 claimed;  /* blocks */
	u64 reserve;  /* blocks that the program cannot have */
	u64 holes;    /* bytes on the classes' lists */
	u64 ceiling;  /* as much as could be committed, when that was less than max */
	bool starved; /* a thread has had to wait for memory in this cycle */
	struct list_head quarantine;
	struct list_head snapshots;
	u32 spare_pages;    /* in the newest block of snapshots */
	u64 snapshot_floor; /* free blocks that snapshots leave alone */
	struct gc_swept swept;
	atomic64_t used, allocated, moved;
	atomic_t pins;

	struct gc_plan plan;
	struct gc_types types;
};

static inline u32 gc_nr_regions(const struct gc_heap *heap)
{
	/* Pairs with the release in add_region(). */
	return smp_load_acquire(&heap->space->nr_regions);
}

#define gc_for_each_region(region, heap)                                            \
	for (u32 region##_at = 0; region##_at < gc_nr_regions(heap) &&              \
				  ((region) = (heap)->space->regions[region##_at]); \
	     region##_at++, cond_resched())

/* gc_region_numbered() - for an @index that the program chose, and that was checked. */
static inline struct gc_region *gc_region_numbered(const struct gc_heap *heap, u64 index)
{
	return heap->space->regions[array_index_nospec(index, (u64)heap->space->span_regions)];
}

/* gc_region_at() - the region of an offset that is known to have one. */
static inline struct gc_region *gc_region_at(const struct gc_heap *heap, u64 offset)
{
	return heap->space->regions[offset >> GCHEAP_REGION_SHIFT];
}

static inline struct gc_block *gc_block_in(struct gc_region **regions, u64 offset)
{
	/* Pairs with the release in add_region(). */
	struct gc_region *region = smp_load_acquire(&regions[offset >> GCHEAP_REGION_SHIFT]);

	return region ? &region->blocks[(offset >> GCHEAP_BLOCK_SHIFT) % GC_REGION_BLOCKS] : NULL;
}

/* gc_block_at() - the block of an offset within the span, or NULL if it was never committed. */
static inline struct gc_block *gc_block_at(const struct gc_heap *heap, u64 offset)
{
	return gc_block_in(heap->space->regions, offset);
}

/* gc_block() - the block with a number that is known to exist. */
static inline struct gc_block *gc_block(const struct gc_heap *heap, u32 number)
{
	return &heap->space->regions[number / GC_REGION_BLOCKS]->blocks[number % GC_REGION_BLOCKS];
}

static inline u64 *gc_numbered_page(const struct gc_heap *heap, u32 number)
{
	return gc_page_memory(gc_block(heap, number / GC_BLOCK_PAGES), number % GC_BLOCK_PAGES);
}

static inline unsigned long *gc_set(const struct gc_heap *heap, u32 set)
{
	return heap->space->sets + (size_t)set * BITS_TO_LONGS(heap->space->span_regions);
}

/* gc_next_in_set() - the first region from @index on in a set that others are changing, or U32_MAX. */
static inline u32 gc_next_in_set(const struct gc_heap *heap, u32 set, u32 index)
{
	for (u32 count = gc_nr_regions(heap); index < count; index = (index | 63) + 1) {
		unsigned long word = READ_ONCE(gc_set(heap, set)[index / 64]) >> index % 64;

		if (word)
			return index + __ffs(word);
	}
	return U32_MAX;
}

#define gc_for_each_in_set(index, heap, set)                             \
	for ((index) = gc_next_in_set(heap, set, 0); (index) != U32_MAX; \
	     (index) = gc_next_in_set(heap, set, (index) + 1))

#endif
