// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * How large the heap may grow, and the room that is left within that.
 *
 * The capacity follows the live data, and bounds the bytes in use. Holes are no use to other size
 * classes, so a second bound on whole blocks tells a collector that can compact when to look.
 */
#include "memory.h"
#include "pacing.h"

#define DEFAULT_MIN	    (32 * GC_MIB)
#define DEFAULT_GROWTH	    150U
#define MAX_GROWTH	    10000U
#define MIN_EXTERNAL	    (32 * GC_MIB)
#define IDLE_TICKS	    2U
#define MAX_IDLE_TICKS	    256U
#define RELEASE_AFTER_NS    (3 * NSEC_PER_SEC)
#define MIN_GROWING_REGIONS 8U
#define MAX_SPARE_REGIONS   8ULL

static u64 claimed_bytes(struct gc_heap *heap)
{
	return READ_ONCE(heap->space.claimed) << GCHEAP_BLOCK_SHIFT;
}

/* The most that the program can have. */
static u64 hard_limit(struct gc_heap *heap)
{
	u64 ceiling = READ_ONCE(heap->pacer.ceiling);

	return min_not_zero(heap->config.max - (gc_reserve(heap) << GCHEAP_BLOCK_SHIFT),
			    ceiling - ceiling / 16);
}

static u64 used_bytes(struct gc_heap *heap)
{
	return atomic64_read(&heap->counters.used);
}

/*
 * The @unjudged bytes do not count, or what one cycle overshot by would be the next one's capacity.
 * Nor do blocks where there are holes, or a few survivors in each would grow it for ever.
 */
void gc_set_capacity(struct gc_heap *heap, u64 live, u64 unjudged)
{
	u64 growth = READ_ONCE(heap->pacer.growth) ?: DEFAULT_GROWTH, claimed = claimed_bytes(heap);
	u64 blocks = claimed - min(claimed, unjudged);
	u64 wanted = max3(live + live / 100 * growth,
			  (heap->collector->has_eden ? blocks : live) * 9 / 8,
			  READ_ONCE(heap->pacer.min) ?: DEFAULT_MIN);

	WRITE_ONCE(heap->pacer.live, live);
	WRITE_ONCE(heap->pacer.capacity, min(wanted, hard_limit(heap)));
	WRITE_ONCE(heap->pacer.in_blocks,
		   heap->collector->moves ? max(wanted, blocks * 9 / 8) : heap->config.max);
}

/* In whole blocks, if the heap may grow by @excess beyond its bounds. */
static u64 free_bytes(struct gc_heap *heap, u64 excess)
{
	u64 limit = min(READ_ONCE(heap->pacer.in_blocks) + excess, hard_limit(heap));

	return limit - min(limit, claimed_bytes(heap));
}

static u64 room(struct gc_heap *heap, u64 excess, u64 holes)
{
	u64 limit = READ_ONCE(heap->pacer.capacity) + excess;

	return min(limit - min(limit, used_bytes(heap)), free_bytes(heap, excess) + holes);
}

u64 gc_room(struct gc_heap *heap)
{
	return room(heap, 0, READ_ONCE(heap->space.holes));
}

u64 gc_beyond_live(struct gc_heap *heap)
{
	u64 capacity = READ_ONCE(heap->pacer.capacity);

	return capacity - min(capacity, READ_ONCE(heap->pacer.live));
}

/* While a cycle runs, growing a little past the capacity is better than holding the program up. */
u64 gc_runway(struct gc_heap *heap)
{
	u64 capacity = READ_ONCE(heap->pacer.capacity);
	u64 excess = capacity / (gc_has_flag(heap, GCHEAP_CONSERVATIVE) ? 8 : 2);

	/* Holes count for less, since they serve only their own size class. */
	return room(heap, excess, READ_ONCE(heap->space.holes) / 2);
}

/* However little room is left, a cycle has to find some garbage to be worth starting. */
void gc_set_triggers(struct gc_heap *heap, u64 headroom)
{
	WRITE_ONCE(heap->pacer.due_at_free, min(headroom, free_bytes(heap, 0) * 3 / 4));
	WRITE_ONCE(heap->pacer.due_at_room, min(headroom, gc_room(heap) * 3 / 4));
}

bool gc_is_due(struct gc_heap *heap, bool has_holes)
{
	struct gc_pacer *pacer = &heap->pacer;

	return gc_room(heap) <= READ_ONCE(pacer->due_at_room) ||
	       (!has_holes && free_bytes(heap, 0) <= READ_ONCE(pacer->due_at_free));
}

int gc_resize(struct gc_heap *heap, struct gcheap_sizing *sizing)
{
	u64 max = sizing->max ?: heap->config.max;

	if (sizing->reserved || max > heap->config.max || sizing->min > heap->config.max ||
	    sizing->headroom > MAX_GROWTH)
		return -EINVAL;
	gc_set_limit(heap, max);
	WRITE_ONCE(heap->pacer.min, sizing->min);
	WRITE_ONCE(heap->pacer.growth, sizing->headroom);
	gc_set_capacity(heap, READ_ONCE(heap->pacer.live), 0);
	gc_set_triggers(heap, gc_room(heap) / 4);
	return 0;
}

static bool external_is_due(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	s64 base = READ_ONCE(pacer->external_at_full);

	return atomic64_read(&pacer->external) - base >
	       (s64)max3(MIN_EXTERNAL, READ_ONCE(pacer->live), (u64)base / 2);
}

int gc_account(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_pacer *pacer = &heap->pacer;
	s64 bytes = clamp_t(s64, word->value, -(s64)GCHEAP_MAX_HEAP, GCHEAP_MAX_HEAP);
	s64 external = atomic64_add_return(bytes, &pacer->external);

	if (external < READ_ONCE(pacer->external_at_full))
		WRITE_ONCE(pacer->external_at_full, external);
	if (external_is_due(heap)) {
		WRITE_ONCE(pacer->external_at_full, external);
		gc_request(heap, GC_WANT_CONCURRENT);
		gc_wake_workers(heap);
	}
	return 0;
}

bool gc_wants_spare(struct gc_heap *heap)
{
	u64 committed = READ_ONCE(heap->space.committed), busy = READ_ONCE(heap->space.busy);
	u64 wanted = busy + min(busy / 4, MAX_SPARE_REGIONS);

	if (busy < MIN_GROWING_REGIONS || gc_has_flag(heap, GCHEAP_STRESS) ||
	    READ_ONCE(heap->pacer.ceiling))
		return false;
	wanted = max(wanted, min(READ_ONCE(heap->pacer.min) >> GCHEAP_REGION_SHIFT, 3 * busy));
	return committed < min(wanted, READ_ONCE(heap->pacer.capacity) >> GCHEAP_REGION_SHIFT);
}

void gc_pace_tick(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 now = ktime_get_ns(), last = READ_ONCE(pacer->tick_ns), bytes = gc_allocated(heap);
	u32 ticks;

	if (now - last < NSEC_PER_SEC * 9 / 10 || cmpxchg(&pacer->tick_ns, last, now) != last)
		return;
	gc_release_idle(heap, now - min_t(u64, now, RELEASE_AFTER_NS));
	/* Its cycle would wait for the program to wake, and then make it pay. */
	if (gc_has_flag(heap, GCHEAP_CONSERVATIVE))
		return;
	/* A trickle of allocation would take minutes to start a cycle, so it counts as idle. */
	ticks = bytes - READ_ONCE(pacer->allocated_at_tick) > READ_ONCE(pacer->capacity) / 256 ?
			0 :
			READ_ONCE(pacer->idle_ticks) + 1;
	WRITE_ONCE(pacer->allocated_at_tick, bytes);
	WRITE_ONCE(pacer->idle_ticks, ticks);
	if (ticks < IDLE_TICKS || (ticks & (ticks - 1) && ticks % MAX_IDLE_TICKS))
		return;
	if ((u64)READ_ONCE(heap->space.busy) << GCHEAP_REGION_SHIFT >
		    max(READ_ONCE(pacer->min), DEFAULT_MIN) &&
	    !gc_is_collecting(heap) && !READ_ONCE(heap->schedule.hold))
		gc_request(heap, GC_WANT_FULL);
}
