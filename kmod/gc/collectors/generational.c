// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * generational: an eden, two survivor spaces and an old generation, all collected in pauses.
 *
 * Of the room that the last major collection left, the old generation may grow into half. The eden
 * has what is free, less room for its survivors, and a survivor space a quarter of that.
 */
#include "collectors.h"

#define MIN_EDEN_BLOCKS 8ULL

static u64 eden_blocks(struct gc_heap *heap)
{
	return max(gc_eden_room(heap), MIN_EDEN_BLOCKS);
}

static bool eden_is_full(struct gc_heap *heap, bool has_holes)
{
	return READ_ONCE(heap->eden->allocated) >= eden_blocks(heap);
}

static bool old_is_full(struct gc_heap *heap)
{
	u64 *after_major = gc_state(heap), old = gc_old_bytes(heap);
	u64 capacity = gc_size(heap).capacity;

	return old > *after_major + (capacity - min(capacity, *after_major)) / 2;
}

static enum gc_outcome size_survivor_space(struct gc_heap *heap)
{
	gc_limit_survivors(heap, eden_blocks(heap) / 4);
	return GC_NEXT;
}

static enum gc_outcome note_old_size(struct gc_heap *heap)
{
	*(u64 *)gc_state(heap) = gc_old_bytes(heap);
	return GC_NEXT;
}

static const struct gc_verb size_spaces = { .begin = size_survivor_space };
static const struct gc_verb size_old = { .begin = note_old_size };

/* clang-format off */
static const struct gc_step minor[] = {
	{ GC_STEP(PAUSE, EVACUATE, "Pause Young (Minor)", &size_spaces) },
	GC_EVACUATION_STEPS,
	{}
};

static const struct gc_step major[] = {
	{ GC_STEP(PAUSE, NONE, "Pause Full (Major)", NULL) },
	GC_FULL_STEPS,
	{ GC_STEP(PART, RESET, "Adjust Generations", &size_old) },
	{}
};
/* clang-format on */

/* The program may be serving requests, so a trim stops it for a major collection only after growth. */
static bool needs_major(struct gc_heap *heap, u32 wanted)
{
	u64 after_major = *(u64 *)gc_state(heap);

	if (wanted & GC_WANT_WHOLE & ~GC_WANT_TRIM)
		return true;
	if (wanted & GC_WANT_YOUNG)
		return false;
	return heap->eden->failed || old_is_full(heap) || gc_full_is_due(heap) ||
	       (wanted & GC_WANT_TRIM && gc_old_bytes(heap) > after_major + after_major / 8);
}

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	bool young = !needs_major(heap, wanted);

	return (struct gc_script){ young ? minor : major,
				   gc_terms_for(heap, wanted, young, GC_STOPPED) };
}

const struct gc_collector gc_generational = {
	.nursery = &gc_eden_nursery,
	.is_due = eden_is_full,
	.choose = choose,
	.state_size = sizeof(u64),
};
