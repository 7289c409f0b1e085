/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The mechanisms that find out what is live.
 */
#ifndef GC_TRACING_H
#define GC_TRACING_H

#include "memory.h"

/**
 * struct gc_visitor - something to do to each root
 * @visit: given a reference, returns what is to be stored in its place
 * @colours: as they were when the visit began
 * @trace: for the visitors that mark
 */
struct gc_visitor {
	u64 (*visit)(struct gc_visitor *visitor, u64 address);
	struct gc_colours colours;
	struct gc_trace *trace;
};

/* trace.c */

/** gc_trace_begin() - trace the blocks born before @limit, following kinds up to @strongest */
void gc_trace_begin(struct gc_trace *trace, u64 limit, enum gc_scan strongest);
/** gc_shade() - mark the allocated object that holds the byte at @offset, for a later scan */
void gc_shade(struct gc_heap *heap, struct gc_trace *trace, u64 offset);
/** gc_shade_words() - the same for each of @count words that is a reference */
void gc_shade_words(struct gc_heap *heap, struct gc_trace *trace, const u64 *words, u32 count);
/** gc_marking_visitor() - a visitor that heals each root, and shades it unless @trace is NULL */
struct gc_visitor gc_marking_visitor(struct gc_heap *heap, struct gc_trace *trace);
/** gc_trace_slice() - scan for some microseconds */
enum gc_slice gc_trace_slice(struct gc_worker *worker, struct gc_trace *trace);
/** gc_trace_pages() - shade what @objects, or the marked ones if NULL, point to from @pages */
void gc_trace_pages(struct gc_worker *worker, struct gc_trace *trace, struct gc_block *block,
		    u8 pages, const unsigned long *objects);
/** gc_trace_flush() - let others scan what gc_trace_pages() found */
void gc_trace_flush(struct gc_worker *worker, struct gc_trace *trace);

/* grey.c */

/* A grey item is the offset of an object, or with this bit of a page of a large object. */
#define GC_PAGE_ITEM 1U

void gc_add_grey(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block, u64 item);
/** gc_regrey_block() - have all of a small-object block's marked objects scanned again */
void gc_regrey_block(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block);
/** gc_take_grey() - move some items to @worker's empty stack; true if others may be left */
bool gc_take_grey(struct gc_worker *worker, struct gc_trace *trace);
bool gc_trace_is_done(struct gc_heap *heap, struct gc_trace *trace);

/* mark.c */

static inline struct gc_trace *gc_marking(struct gc_heap *heap)
{
	return &heap->traces[GC_MARKING];
}

static inline bool gc_is_marking(const struct gc_heap *heap)
{
	u8 state = READ_ONCE(heap->marking.state);

	return state == GC_SNAPSHOTTING || state == GC_REGREYING;
}

/* gc_granted_since_marking() - rule "new is live": a thread may be filling its free slots. */
static inline bool gc_granted_since_marking(const struct gc_heap *heap,
					    const struct gc_block *block)
{
	return READ_ONCE(block->fresh) &&
	       READ_ONCE(block->granted) >= READ_ONCE(heap->marking.run_epoch);
}

/** gc_is_live() - whether the marking has reached the byte at @offset, or takes it to be new */
bool gc_is_live(struct gc_heap *heap, u64 offset);
/** gc_keep_alive() - make the marking, if there is one, reach the byte at @offset */
void gc_keep_alive(struct gc_heap *heap, u64 offset);
void gc_set_mark_state(struct gc_heap *heap, enum gc_mark_state state);
enum gc_slice gc_mark_slice(struct gc_worker *worker);
enum gc_slice gc_mark_until_deadline(struct gc_worker *worker);
/** gc_rescan_dirty() - scan again the marked objects on a region's dirty pages; paused */
void gc_rescan_dirty(struct gc_worker *worker, struct gc_region *region);
/** gc_finish_marking() - from here on the marks say what is live; paused */
void gc_finish_marking(struct gc_heap *heap);

/* ephemeron.c */

/** gc_await_key() - keep @value until @key is marked; false if the caller is to mark it now */
bool gc_await_key(struct gc_heap *heap, struct gc_object key, u64 value);
/** gc_take_values() - give @fn the values that waited for the object at @key */
void gc_take_values(struct gc_heap *heap, u64 key, void (*fn)(void *context, u64 value),
		    void *context);
void gc_forget_ephemerons(struct gc_heap *heap);

/* references.c */

int gc_keep(struct gc_heap *heap, struct gcheap_word *word);

/* finalize.c */

#define GC_DOOMED 1ULL /* an entry is an object's start, so its low bit is free */

int gc_add_finalizer(struct gc_heap *heap, struct gcheap_word *word);
int gc_next_finalized(struct gc_heap *heap, struct gcheap_word *word);
/** gc_announce_finalizable() - tell the program whether anything is queued; under the lock */
void gc_announce_finalizable(struct gc_heap *heap);
/** gc_visit_finalizers() - visit the queue, and with @all those that are not queued yet */
void gc_visit_finalizers(struct gc_heap *heap, struct gc_visitor *visitor, bool all);

/* roots.c */

int gc_add_roots(struct gc_heap *heap, struct gcheap_roots *roots);
int gc_remove_roots(struct gc_heap *heap, struct gcheap_word *word);
/** gc_visit_slots() - visit @count words of user memory; -EFAULT if they cannot be reached */
int gc_visit_slots(struct gc_visitor *visitor, u64 address, u64 count, u64 stride);
/** gc_fix_roots() - heal and mark the global roots and every thread's; paused */
void gc_fix_roots(struct gc_heap *heap);
/** gc_visit_all_roots() - every thread's, the global ones, finalizers and pins; paused */
void gc_visit_all_roots(struct gc_heap *heap, struct gc_visitor *visitor);
/** gc_visit_pins() - visit a region's pinned objects, which stay where they are */
void gc_visit_pins(struct gc_region *region, struct gc_visitor *visitor);

/* client.c */

int gc_client_trace(struct gc_heap *heap, struct gcheap_trace *trace);
/** gc_hand_to_client() - queue the object at @offset for GCHEAP_TRACE_DRAIN; false if it cannot */
bool gc_hand_to_client(struct gc_heap *heap, u64 offset);

/* verify.c */

/** gc_verify_pages() - break the heap unless every page's state is one that the rules allow */
void gc_verify_pages(struct gc_heap *heap);

/* remembered.c */

/** gc_recall() - empty @region's remembered set into its pages' `remembered` bits */
void gc_recall(struct gc_heap *heap, struct gc_region *region);
void gc_forget_remembered(struct gc_heap *heap, struct gc_region *region);
/** gc_update_pages() - forward the slots of @pages, and remember where they point if they are old */
void gc_update_pages(struct gc_heap *heap, struct gc_block *block, u8 pages);

/* evacuate.c */

/* gc_is_outside_evacuation() - whether it is old, has slots, and is not in the collection set. */
static inline bool gc_is_outside_evacuation(const struct gc_block *block)
{
	/* Pairs with the release in gc_init_block(). */
	return smp_load_acquire(&block->birth[GC_MARKING]) != GC_NEVER && READ_ONCE(block->scan) &&
	       !READ_ONCE(block->young) && READ_ONCE(block->birth[GC_EVACUATION]) == GC_NEVER;
}

/** gc_eden_room() - the most blocks that the eden can have, and leave room for its survivors */
u64 gc_eden_room(struct gc_heap *heap);
/** gc_old_bytes() - the size of the blocks that are neither free nor young */
u64 gc_old_bytes(struct gc_heap *heap);
/** gc_collect_region() - add a candidate's old blocks to the evacuation that is about to start */
void gc_collect_region(struct gc_heap *heap, struct gc_region *region);
/** gc_movable_bytes() - what evacuating @region would copy; sets the *@blocks that it would free */
u64 gc_movable_bytes(struct gc_region *region, u32 *blocks);

#endif
