/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 1: memory. Regions, blocks and cells, their types, their pages' states, and moving them.
 */
#ifndef GC_SPACE_H
#define GC_SPACE_H

#include "colour.h"

/* types.c */

int gc_types_init(struct gc_heap *heap);
int gc_types_copy(struct gc_heap *heap, struct gc_heap *parent);
void gc_types_destroy(struct gc_heap *heap);
int gc_define(struct gc_heap *heap, struct gcheap_layout *layout);
/** gc_type() - the type with this number, or NULL */
struct gc_type *gc_type(const struct gc_heap *heap, u32 id);
/** gc_class() - a type's class for cells of @size, large above a block, or an ERR_PTR() */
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

/* regions.c */

int gc_space_init(struct gc_heap *heap, struct gc_space *space);
void gc_space_destroy(struct gc_heap *heap);

/** gc_set_limit() - let the program have no more than @bytes, which is at most the configured max */
void gc_set_limit(struct gc_heap *heap, u64 bytes);

static inline u64 gc_reserve(const struct gc_heap *heap)
{
	return READ_ONCE(heap->space->reserve);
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
/** gc_unclaim_orphans() - after fork(): free what other threads had claimed and not yet put to use */
void gc_unclaim_orphans(struct gc_heap *heap);
/** gc_set_vacating() - whether blocks are claimed from @region only when no other has any */
void gc_set_vacating(struct gc_heap *heap, struct gc_region *region, bool vacating);
/** gc_release_idle() - give back the regions that have been empty since @before_ns, down to @keep */
void gc_release_idle(struct gc_heap *heap, u32 keep, u64 before_ns);
/** gc_forget_ceiling() - the system may have more memory by now */
void gc_forget_ceiling(struct gc_heap *heap);
/** gc_set_starved() - whether a thread is waiting for memory, and wants to hear of any */
void gc_set_starved(struct gc_heap *heap, bool starved);
/** gc_free_blocks() - how many more could be claimed */
u64 gc_free_blocks(const struct gc_heap *heap);

struct gc_tallies {
	u64 of[GC_NR_TALLIES];
};

/** gc_totals() - the sums of the regions' tallies */
struct gc_tallies gc_totals(struct gc_heap *heap);

static inline u64 gc_used_bytes(const struct gc_heap *heap)
{
	return atomic64_read(&heap->space->used);
}

static inline u64 gc_allocated(const struct gc_heap *heap)
{
	return atomic64_read(&heap->space->allocated);
}

/* gc_ticks() - @bytes on the clock of soft references, where the limit is 256 to 511. */
static inline u32 gc_ticks(const struct gc_heap *heap, u64 bytes)
{
	return bytes >> (__fls(heap->config.max) - 8);
}

static inline u32 gc_clock(const struct gc_heap *heap)
{
	return gc_ticks(heap, gc_allocated(heap));
}

/* pages.c */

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

void gc_set_colours(struct gc_heap *heap, u32 epoch, u8 view, u8 from);
/** gc_map_writable() - map without a barrier, for pages that are dirty or hold no slots */
void gc_map_writable(struct gc_access *access, struct gc_block *block, u8 pages);
/** gc_is_usable() - whether a running thread can have a pointer into it */
bool gc_is_usable(const struct gc_access *access, const struct gc_block *block);
void gc_set_dirty(struct gc_access *access, struct gc_block *block, u8 pages);
void gc_set_clean(struct gc_access *access, struct gc_block *block);
/** gc_set_watched() - whether @blocks of the region that is held are watched from now on */
void gc_set_watched(struct gc_access *access, u64 blocks, bool watched);
/** gc_update_exposed() - keep the region that is held in GC_SET_EXPOSED only if it belongs there */
void gc_update_exposed(struct gc_access *access);

/* blocks.c */

/** gc_init_block() - put a claimed block to use; @head and @length place it in a large object */
void gc_init_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
		   u32 head, u32 length);
/** gc_describe_block() - write its entry in the program's table; no lock may be held */
int gc_describe_block(struct gc_heap *heap, u32 number, const struct gc_class *class, u32 head,
		      u32 length);
/** gc_set_live() - change how many of its cells count as used */
void gc_set_live(struct gc_heap *heap, struct gc_block *block, u32 live);
/** gc_retire_block() - empty an unlisted block, for gc_give_back() */
void gc_retire_block(struct gc_access *access, struct gc_block *block);
/** gc_give_back() - free the retired @blocks of the region that is held */
void gc_give_back(struct gc_access *access, u64 blocks);
/** gc_free_tails() - free what follows the retired head numbered @head; holds no region */
void gc_free_tails(struct gc_access *access, u32 head, u32 length);
/** gc_end_quarantine() - free what has served its time, or @all of it */
void gc_end_quarantine(struct gc_heap *heap, bool all);

#define GC_QUARANTINE_CYCLES 16

/** gc_age_quarantine() - a cycle has ended */
void gc_age_quarantine(struct gc_heap *heap);
/** gc_add_pin() - count a pin on a cell; -ENOMEM, or -E2BIG at the limit */
int gc_add_pin(struct gc_heap *heap, struct gc_object object);
void gc_remove_pin(struct gc_heap *heap, struct gc_object object);
/** gc_drop_pins() - forget a block's pins, and take it out of the raw view */
void gc_drop_pins(struct gc_access *access, struct gc_block *block);

/** gc_set_survived() - note that a block holds a marked object; takes no lock */
void gc_set_survived(struct gc_heap *heap, struct gc_block *block);

/* cells.c */

/* Which of a block's free cells a sweep offers for allocation. */
enum gc_holes {
	GC_NO_HOLES,
	GC_USEFUL_HOLES,
	GC_ALL_HOLES
};

/** gc_withdraw_grants() - rule "retired runs"; paused */
void gc_withdraw_grants(struct gc_heap *heap);
/** gc_next_generation() - withdraw all grants, and give later blocks a later birth; paused */
void gc_next_generation(struct gc_heap *heap);
/** gc_take_block() - a block with holes or a free one, and in @grant the cells that are taken */
struct gc_block *gc_take_block(struct gc_heap *heap, struct gc_class *class, u8 role,
			       bool shun_holes, struct gcheap_grant *grant, bool *is_free);
/** gc_note_grant() - count all of a block's cells as allocated; under the space's lock */
void gc_note_grant(struct gc_heap *heap, struct gc_block *block);
/** gc_unlist() - take a block off its class's holes, or a nursery's list; under the space's lock */
void gc_unlist(struct gc_heap *heap, struct gc_block *block);
void gc_begin_sweep(struct gc_heap *heap);
/**
 * gc_sweep_block() - turn a block's marks into its record of used cells; under the space's lock
 * @heap: the heap
 * @block: one that the marking traced
 * @granted: a thread may have been filling its free cells since
 * @holes: enum gc_holes
 *
 * Return: whether anything is left in it.
 */
bool gc_sweep_block(struct gc_heap *heap, struct gc_block *block, bool granted, u8 holes);

/* gc_is_being_filled() - whether it is of a thread's latest grant; a guess, for speed only. */
static inline bool gc_is_being_filled(const struct gc_heap *heap, const struct gc_block *block)
{
	return block->state == GC_SMALL && READ_ONCE(block->fresh) &&
	       READ_ONCE(block->granted) == READ_ONCE(heap->space->run_epoch) &&
	       block->grant == READ_ONCE(block->class->grants[block->grantee]);
}

/* plan.c */

/** gc_plan_begin() - make room for @sources, or as many as there is memory for */
void gc_plan_begin(struct gc_heap *heap, size_t sources, u32 epoch, bool evacuates);
/** gc_plan_take_effect() - vacate the sources now, with no flip; paused */
void gc_plan_take_effect(struct gc_heap *heap);
/** gc_plan_new_group() - later sources share no destination with earlier ones */
void gc_plan_new_group(struct gc_heap *heap);
/** gc_plan_add() - find a place for @source's marked objects; false if it stays where it is */
bool gc_plan_add(struct gc_heap *heap, struct gc_block *source, u8 role, u8 age);
/** gc_plan_take_survivors() - move the destinations that are still young to @list */
void gc_plan_take_survivors(struct gc_heap *heap, struct list_head *list);
/** gc_plan_end() - forget the forwarding, which nobody can be reading */
void gc_plan_end(struct gc_heap *heap);
/** gc_fill() - copy a destination's objects into it; under its region's lock */
void gc_fill(struct gc_heap *heap, struct gc_block *block);
/** gc_free_sources_of() - free the sources in @region, once every destination is filled */
void gc_free_sources_of(struct gc_heap *heap, struct gc_region *region);

/* gc_has_plan() - whether a plan is waiting to take effect. */
static inline bool gc_has_plan(struct gc_heap *heap)
{
	return heap->space->plan.count && heap->space->plan.epoch == gc_colours(heap).epoch + 1;
}

/* gc_has_sources() - whether there is a plan, in effect or not. */
static inline bool gc_has_sources(struct gc_heap *heap)
{
	return heap->space->plan.count;
}

/* gc_has_forwarding() - whether some pages still point to where objects were. */
static inline bool gc_has_forwarding(struct gc_heap *heap)
{
	return gc_colours(heap).from != GC_NO_VIEW;
}

/* snapshots.c */

/** gc_limit_snapshots() - they are to leave @floor blocks free */
void gc_limit_snapshots(struct gc_heap *heap, u64 floor);
bool gc_can_afford_snapshots(struct gc_heap *heap);
/** gc_take_snapshot() - copy a page for the marker to read; false if there is no memory */
bool gc_take_snapshot(struct gc_access *access, struct gc_block *block, u32 page);
/** gc_forget_snapshots() - make the marker read a region's own pages again */
void gc_forget_snapshots(struct gc_region *region);
/** gc_free_snapshot_store() - once every region has forgotten its own */
void gc_free_snapshot_store(struct gc_heap *heap);

/* copy.c */

/** gc_space_copy() - the types and objects of a frozen @parent, at the same addresses */
int gc_space_copy(struct gc_heap *heap, struct gc_heap *parent);

#endif
