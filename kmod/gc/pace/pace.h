/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 5: when a cycle starts and how large the heap is. Nothing here is needed for correctness.
 */
#ifndef GC_PACE_H
#define GC_PACE_H

#include "../run/run.h"
#include "decide.h"

/**
 * struct gc_nursery - where objects are until a collection has seen them
 * @reuses_holes: among old objects, and not in blocks of their own
 * @init: optional; @parent is the heap that this is a copy of, or NULL
 * @destroy: optional; also after @init has failed
 * @role: the enum gcheap_role of a new object of @blocks blocks, or of a block of small ones
 * @admit: optional; a free block has been granted; under its region's lock and the space's
 * @throttle: before each grant, start a cycle if it is @due, and hold the thread back if need be
 * @is_behind: whether grants should be small, because the program is outrunning the collector
 * @unjudged: bytes in use that the marking which has just been swept did not judge
 * @read_stats: optional
 */
struct gc_nursery {
	bool reuses_holes;
	int (*init)(struct gc_heap *heap, struct gc_heap *parent);
	void (*destroy)(struct gc_heap *heap);
	u8 (*role)(u32 blocks);
	void (*admit)(struct gc_heap *heap, struct gc_block *block);
	int (*throttle)(struct gc_heap *heap, u32 thread, bool due, bool *waited);
	bool (*is_behind)(struct gc_heap *heap);
	u64 (*unjudged)(struct gc_heap *heap);
	void (*read_stats)(struct gc_heap *heap, struct gcheap_stats *stats);
};

#define GC_FIRST_TRIM_NS (2 * NSEC_PER_SEC)

/* The counts that measurements are differences of. */
struct gc_reading {
	u64 ns, allocated, used, stalled_ns;
	u64 faults, gathered, protected_pages, snapshots;
};

struct gc_pacer {
	const struct gc_nursery *nursery;

	/* Written under the lock, and read without it. */
	struct mutex lock;
	struct gc_settings settings;
	struct gc_size size;
	struct gc_triggers triggers;

	/* The driver's. */
	struct gc_decisions decisions;
	struct gc_reading started, marked, swept, ended;
	u64 allocated_at_full;

	/* For the cycle that is running. */
	u64 runway; /* room at its start */
	u64 started_ns, expected_work, expected_ns;
	u64 full_ns; /* of the last full marking */
	bool outrun;
	bool futile; /* by the last decisions */

	atomic64_t external;
	s64 external_at_full;
	u64 external_ticket; /* of the last cycle that outside memory asked for */
	u64 overdue_ticket;  /* of one that had not ended when it asked again */
	bool growing;	     /* a worker has been asked to commit ahead of the program */
	u64 tick_ns;
	/* Under the lock. */
	u64 trim_ns; /* when time asks for the next cycle */
	u64 full_cycle_ns;
	u32 trims;	      /* since the live size last changed */
	u64 allocated_before; /* before the last cycle withdrew the grants */
};

/* size.c */

void gc_pace_init(struct gc_heap *heap, struct gc_pacer *pacer, const struct gc_nursery *nursery);
/** gc_pace_copy() - take over a parent's settings */
void gc_pace_copy(struct gc_heap *heap, struct gc_heap *parent);
/** gc_pace_run() - size a heap that is about to run */
void gc_pace_run(struct gc_heap *heap);
struct gc_usage gc_usage(const struct gc_heap *heap);
struct gc_size gc_size(const struct gc_heap *heap);
/** gc_set_size() - under the pacer's lock */
void gc_set_size(struct gc_heap *heap, struct gc_size size);
/** gc_set_triggers() - make a cycle due when about @headroom bytes of room are left; likewise */
void gc_set_triggers(struct gc_heap *heap, u64 headroom);
/** gc_room() - bytes that can be allocated before the heap reaches its capacity */
u64 gc_room(struct gc_heap *heap);
/** gc_runway() - bytes that can be allocated before a running cycle has to have ended */
u64 gc_runway(struct gc_heap *heap);
/** gc_is_nearly_full() - whether the last full marking left the program next to no room */
bool gc_is_nearly_full(struct gc_heap *heap);
/** gc_soft_age() - in ticks, how long unused soft references are kept; 0 while memory is plentiful */
u32 gc_soft_age(struct gc_heap *heap);
/** gc_is_due() - whether a concurrent cycle has to start now to end before the room does */
bool gc_is_due(struct gc_heap *heap, bool has_holes);
int gc_resize(struct gc_heap *heap, struct gcheap_sizing *sizing);
int gc_account(struct gc_heap *heap, struct gcheap_word *word);
/** gc_paced_safepoint() - gc_safepoint(), which also waits if outside memory has outrun the cycles */
int gc_paced_safepoint(struct gc_heap *heap, u32 thread);

/* measure.c */

void gc_pace_start(struct gc_heap *heap, bool young);
void gc_pace_end(struct gc_heap *heap);
/** gc_is_futile() - whether many cycles in a row have won the program next to no room */
bool gc_is_futile(struct gc_heap *heap);
/** gc_forgive_futility() - the program has been told, so the count starts again */
void gc_forgive_futility(struct gc_heap *heap);
/** gc_snapshot_floor() - the free blocks that a cycle starting now should leave to the program */
u64 gc_snapshot_floor(struct gc_heap *heap);
/** gc_full_is_due() - whether young collections have put off a full one for long enough */
bool gc_full_is_due(struct gc_heap *heap);
/** gc_outwrites_rounds() - whether a full marking's rounds of incremental update would be in vain */
bool gc_outwrites_rounds(struct gc_heap *heap);
/** gc_young_will_do() - whether a sticky young cycle is the best way to meet @wanted */
bool gc_young_will_do(struct gc_heap *heap, u32 wanted);

extern const struct gc_verb gc_time_marking;	     /* before the sweep */
extern const struct gc_verb gc_repace;		     /* after it */
extern const struct gc_verb gc_unless_young_follows; /* omits the next verb if one may */

/* sticky.c */

/* New objects lie among the old ones, and what is marked is old. */
extern const struct gc_nursery gc_sticky_nursery;

/* idle.c */

/** gc_note_growth() - have a worker commit ahead, if the heap is growing */
void gc_note_growth(struct gc_heap *heap);
/** gc_grow_ahead() - commit and map a region that the program will soon want; false if none */
bool gc_grow_ahead(struct gc_heap *heap);
/** gc_note_full_cycle() - one has found @live bytes; under the pacer's lock */
void gc_note_full_cycle(struct gc_heap *heap, const struct gc_measurements *cycle, u64 live);
/** gc_pace_tick() - about once a second: collect and shrink a heap that may be too large */
void gc_pace_tick(struct gc_heap *heap);

#endif
