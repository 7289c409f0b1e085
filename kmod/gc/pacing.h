/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The mechanisms that decide how large the heap is, and which cycle starts when.
 */
#ifndef GC_PACING_H
#define GC_PACING_H

#include "control.h"

#define GC_MIB (1ULL << 20)

static inline u64 gc_allocated(struct gc_heap *heap)
{
	return atomic64_read(&heap->counters.allocated);
}

/* capacity.c */

void gc_set_capacity(struct gc_heap *heap, u64 live, u64 unjudged);
/** gc_set_triggers() - make a cycle due when about @headroom bytes of room are left */
void gc_set_triggers(struct gc_heap *heap, u64 headroom);
/** gc_beyond_live() - the part of the capacity that is for new objects */
u64 gc_beyond_live(struct gc_heap *heap);
/** gc_runway() - bytes that can be allocated before a running cycle has to have ended */
u64 gc_runway(struct gc_heap *heap);
/** gc_room() - bytes that can be allocated before the heap reaches its capacity */
u64 gc_room(struct gc_heap *heap);
/** gc_is_due() - whether a concurrent cycle has to start now to end before the room does */
bool gc_is_due(struct gc_heap *heap, bool has_holes);
/** gc_wants_spare() - whether the heap is growing, and has few empty regions at hand */
bool gc_wants_spare(struct gc_heap *heap);
/** gc_pace_tick() - about once a second: collect and shrink a heap that has fallen idle */
void gc_pace_tick(struct gc_heap *heap);
int gc_resize(struct gc_heap *heap, struct gcheap_sizing *sizing);
int gc_account(struct gc_heap *heap, struct gcheap_word *word);

/* young.c */

/** gc_judge_young() - after a sweep that left @used bytes, decide whether young cycles pay */
void gc_judge_young(struct gc_heap *heap, u64 used);
/** gc_full_is_due() - whether young collections have put off a full one for long enough */
bool gc_full_is_due(struct gc_heap *heap);
/** gc_young_will_do() - whether a sticky young cycle is the best way to meet @wanted */
bool gc_young_will_do(struct gc_heap *heap, u32 wanted);
/** gc_young_may_follow() - whether to go on watching writes after this cycle */
bool gc_young_may_follow(struct gc_heap *heap);
/** gc_writes_are_scattered() - whether this cycle has taken more than a few write faults */
bool gc_writes_are_scattered(struct gc_heap *heap);
/** gc_expects_scattered_writes() - whether the same is likely, by this cycle and the last */
bool gc_expects_scattered_writes(struct gc_heap *heap);

/* pace.c */

void gc_pace_init(struct gc_heap *heap);
/** gc_can_afford_snapshots() - whether one more would leave the program enough to allocate from */
bool gc_can_afford_snapshots(struct gc_heap *heap);
/** gc_is_behind() - whether the program is outrunning the marker */
bool gc_is_behind(struct gc_heap *heap);
/** gc_help_ns() - for how long a thread that is ahead has to help, or wait, before a grant */
u64 gc_help_ns(struct gc_heap *heap);
/** gc_pace_marked() - learn from the marking that has just ended */
void gc_pace_marked(struct gc_heap *heap);
void gc_pace_start(struct gc_heap *heap);
/** gc_pace_swept() - size the heap for what the sweep has left */
void gc_pace_swept(struct gc_heap *heap);
void gc_pace_end(struct gc_heap *heap);

#endif
