/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the collector knows of types, blocks and regions. None of it is in user memory, and none of
 * these structures is freed before its heap, so a racing reader may see old values but never a
 * dangling pointer.
 *
 * A *cell* is an object's place in a block, and a *slot* is a word that holds a reference.
 */
#ifndef GC_BLOCK_H
#define GC_BLOCK_H

#include <linux/bitmap.h>
#include <linux/bitops.h>
#include <linux/list.h>

#include "../base/base.h"

#define GC_PAGE_SHIFT	      12
#define GC_PAGE_SIZE	      (1U << GC_PAGE_SHIFT)
#define GC_PAGE_WORDS	      (GC_PAGE_SIZE / 8)
#define GC_BLOCK_PAGES	      8U
#define GC_BLOCK_WORDS	      (GC_BLOCK_PAGES * GC_PAGE_WORDS)
#define GC_BLOCK_CELLS	      (GCHEAP_BITMAP_WORDS * 64)
#define GC_BLOCK_BITMAP_WORDS (3 * GCHEAP_BITMAP_WORDS)
#define GC_BLOCK_MASK	      (GCHEAP_BLOCK_SIZE - 1)
#define GC_REGION_BLOCKS      64U
#define GC_REGION_PAGES	      (GC_REGION_BLOCKS * GC_BLOCK_PAGES)
#define GC_ALL_PAGES	      0xffU
#define GC_ALL_BLOCKS	      (~0ULL)
#define GC_REGION_NOTES	      4U
#define GC_GRANTEES	      16U
#define GC_NOWHERE	      (~0ULL) /* as an offset: no object */
#define GC_NEVER	      (~0ULL) /* as a birth: not traced */

/* Sets @bit to each set bit of the word @mask in turn. */
#define gc_for_each_bit(bit, mask)                                                     \
	for (u64 bit##_left = (mask); bit##_left && ((bit) = __ffs(bit##_left), true); \
	     bit##_left &= bit##_left - 1)

#define gc_for_each_block(block, region) \
	for ((block) = (region)->blocks; (block) < (region)->blocks + GC_REGION_BLOCKS; (block)++)

/* How the marker treats an object. A trace follows the slots of every kind up to its `strongest`. */
enum gc_scan {
	GC_SCAN_NONE,
	GC_SCAN_PLAIN,
	GC_SCAN_SOFT,
	GC_SCAN_WEAK,
	GC_SCAN_PHANTOM,
	GC_SCAN_EPHEMERON,
	GC_SCAN_FOREIGN, /* handed to the library, which scans it */
};

/**
 * struct gc_type - a checked copy of a layout
 * @name: ends in NUL
 * @id: its number
 * @scan: enum gc_scan
 * @all_words: every word is a slot, and may hold anything
 * @size: of the fixed part
 * @elem_size: 0 unless it is an array type
 * @refs: rising word offsets of the fixed part's slots
 * @elem_refs: the same for an element
 * @classes: made on first use; by size class for an array type, and last the one for large objects
 */
struct gc_type {
	char name[GCHEAP_NAME_SIZE];
	u32 id;
	u8 scan;
	bool all_words;
	u64 size;
	u64 elem_size;
	struct gc_vector refs;
	struct gc_vector elem_refs;
	struct gc_class *classes[];
};

/**
 * struct gc_class - a type in cells of one size
 * @pattern: the reference words among an object's first 64
 * @type: the type
 * @size: of a cell, or 0 for large objects
 * @holes: blocks with free cells, under the space's lock
 * @granted: bytes, since the last sweep
 * @demand: during a sweep, how many more bytes of left-over holes it can be expected to use
 * @swept: the marking whose sweep last met it
 * @grants: counts the refills of the threads whose numbers hash to each
 * @plan: the planner's notes, valid while @plan.stamp is its own
 * @slots: the reference words of a whole block
 */
struct gc_class {
	u64 pattern;
	const struct gc_type *type;
	u32 size;
	struct list_head holes;
	u64 granted;
	u64 demand;
	u64 swept;
	u16 grants[GC_GRANTEES];
	struct {
		u64 stamp;
		u32 objects;
		bool gains;
		struct gc_block *destination;
		struct gc_block *promoted; /* the last destination in the old generation */
		struct gc_forward *last;
	} plan;
	DECLARE_BITMAP(slots, GC_BLOCK_WORDS);
};

enum gc_block_state {
	GC_FREE,
	GC_SMALL,
	GC_HEAD,
	GC_TAIL
};

/* Marking and an evacuation pause can be under way together, each with a trace of its own. */
enum gc_trace_id {
	GC_MARKING,
	GC_EVACUATION,
	GC_NR_TRACES
};

/*
 * A block. Its state and page masks change under its region's lock. The marker takes no lock: a
 * birth below its trace's limit, loaded with acquire, tells it that the rest is set and will stay. What
 * it reads is in the first cache line.
 */
struct gc_block {
	u64 birth[GC_NR_TRACES];
	unsigned long *marks; /* followed by the grey bitmap and the used one */
	u64 *memory;
	struct gc_class *class;
	u32 reciprocal; /* of the cell size; 0 for a large object, which is cell 0 of its head */
	u32 number;
	u16 size;
	u16 count; /* of cells */
	u8 state;
	u8 scan;
	u8 copied;     /* a bit for each page whose snapshot the marker is to read */
	bool survived; /* something in it has been marked, or it is part of a large object */
	bool scanned; /* all its pages are greyed, so marking an object in it is all there is to do */
	bool awaited; /* an ephemeron waits for a key in it */
	bool fresh;   /* granted since its last sweep, so any cell may be allocated */
	u32 head;     /* of its large object, or itself */

	/* A bit per page. writable is within mapped, which is within healed. */
	u8 healed;
	u8 mapped;
	u8 writable;
	u8 dirty; /* has to be taken for written since it was last write-protected or watched */
	u8 remembered; /* waits to be scanned for references to younger objects */
	u8 greyed;     /* its slots were marked, for want of a snapshot */

	u8 role;
	u8 age;
	bool young;   /* may hold objects that no collection has seen */
	bool root;    /* a survivor, whose slots are roots of this marking */
	bool moving;  /* a source of the present plan */
	bool offered; /* among its class's holes */
	bool raw;     /* mapped in the raw view */
	u8 grantee;   /* with `grant`, which of its class's `grants` gave it out */
	u16 grant;
	u16 live; /* cells that count as used */

	u32 length; /* of its large object in blocks, or 1 */
	u32 pins;
	u32 *pin_counts;
	u64 granted;  /* run epoch of its last grant */
	u64 reusable; /* under stress, the cycle from which its free memory may be used again */
	struct list_head
		link; /* in its class's holes, or among the young, snapshots or quarantine */
	struct gc_forward
		*forward;	 /* outlives the block's freeing, until no stale pointer is left */
	struct gc_forward *feed; /* the first source of a destination that is not yet filled */
} __aligned(64);

/* An object, as its first block and its cell there. The block is NULL for none. */
struct gc_object {
	struct gc_block *block;
	u32 cell;
};

/* What the fault path counts, by region so that it touches nothing shared. */
enum gc_tally {
	GC_FAULTS,
	GC_HEAL_FAULTS,
	GC_WRITE_FAULTS,
	GC_FAULT_NS,
	GC_SNAPSHOTS,
	GC_PAGES_HEALED,
	GC_PAGES_GREYED,
	GC_PAGES_PROTECTED,
	GC_PAGES_GATHERED,
	GC_NR_TALLIES
};

struct gc_region {
	struct gc_block blocks[GC_REGION_BLOCKS];

	struct mutex
		lock; /* rule "locked work": fill, heal, snapshot, map and free happen under it */
	u32 index;
	u32 epoch;   /* the flip that the page masks describe */
	u64 dirty;   /* blocks with a dirty page */
	u64 watched; /* blocks whose clean pages may have been written, as plat_gather() will say */
	unsigned long survived;		  /* the blocks' flags again, changed atomically */
	unsigned long grey[GC_NR_TRACES]; /* blocks with grey objects, changed atomically */
	u64 premapped;			  /* blocks mapped in the next view */
	u64 tally[GC_NR_TALLIES];
	u32 written;	  /* the last cycle in or after which it took a write fault */
	u32 writes;	  /* the faults since that began */
	bool snapshotted; /* some page has been copied or greyed in this marking */

	/* Under the space's lock. */
	struct gc_frames *frames;
	u64 free;
	u64 pristine; /* blocks that are still zero */
	u64 empty_since;
	u8 pool;
	bool vacating;

	u64 notes[GC_REGION_NOTES];  /* the nursery's own */
	unsigned long *visited;	     /* the verifier's marks */
	u32 copies[GC_REGION_PAGES]; /* the numbers of the pages' snapshots */
	unsigned long bitmaps[GC_REGION_BLOCKS][GC_BLOCK_BITMAP_WORDS] __aligned(64);
};

static inline struct gc_region *gc_region_of(struct gc_block *block)
{
	return container_of(block - block->number % GC_REGION_BLOCKS, struct gc_region, blocks[0]);
}

static inline u64 gc_block_bit(const struct gc_block *block)
{
	return BIT_ULL(block->number % GC_REGION_BLOCKS);
}

/* gc_unprotected() - the blocks with slots that the program can write without a fault. */
static inline u64 gc_unprotected(const struct gc_region *region)
{
	return READ_ONCE(region->dirty) | READ_ONCE(region->watched);
}

static inline u64 gc_block_offset(const struct gc_block *block)
{
	return (u64)block->number << GCHEAP_BLOCK_SHIFT;
}

/* gc_used() - the cells that its last sweep found in use; free space is kept apart from marks. */
static inline unsigned long *gc_used(const struct gc_block *block)
{
	return block->marks + 2 * GCHEAP_BITMAP_WORDS;
}

static inline unsigned long *gc_grey(const struct gc_block *block)
{
	return block->marks + GCHEAP_BITMAP_WORDS;
}

/* gc_is_traced() - whether it was born before @limit, for the trace @id. */
static inline bool gc_is_traced(const struct gc_block *block, u8 id, u64 limit)
{
	/* Pairs with the release in gc_init_block(). */
	return smp_load_acquire(&block->birth[id]) < limit;
}

/* gc_cell_of() - the cell that a byte of the block lies in; `count` for the slack at its end. */
static inline u32 gc_cell_of(const struct gc_block *block, u64 offset)
{
	return (offset & GC_BLOCK_MASK) * READ_ONCE(block->reciprocal) >> 32;
}

/* gc_cell_offset() - stays within the block, even if that has been put to another use meanwhile. */
static inline u64 gc_cell_offset(const struct gc_block *block, u32 cell)
{
	return gc_block_offset(block) + (cell * READ_ONCE(block->size) & GC_BLOCK_MASK);
}

static inline bool gc_is_allocated(const struct gc_block *block, u32 cell)
{
	return READ_ONCE(block->fresh) || test_bit(cell, gc_used(block));
}

/* gc_has_objects() - whether objects start in it. */
static inline bool gc_has_objects(const struct gc_block *block)
{
	/* Pairs with the release in gc_init_block(). */
	u8 state = smp_load_acquire(&block->state);

	return state == GC_SMALL || state == GC_HEAD;
}

static inline bool gc_has_slots(const struct gc_block *block)
{
	return READ_ONCE(block->state) != GC_FREE && READ_ONCE(block->scan) != GC_SCAN_NONE;
}

static inline u64 gc_object_size(const struct gc_block *block)
{
	return READ_ONCE(block->size) ?: (u64)READ_ONCE(block->length) << GCHEAP_BLOCK_SHIFT;
}

static inline u64 gc_live_bytes(const struct gc_block *block)
{
	return READ_ONCE(block->live) * gc_object_size(block);
}

static inline u32 *gc_copy_number(struct gc_block *block, u32 page)
{
	return &gc_region_of(block)
			->copies[block->number % GC_REGION_BLOCKS * GC_BLOCK_PAGES + page];
}

static inline u64 *gc_page_memory(const struct gc_block *block, u32 page)
{
	return block->memory + (size_t)page * GC_PAGE_WORDS;
}

static inline void gc_tally(struct gc_region *region, enum gc_tally what, u64 amount)
{
	WRITE_ONCE(region->tally[what], region->tally[what] + amount);
}

#endif
