// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What workers do between cycles: commit ahead of a growing heap, and shrink one that is idle.
 */
#include "pace.h"

#define IDLE_TICKS	    2U
#define MAX_IDLE_TICKS	    256U
#define RELEASE_AFTER_NS    (3 * NSEC_PER_SEC)
#define MIN_GROWING_REGIONS 8U
#define MAX_SPARE_REGIONS   8ULL

static bool wants_spare(struct gc_heap *heap)
{
	u64 committed = READ_ONCE(heap->space->committed), busy = READ_ONCE(heap->space->busy);
	u64 wanted = busy + min(busy / 4, MAX_SPARE_REGIONS);

	if (busy < MIN_GROWING_REGIONS || gc_has_flag(heap, GCHEAP_STRESS) ||
	    READ_ONCE(heap->space->ceiling))
		return false;
	wanted = max(wanted,
		     min(READ_ONCE(heap->pacer->settings.min) >> GCHEAP_REGION_SHIFT, 3 * busy));
	return committed < min(wanted, gc_size(heap).capacity >> GCHEAP_REGION_SHIFT);
}

void gc_note_growth(struct gc_heap *heap)
{
	if (READ_ONCE(heap->pacer->growing) || !wants_spare(heap))
		return;
	WRITE_ONCE(heap->pacer->growing, true);
	gc_wake_workers(heap);
}

static void map_if_free(struct gc_access *access, struct gc_block *block)
{
	if (block->state == GC_FREE && access->extent.frames)
		gc_map_writable(access, block, GC_ALL_PAGES);
}

bool gc_grow_ahead(struct gc_heap *heap)
{
	struct gc_region *region = NULL;

	if (READ_ONCE(heap->pacer->growing) && wants_spare(heap))
		region = gc_commit_spare(heap);
	if (region)
		gc_with_blocks(heap, region, GC_REGION_BLOCKS / 8, map_if_free);
	else if (READ_ONCE(heap->pacer->growing))
		WRITE_ONCE(heap->pacer->growing, false);
	return region;
}

void gc_pace_tick(struct gc_heap *heap)
{
	struct gc_pacer *pacer = heap->pacer;
	u64 now = ktime_get_ns(), last = READ_ONCE(pacer->tick_ns), bytes = gc_allocated(heap);
	u32 ticks;

	if (now - last < NSEC_PER_SEC * 9 / 10 || cmpxchg(&pacer->tick_ns, last, now) != last)
		return;
	gc_release_idle(heap, READ_ONCE(pacer->settings.min) >> GCHEAP_REGION_SHIFT,
			now - min_t(u64, now, RELEASE_AFTER_NS));
	/* Its cycle would wait for the program to wake, and then make it pay. */
	if (heap->traits.self_stopping)
		return;
	/* A trickle of allocation would take minutes to start a cycle, so it counts as idle. */
	ticks = bytes - READ_ONCE(pacer->allocated_at_tick) > gc_size(heap).capacity / 256 ?
			0 :
			READ_ONCE(pacer->idle_ticks) + 1;
	WRITE_ONCE(pacer->allocated_at_tick, bytes);
	WRITE_ONCE(pacer->idle_ticks, ticks);
	if (ticks < IDLE_TICKS || (ticks & (ticks - 1) && ticks % MAX_IDLE_TICKS))
		return;
	if ((u64)READ_ONCE(heap->space->busy) << GCHEAP_REGION_SHIFT >
		    max(READ_ONCE(pacer->settings.min), GC_DEFAULT_MIN) &&
	    !gc_is_collecting(heap) && !READ_ONCE(heap->run->schedule.hold))
		gc_request(heap, GC_WANT_FULL);
}
