/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 6: a nursery of blocks of its own, the pauses that empty it, and their remembered sets.
 */
#ifndef GC_EDEN_H
#define GC_EDEN_H

#include "../pace/pace.h"
#include "../phases/phases.h"

struct gc_eden {
	struct mutex lock;	/* for remembered sets */
	struct list_head young; /* under the space's lock */
	struct list_head collected;
	u64 allocated;	      /* blocks, since the last pause */
	u64 survivor_limit;   /* blocks */
	u64 survivors;	      /* blocks */
	u64 copied;	      /* bytes, by the last pause */
	u64 copied_young;     /* bytes of those */
	u64 collected_young;  /* blocks, by the last pause */
	u64 rescanned;	      /* pages, by the last pause */
	atomic64_t old_pages; /* with slots, when remembered sets were last rebuilt */
	atomic64_t evacuations, evacuation_failures, promoted;
	u8 to_space;
	bool forgot; /* a remembered set has lost an entry */
	bool failed; /* the last pause had to leave objects where they were, for want of memory */
};

/* What is kept in a region's notes. */
struct gc_region_notes {
	struct gc_vector remembered_set; /* pages that may point into it */
	bool tracked;			 /* references to its old blocks are remembered too */
	bool collected;			 /* has blocks in this evacuation's set */
};

static inline struct gc_region_notes *gc_notes(struct gc_region *region)
{
	return (struct gc_region_notes *)region->notes;
}

/* gc_is_outside_evacuation() - whether it is old, has slots, and is not in the collection set. */
static inline bool gc_is_outside_evacuation(const struct gc_block *block)
{
	/* Pairs with the release in gc_init_block(). */
	return smp_load_acquire(&block->birth[GC_MARKING]) != GC_NEVER && READ_ONCE(block->scan) &&
	       !READ_ONCE(block->young) && READ_ONCE(block->birth[GC_EVACUATION]) == GC_NEVER;
}

/* nursery.c */

extern const struct gc_nursery gc_eden_nursery;

/** gc_eden_room() - the most blocks that the eden can have, and leave room for its survivors */
u64 gc_eden_room(struct gc_heap *heap);
/** gc_old_bytes() - the size of the blocks that are neither free nor young */
u64 gc_old_bytes(struct gc_heap *heap);
/** gc_limit_survivors() - the next evacuation promotes what does not fit in @blocks */
void gc_limit_survivors(struct gc_heap *heap, u64 blocks);
/** gc_make_old() - where it stands */
void gc_make_old(struct gc_block *block);

extern const struct gc_verb gc_tenure_all;     /* paused */
extern const struct gc_verb gc_root_survivors; /* paused; for the marking that is about to start */
extern const struct gc_verb
	gc_spare_new; /* paused; the marking takes all later blocks to be live */
extern const struct gc_verb gc_scan_survivors;

/* evacuate.c; the verbs are paused */

/** gc_collect_region() - add a tracked region's old blocks to the evacuation that is about to start */
void gc_collect_region(struct gc_heap *heap, struct gc_region *region);
/** gc_movable_bytes() - what evacuating @region would copy; sets the *@blocks that it would free */
u64 gc_movable_bytes(struct gc_region *region, u32 *blocks);
/** gc_tidy_region() - free what an evacuation has emptied, and write-protect what is old */
void gc_tidy_region(struct gc_worker *worker, struct gc_region *region);

extern const struct gc_verb gc_evacuate_roots, gc_trace_survivors, gc_copy_survivors;
extern const struct gc_verb gc_end_evacuation, gc_protect_old;

/* remembered.c */

/** gc_track_region() - whether references to @region's old blocks are remembered from now on */
void gc_track_region(struct gc_region *region, bool tracked);
void gc_forget_remembered(struct gc_heap *heap, struct gc_region *region);
/** gc_update_pages() - forward the slots of @pages, and remember where they point if they are old */
void gc_update_pages(struct gc_heap *heap, struct gc_block *block, u8 pages);

extern const struct gc_verb gc_update_remembered, gc_scan_remembered; /* paused */
extern const struct gc_verb gc_rebuild_remembered;

#endif
