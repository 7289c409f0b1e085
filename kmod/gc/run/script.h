/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The language that collectors are written in. A cycle is a table of steps, and a step is a list of
 * verbs. No verb waits for the program, so any worker or waiting thread can carry a cycle on from
 * where another left it, and all of them stay free to be stopped, frozen or killed.
 */
/* checkpatch-ignore: COMPLEX_MACRO (lists of verbs) */
#ifndef GC_SCRIPT_H
#define GC_SCRIPT_H

#include "../barrier/barrier.h"

enum gc_outcome {
	GC_NEXT,
	GC_SKIP,      /* from begin: the verb has nothing to do */
	GC_OMIT,      /* pass over the verb after this one */
	GC_WAIT,      /* from begin: ask again when something has changed */
	GC_AGAIN,     /* run this verb once more */
	GC_BACK,      /* go back to the verb before this one */
	GC_RETRY,     /* give up this step, run its `retry`, and come back */
	GC_FALL_BACK, /* start the table again, marking from a snapshot */
};

/**
 * struct gc_verb - a mechanism; each part is optional
 * @begin: run by one thread
 * @region: then called for every region, by many threads
 * @slice: then called by many threads, for some microseconds of work, until all find none
 * @end: run by one thread
 * @set: if not 0, @region is called only for those in this enum gc_region_set
 */
struct gc_verb {
	enum gc_outcome (*begin)(struct gc_heap *heap);
	void (*region)(struct gc_worker *worker, struct gc_region *region);
	enum gc_slice (*slice)(struct gc_worker *worker);
	enum gc_outcome (*end)(struct gc_heap *heap);
	u8 set;
};

enum gc_step_kind {
	GC_CONCURRENT,
	GC_YIELDING, /* concurrent, and the collector's interrupt may run in the middle of it */
	GC_PAUSE,
	GC_PART, /* goes on with the pause before it */
};

/**
 * struct gc_step - a phase
 * @name: for the log
 * @kind: enum gc_step_kind
 * @phase: enum gcheap_phase
 * @verbs: ends in NULL
 * @when: whether it is run, or NULL for always
 * @retry: what is run before this step is tried again
 */
struct gc_step {
	const char *name;
	u8 kind;
	u8 phase;
	const struct gc_verb *const *verbs;
	bool (*when)(struct gc_heap *heap);
	const struct gc_step *retry;
};

/* The start of a step's initializer. */
#define GC_STEP(step_kind, step_phase, step_name, ...)                                 \
	.name = step_name, .kind = GC_##step_kind, .phase = GCHEAP_PHASE_##step_phase, \
	.verbs = ((const struct gc_verb *const[]){ __VA_ARGS__, NULL })

/* How a marking keeps up with the program's writes. */
enum gc_tracking {
	GC_SNAPSHOT,
	GC_INCREMENTAL_UPDATE,
	GC_STOPPED, /* it need not: the pause that starts it lasts until it ends */
};

/* What a cycle may move. */
enum gc_compaction {
	GC_COMPACT_WASTE,  /* sparse blocks, if their holes are going unused */
	GC_COMPACT_HALF,   /* sparse blocks and regions, if that wins half of the heap */
	GC_COMPACT_SPARSE, /* the same, if it wins a tenth */
	GC_COMPACT_TIGHT,  /* whatever wins a block */
	GC_COMPACT_ALL,
};

#define GC_NO_LIMIT U32_MAX

/**
 * struct gc_terms - all that is decided about a cycle before it starts
 * @young: only objects that no collection has seen can die in it
 * @paused: it is one pause, whatever its steps say
 * @flips: marking starts with a flip
 * @roots_last: incremental update leaves the roots to its last pause
 * @tracking: enum gc_tracking
 * @tracker: enum gc_tracker, for incremental update
 * @strongest: enum gc_scan: references of the kinds up to this one keep their targets
 * @soft_age: and so do soft ones that were used within this many ticks of the clock
 * @holes: enum gc_holes
 * @compaction: enum gc_compaction
 * @ends_quarantine: memory that stress keeps back is freed
 * @copy_ahead_after: workers take the snapshots if there have been this many write faults lately
 * @fall_back_after: incremental update gives up if its last pause would need more pages' worth of work
 *	than this, or after many faults
 * @snapshot_floor: free blocks that snapshots leave alone
 */
struct gc_terms {
	bool young;
	bool paused;
	bool flips;
	bool roots_last;
	u8 tracking;
	u8 tracker;
	u8 strongest;
	u8 holes;
	u8 compaction;
	bool ends_quarantine;
	u32 soft_age;
	u32 copy_ahead_after;
	u32 fall_back_after;
	u64 snapshot_floor;
};

/* A collector's answer to a request. The steps end in one with no name. */
struct gc_script {
	const struct gc_step *steps;
	struct gc_terms terms;
};

/* Why a cycle is wanted, and how: GCHEAP_START's flags, and those that only the collector sets. */
#define GC_WANT_YOUNG	    GCHEAP_START_YOUNG
#define GC_WANT_MOVE_ALL    GCHEAP_START_MOVE_ALL
#define GC_WANT_CONCURRENT  GCHEAP_START_CONCURRENT /* a full marking, as cheaply as may be */
#define GC_WANT_DUE	    GCHEAP_START_DUE	    /* whatever the collector thinks best */
#define GC_WANT_FULL	    0x100U /* a full marking, and compaction if that pays */
#define GC_WANT_LAST_RESORT 0x200U /* paused, clearing soft references and compacting all it can */
#define GC_WANT_TRIM \
	0x400U /* nothing has asked for a full marking lately, and memory may be dead */
#define GC_WANT_ALL_AGES 0x800U /* with GC_WANT_CONCURRENT: new objects are to be judged too */
#define GC_WANT_THOROUGH (GC_WANT_MOVE_ALL | GC_WANT_FULL | GC_WANT_LAST_RESORT)
#define GC_WANT_WHOLE \
	(GC_WANT_THOROUGH | GC_WANT_CONCURRENT | GC_WANT_TRIM) /* no young cycle will do */

/**
 * struct gc_director - how the driver reaches the floors above it
 * @choose: the cycle that meets @wanted
 * @interrupt: a young collection to run in the middle of a GC_YIELDING step
 * @ended: called after a cycle that @choose gave
 */
struct gc_director {
	struct gc_script (*choose)(struct gc_heap *heap, u32 wanted);
	struct gc_script (*interrupt)(struct gc_heap *heap, u32 wanted);
	void (*ended)(struct gc_heap *heap);
};

#endif
