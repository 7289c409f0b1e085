/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The mechanisms that hand out, map and move memory.
 */
#ifndef GC_MEMORY_H
#define GC_MEMORY_H

#include "colour.h"

/* types.c */

int gc_types_init(struct gc_heap *heap);
int gc_types_copy(struct gc_heap *heap, struct gc_heap *parent);
void gc_types_destroy(struct gc_heap *heap);
int gc_define(struct gc_heap *heap, struct gcheap_layout *layout);
/** gc_type() - the type with this number, or NULL */
struct gc_type *gc_type(const struct gc_heap *heap, u32 id);
/** gc_class() - a type's class for slots of @size, large above a block, or an ERR_PTR() */
struct gc_class *gc_class(struct gc_heap *heap, u32 type, u64 size);

#define GC_PAGE_BITMAP_WORDS (GC_PAGE_WORDS / 64)
/** gc_page_slots() - a bit for each reference word of a page; may be built in @buffer */
const unsigned long *gc_page_slots(const struct gc_block *block, u32 page, unsigned long *buffer);

/**
 * typedef gc_page_fn - given the reference words of some of a page's objects
 * @context: the caller's
 * @block: with @page, which page
 * @page: see @block
 * @slots: a bit per word
 */
typedef void (*gc_page_fn)(void *context, struct gc_block *block, u32 page,
			   const unsigned long *slots);
/** gc_visit_pages() - call @fn for each of @pages, with only the slots of @objects */
void gc_visit_pages(struct gc_block *block, u8 pages, const unsigned long *objects, gc_page_fn fn,
		    void *context);

/* space.c */

int gc_space_init(struct gc_heap *heap);
void gc_space_destroy(struct gc_heap *heap);

/** gc_set_limit() - let the program have no more than @bytes, which is at most the configured max */
void gc_set_limit(struct gc_heap *heap, u64 bytes);

static inline u64 gc_reserve(const struct gc_heap *heap)
{
	return READ_ONCE(heap->space.reserve);
}

static inline u8 gc_pool(u8 role, const struct gc_class *class)
{
	return 2 * role + (class->type->scan != GC_SCAN_NONE);
}

/** gc_claim() - a free block, or NULL; under the space's lock. Only the collector may @dig in. */
struct gc_block *gc_claim(struct gc_heap *heap, u8 pool, bool dig);
/** gc_claim_run() - the first of @length free blocks in a row, or NULL; holds no lock */
struct gc_block *gc_claim_run(struct gc_heap *heap, u8 pool, u32 length);
/** gc_commit_spare() - commit one more region and leave it empty; NULL if it cannot */
struct gc_region *gc_commit_spare(struct gc_heap *heap);
/** gc_add_regions() - make the records of the first @count regions, committing none */
int gc_add_regions(struct gc_heap *heap, u32 count);
/** gc_claim_at() - take the blocks of @mask in region @index, for a heap that is being built */
struct gc_region *gc_claim_at(struct gc_heap *heap, u32 index, u8 pool, u64 mask);
/** gc_unclaim() - make blocks that hold nothing free again; under the space's lock */
void gc_unclaim(struct gc_heap *heap, struct gc_region *region, u64 blocks);
/** gc_set_vacating() - whether blocks are claimed from @region only when no other has any */
void gc_set_vacating(struct gc_heap *heap, struct gc_region *region, bool vacating);
/** gc_release_idle() - give back the regions that have been empty since @before_ns */
void gc_release_idle(struct gc_heap *heap, u64 before_ns);
/** gc_free_blocks() - how many more could be claimed */
u64 gc_free_blocks(const struct gc_heap *heap);

/* access.c */

enum gc_change {
	GC_MAP_READ,
	GC_MAP_WRITE,
	GC_PROTECT,
	GC_UNPROTECT,
	GC_UNMAP
};

/**
 * struct gc_access - a hold on one region's lock, which gathers changes to its page tables
 * @heap: the heap
 * @mapper: NULL if nothing will be mapped or protected
 * @region: the one that is locked, or NULL
 * @colours: rule "stamped work": read once the lock is held
 * @extent: gathered and not yet changed
 * @change: enum gc_change, for @extent
 */
struct gc_access {
	struct gc_heap *heap;
	struct gc_mapper *mapper;
	struct gc_region *region;
	struct gc_colours colours;
	struct gc_extent extent;
	u8 change;
};

/** gc_enter() - hold @region's lock, leaving any other */
void gc_enter(struct gc_access *access, struct gc_region *region);
/** gc_leave() - make the gathered changes and unlock */
void gc_leave(struct gc_access *access);
void gc_change(struct gc_access *access, enum gc_change change, u8 view,
	       const struct gc_block *block, u8 pages);
void gc_flush(struct gc_access *access);

/** gc_with_blocks() - call @fn for each block of @region, locked for @batch blocks at a time */
void gc_with_blocks(struct gc_heap *heap, struct gc_region *region, u32 batch,
		    void (*fn)(struct gc_access *access, struct gc_block *block));

/* barrier.c */

/** gc_heal_pages() - fill and heal, mapping nothing */
void gc_heal_pages(struct gc_access *access, struct gc_block *block, u8 pages);
/** gc_open() - do all that a fault on @pages would do */
void gc_open(struct gc_access *access, struct gc_block *block, u8 pages, bool write);
/** gc_map_writable() - map without a barrier, for a block that holds no slots */
void gc_map_writable(struct gc_access *access, struct gc_block *block, u8 pages);
/** gc_is_usable() - whether a running thread can have a pointer into it */
bool gc_is_usable(const struct gc_access *access, const struct gc_block *block);
/** gc_needs_snapshot() - the pages that the marker may still read */
u8 gc_needs_snapshot(const struct gc_heap *heap, const struct gc_block *block);
void gc_set_dirty(struct gc_access *access, struct gc_block *block, u8 pages);

/* views.c */

/** gc_withdraw_grants() - rule "retired runs"; paused */
void gc_withdraw_grants(struct gc_heap *heap);

/* watch.c */

void gc_set_clean(struct gc_access *access, struct gc_block *block);
/** gc_protect() - make a block read-only and clean; returns the pages that were dirty */
u8 gc_protect(struct gc_access *access, struct gc_block *block);
/** gc_cap_dirty() - a fault has dirtied @block, so watch another again; may change regions */
void gc_cap_dirty(struct gc_access *access, struct gc_block *block);
/** gc_exposed_pages() - the dirty pages of blocks that have survived, counted to just past @limit */
u32 gc_exposed_pages(struct gc_heap *heap, u32 limit);

/* blocks.c */

/** gc_init_block() - put a claimed block to use; @head and @length place it in a large object */
void gc_init_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
		   u32 head, u32 length);
/** gc_describe_block() - write its entry in the program's table; no lock may be held */
int gc_describe_block(struct gc_heap *heap, u32 number, const struct gc_class *class, u32 head,
		      u32 length);
/** gc_set_live() - change how many of its slots count as used */
void gc_set_live(struct gc_heap *heap, struct gc_block *block, u32 live);
/** gc_unlist() - take it off whichever list it is on; under the space's lock */
void gc_unlist(struct gc_heap *heap, struct gc_block *block);
/** gc_retire_block() - empty an unlisted block, for gc_give_back() */
void gc_retire_block(struct gc_access *access, struct gc_block *block);
/** gc_give_back() - free the retired @blocks of the region that is held */
void gc_give_back(struct gc_access *access, u64 blocks);
/** gc_free_tails() - free what follows the retired head numbered @head; holds no region */
void gc_free_tails(struct gc_access *access, u32 head, u32 length);
/** gc_end_quarantine() - free what has served its time, or @all of it */
void gc_end_quarantine(struct gc_heap *heap, bool all);

#define GC_QUARANTINE_CYCLES 16

/** gc_set_survived() - note that a block holds a marked object; takes no lock */
void gc_set_survived(struct gc_heap *heap, struct gc_block *block);

/* alloc.c */

/* gc_is_being_filled() - whether it is of a thread's latest grant; a guess, for speed only. */
static inline bool gc_is_being_filled(const struct gc_heap *heap, const struct gc_block *block)
{
	return block->state == GC_SMALL && READ_ONCE(block->fresh) &&
	       READ_ONCE(block->granted) == READ_ONCE(heap->run_epoch) &&
	       block->grant == READ_ONCE(block->class->grants[block->grantee]);
}

/** gc_grow_ahead() - commit and map a region that the program will soon want; false if none */
bool gc_grow_ahead(struct gc_heap *heap);
int gc_refill(struct gc_heap *heap, struct gcheap_refill *refill);

/* plan.c */

/** gc_plan_begin() - make room for @sources, or as many as there is memory for */
void gc_plan_begin(struct gc_heap *heap, size_t sources, u32 epoch);
/** gc_plan_new_group() - later sources share no destination with earlier ones */
void gc_plan_new_group(struct gc_heap *heap);
/** gc_plan_add() - find a place for @source's marked objects; false if it stays where it is */
bool gc_plan_add(struct gc_heap *heap, struct gc_block *source, u8 role, u8 age);
/** gc_plan_end() - forget the forwarding, which nobody can be reading */
void gc_plan_end(struct gc_heap *heap);
/** gc_fill() - copy a destination's objects into it; under its region's lock */
void gc_fill(struct gc_heap *heap, struct gc_block *block);
/** gc_free_sources_of() - free the sources in @region, once every destination is filled */
void gc_free_sources_of(struct gc_heap *heap, struct gc_region *region);

/* pin.c */

int gc_pin(struct gc_heap *heap, struct gcheap_word *word);
int gc_unpin(struct gc_heap *heap, struct gcheap_word *word);
/** gc_drop_pins() - forget a block's pins, and take it out of the raw view */
void gc_drop_pins(struct gc_access *access, struct gc_block *block);

#endif
