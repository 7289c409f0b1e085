/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 3: what stands between the program and its pages. Faults, write tracking and pins.
 */
#ifndef GC_BARRIER_H
#define GC_BARRIER_H

#include "../mark/mark.h"

#define GC_RECENT_BLOCKS 12U

/* The blocks that write faults have dirtied since they were write-protected for a snapshot. */
struct gc_recent {
	bool capped;
	atomic_t next;
	struct gc_block *blocks[GC_RECENT_BLOCKS];
};

/* How writes to clean pages with slots are seen. */
enum gc_tracker {
	GC_UNTRACKED, /* no page is made clean */
	GC_TRAPPED,   /* they are write-protected, and a write faults */
	GC_GATHERED,  /* they are watched, and the engine is asked */
};

struct gc_barrier {
	u8 tracker;
	u8 means;     /* enum gcheap_tracking, as the cycle found it */
	u32 write_ns; /* that the program pays for a page that is gathered */
	u8 next_view; /* pointer-free blocks are mapped there too */
	bool in_cycle;
	u32 cycles; /* that have begun */
	struct gc_recent recent;
};

/* fault.c */

void gc_barrier_init(struct gc_heap *heap, struct gc_barrier *barrier);
/** gc_set_in_cycle() - a cycle begins, or none is running any more */
void gc_set_in_cycle(struct gc_heap *heap, bool in_cycle);
/** gc_open() - do all that a fault on @pages would do */
void gc_open(struct gc_access *access, struct gc_block *block, u8 pages, bool write);
/** gc_needs_snapshot() - the pages that the marker may still read */
u8 gc_needs_snapshot(const struct gc_heap *heap, const struct gc_block *block);
/** gc_set_greyed() - the marker has had the slots of @pages, which need no snapshot now */
void gc_set_greyed(struct gc_access *access, struct gc_block *block, u8 pages);
/** gc_recent_writes() - the write faults that @region has taken in this cycle or since the last */
u32 gc_recent_writes(const struct gc_heap *heap, const struct gc_region *region);

/* heal.c */

/** gc_heal_pages() - fill and heal, mapping nothing */
void gc_heal_pages(struct gc_access *access, struct gc_block *block, u8 pages);
/** gc_forward_block() - fill a block, and point its slots at the plan's destinations; paused */
void gc_forward_block(struct gc_access *access, struct gc_block *block);
/** gc_aim() - from now on, pointer-free blocks are mapped in @view too */
void gc_aim(struct gc_heap *heap, u8 view);
/** gc_flip_views() - make the view that was aimed at the good one; paused; leaves the roots stale */
void gc_flip_views(struct gc_heap *heap);

/* track.c */

/* Which of a region's unprotected blocks to make clean. */
enum gc_which {
	GC_NEW = 1,
	GC_SURVIVED = 2,
	GC_BEING_FILLED = 4 /* of either kind */
};

/** gc_set_tracker() - the enum gc_tracker for pages that are made clean from now on */
void gc_set_tracker(struct gc_heap *heap, u8 tracker);
/** gc_set_capped() - whether each write fault write-protects an earlier one's block again */
void gc_set_capped(struct gc_heap *heap, bool capped);
/** gc_clean_blocks() - track @blocks afresh; if asked, @remember what was written in survivors */
void gc_clean_blocks(struct gc_access *access, u64 blocks, bool remember);
/** gc_clean_region() - the same, and pass what was written on to the marking */
void gc_clean_region(struct gc_heap *heap, struct gc_region *region, u32 which);
/** gc_cap_dirty() - a fault has dirtied @block, so protect another again; may change regions */
void gc_cap_dirty(struct gc_access *access, struct gc_block *block);
/** gc_unprotected_blocks() - how many there are, counted to just past @limit */
u32 gc_unprotected_blocks(struct gc_heap *heap, u32 limit);
/** gc_exposed_pages() - the dirty pages of blocks that have survived, counted to just past @limit */
u32 gc_exposed_pages(struct gc_heap *heap, u32 limit);

/* gather.c */

/** gc_tracking_means() - the enum gcheap_tracking that the engine offers this heap now */
u8 gc_tracking_means(struct gc_heap *heap, u32 *write_ns);
/** gc_learn_means() - a cycle is about to be chosen */
void gc_learn_means(struct gc_heap *heap);
/** gc_gather() - make the written pages of those of @blocks that are watched dirty */
void gc_gather(struct gc_access *access, u64 blocks);
/** gc_gather_region() - the same for all of them, holding no lock */
void gc_gather_region(struct gc_heap *heap, struct gc_region *region);
/** gc_watch() - gather @blocks, and watch them all from this instant */
void gc_watch(struct gc_access *access, u64 blocks);

static inline bool gc_can_gather(const struct gc_heap *heap)
{
	return heap->barrier->means == GCHEAP_DIRTY_BITS ||
	       heap->barrier->means == GCHEAP_ASYNC_PROTECTION;
}

static inline bool gc_traps_writes(const struct gc_heap *heap)
{
	return READ_ONCE(heap->barrier->tracker) == GC_TRAPPED;
}

/* pin.c */

int gc_pin(struct gc_heap *heap, struct gcheap_word *word);
int gc_unpin(struct gc_heap *heap, struct gcheap_word *word);
/** gc_visit_pins() - visit a region's pinned objects, which stay where they are */
void gc_visit_pins(struct gc_region *region, struct gc_visitor *visitor);

/* check.c */

/** gc_verify_pages() - break the heap unless every page's state is one that the rules allow */
void gc_verify_pages(struct gc_heap *heap, bool paused);

#endif
