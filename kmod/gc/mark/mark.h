/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 2: finding out what is live.
 */
#ifndef GC_MARK_H
#define GC_MARK_H

#include "../space/space.h"

#define GC_EDGE_BATCH  64U
#define GC_LOCAL_STACK GCHEAP_MAX_MARK_STACK

struct gc_trace {
	u8 id;
	u8 strongest; /* enum gc_scan */
	u32 soft_age; /* if soft references are not followed, those used this recently still are */
	u32 clock;    /* from which that is counted */
	u64 limit;    /* blocks born before it are traced */
	atomic64_t scanned; /* a measure of progress */
	u32 cursor;	    /* the block from which grey objects are taken next */
};

enum gc_mark_state {
	GC_NOT_MARKING,
	GC_SNAPSHOTTING, /* snapshot at the beginning: a page is copied before it is written */
	GC_UPDATING,	 /* incremental update: a page is scanned again after it is written */
	GC_CLEARING,	 /* marking has ended, and weak references to the unmarked remain */
};

struct gc_ephemerons {
	struct mutex lock;
	struct gc_vector entries;
	struct gc_vector buckets;
};

struct gc_finalizers {
	struct mutex lock;
	struct gc_vector objects; /* the queue, then those still reachable */
	size_t queued;
	bool announced; /* the program has been told that the queue is not empty */
	bool used;	/* an object has been registered at some time */
	bool doomed;	/* this cycle has found something to queue */
};

struct gc_marking {
	u8 state;
	bool young;
	bool judged;	 /* the marks say what is live: from the end of marking to the sweep */
	bool lagging;	 /* incremental update has failed to catch up with the program */
	bool outwritten; /* in this cycle, its rounds have stopped getting shorter */
	bool inexact;	 /* this full marking, or the last, may have scanned dead objects */
	u8 inexact_run;	 /* full markings in a row that did */
	u64 run_epoch;	 /* what was granted in it or later is new */
	u64 allocated;	 /* bytes, before that epoch */
	struct gc_trace traces[GC_NR_TRACES] __aligned(64);
	atomic64_t rescanned, overflows;

	struct mutex lock __aligned(64); /* keeps the state from changing under gc_keep() */
	struct gc_ephemerons ephemerons;
	struct gc_finalizers finalizers;
	struct mutex foreign_lock;
	struct gc_vector foreign; /* marked objects that wait for the library to scan them */
};

/* What a thread needs to take part in a trace. */
struct gc_worker {
	struct gc_heap *heap;
	struct list_head link;
	u32 depth;
	u32 nr_edges;
	u64 edges[GC_EDGE_BATCH]; /* offsets that have been read and not yet marked */
	struct gc_object targets[GC_EDGE_BATCH];
	u16 neighbours[GC_BLOCK_CELLS]; /* a stack within one block, where no cell comes twice */
	u64 stack[GC_LOCAL_STACK];
};

enum gc_slice {
	GC_IDLE,
	GC_BUSY,
	GC_PLENTY /* there is enough left to wake others for */
};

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
/** gc_rescan_pages() - the same for pages that were written, which are counted */
void gc_rescan_pages(struct gc_worker *worker, struct gc_trace *trace, struct gc_block *block,
		     u8 pages, const unsigned long *objects);
/** gc_trace_flush() - let others scan what gc_trace_pages() found */
void gc_trace_flush(struct gc_worker *worker, struct gc_trace *trace);

/* grey.c */

/* A grey item is the offset of an object, or with this bit of a page of a large object. */
#define GC_PAGE_ITEM 1U

void gc_add_grey(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block, u64 item);
/** gc_grey_block() - have all of a small-object block's marked objects scanned again */
void gc_grey_block(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block);
/** gc_take_grey() - move some items to @worker's empty stack; true if others may be left */
bool gc_take_grey(struct gc_worker *worker, struct gc_trace *trace);
bool gc_trace_is_done(struct gc_heap *heap, struct gc_trace *trace);

/* marking.c */

static inline struct gc_trace *gc_main_trace(struct gc_heap *heap)
{
	return &heap->marking->traces[GC_MARKING];
}

static inline bool gc_is_marking(const struct gc_heap *heap)
{
	u8 state = READ_ONCE(heap->marking->state);

	return state == GC_SNAPSHOTTING || state == GC_UPDATING;
}

/* gc_granted_since_marking() - rule "new is live": a thread may be filling its free cells. */
static inline bool gc_granted_since_marking(const struct gc_heap *heap,
					    const struct gc_block *block)
{
	return READ_ONCE(block->fresh) &&
	       READ_ONCE(block->granted) >= READ_ONCE(heap->marking->run_epoch);
}

static inline bool gc_is_updating(struct gc_heap *heap)
{
	return READ_ONCE(heap->marking->state) == GC_UPDATING;
}

void gc_marking_init(struct gc_heap *heap, struct gc_marking *marking);
void gc_marking_destroy(struct gc_heap *heap);
/** gc_plan_marking() - whether the next marking is @young, and so keeps the marks that there are */
void gc_plan_marking(struct gc_heap *heap, bool young);
/** gc_begin_marking() - in @state, following references of the kinds up to @strongest; paused */
void gc_begin_marking(struct gc_heap *heap, enum gc_mark_state state, enum gc_scan strongest);
/** gc_spare_soft() - the marking that has just begun follows soft references younger than @age */
void gc_spare_soft(struct gc_heap *heap, u32 age);
/** gc_close_generation() - the marking leaves alone whatever is allocated from now on; paused */
void gc_close_generation(struct gc_heap *heap);
/** gc_note_inexact() - the marking has followed slots without knowing that their objects live */
void gc_note_inexact(struct gc_heap *heap);
void gc_set_outwritten(struct gc_heap *heap, bool outwritten);
void gc_set_lagging(struct gc_heap *heap, bool lagging);
/** gc_finish_marking() - from here on the marks say what is live; paused */
void gc_finish_marking(struct gc_heap *heap);
/** gc_stop_marking() - give a marking up, or after its end stop hiding dead targets */
void gc_stop_marking(struct gc_heap *heap);
/** gc_marks_are_spent() - the sweep has used them */
void gc_marks_are_spent(struct gc_heap *heap);
/** gc_is_live() - whether the marking has reached the byte at @offset, or takes it to be new */
bool gc_is_live(struct gc_heap *heap, u64 offset);
/** gc_keep_alive() - make the marking, if there is one, reach the byte at @offset */
void gc_keep_alive(struct gc_heap *heap, u64 offset);
int gc_keep(struct gc_heap *heap, struct gcheap_word *word);
/** gc_add_foreign() - queue the object at @offset for the library to scan; false if it cannot */
bool gc_add_foreign(struct gc_heap *heap, u64 offset);
/** gc_take_foreign() - up to @most of those, as addresses; returns how many */
size_t gc_take_foreign(struct gc_heap *heap, u64 *addresses, size_t most);

/* gc_has_weak() - whether something that only a full marking clears or queues was ever made. */
static inline bool gc_has_weak(const struct gc_heap *heap)
{
	return READ_ONCE(heap->space->types.has_weak) || READ_ONCE(heap->marking->finalizers.used);
}

/* ephemeron.c */

/** gc_await_key() - keep @value until @key is marked; false if the caller is to mark it now */
bool gc_await_key(struct gc_heap *heap, struct gc_object key, u64 value);
/** gc_take_values() - give @fn the values that waited for the object at @key */
void gc_take_values(struct gc_heap *heap, u64 key, void (*fn)(void *context, u64 value),
		    void *context);
void gc_forget_ephemerons(struct gc_heap *heap);

/* finalizers.c */

int gc_add_finalizer(struct gc_heap *heap, struct gcheap_word *word);
int gc_next_finalized(struct gc_heap *heap, struct gcheap_word *word);
/** gc_announce_finalizable() - tell the program whether anything is queued */
void gc_announce_finalizable(struct gc_heap *heap);
/** gc_visit_finalizers() - visit the queue, and with @all those that are not queued yet */
void gc_visit_finalizers(struct gc_heap *heap, struct gc_visitor *visitor, bool all);

/** gc_doom_finalizable() - find the dead, and shade them; false if there are none */
bool gc_doom_finalizable(struct gc_heap *heap);
/** gc_queue_doomed() - once all that they lead to is marked */
void gc_queue_doomed(struct gc_heap *heap);
int gc_copy_finalizers(struct gc_heap *heap, struct gc_heap *parent);

#endif
