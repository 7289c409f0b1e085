// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What workers do between cycles: commit ahead of a growing heap, and shrink one that is too large.
 */
#include "pace.h"

#define LAST_TRIM_NS	    (256 * NSEC_PER_SEC)
#define MAX_DOUBLINGS	    7U
#define TRIM_CYCLES	    4U /* the shortest wait, in lengths of a full cycle */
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

static u64 wait_for_trim(const struct gc_pacer *pacer)
{
	u64 least = max_t(u64, GC_FIRST_TRIM_NS, TRIM_CYCLES * pacer->full_cycle_ns);

	return min_t(u64, least << pacer->trims, least + LAST_TRIM_NS);
}

void gc_note_full_cycle(struct gc_heap *heap, const struct gc_measurements *cycle, u64 live)
{
	struct gc_pacer *pacer = heap->pacer;
	u64 before = cycle->size.live;

	lockdep_assert_held(&pacer->lock);
	if (cycle->due || live < before - before / 4 || live > before + before / 4)
		pacer->trims = 0;
	pacer->full_cycle_ns = cycle->cycle_ns;
	pacer->trim_ns = ktime_get_ns() + wait_for_trim(pacer);
}

/*
 * The next cycle is due by the old live size, which a light load may take hours to fill. So time asks
 * for one too, less and less often while the live size stays as it was.
 */
static u32 wanted_by_now(struct gc_heap *heap, u64 now)
{
	struct gc_pacer *pacer = heap->pacer;

	guard(mutex)(&pacer->lock);
	if (now < pacer->trim_ns || (u64)READ_ONCE(heap->space->busy) << GCHEAP_REGION_SHIFT <=
					    max(pacer->settings.min, GC_DEFAULT_MIN))
		return 0;
	pacer->trims = min(pacer->trims + 1, MAX_DOUBLINGS);
	pacer->trim_ns = now + wait_for_trim(pacer);
	/* Every cycle withdraws the grants. A program that has not asked again cannot mind a pause. */
	return gc_allocated(heap) == pacer->allocated_before ? GC_WANT_FULL : GC_WANT_TRIM;
}

void gc_pace_tick(struct gc_heap *heap)
{
	struct gc_pacer *pacer = heap->pacer;
	u64 now = ktime_get_ns(), last = READ_ONCE(pacer->tick_ns);
	u32 wanted;

	if (now - last < NSEC_PER_SEC * 9 / 10 || cmpxchg(&pacer->tick_ns, last, now) != last)
		return;
	gc_release_idle(heap, READ_ONCE(pacer->settings.min) >> GCHEAP_REGION_SHIFT,
			now - min_t(u64, now, RELEASE_AFTER_NS));
	/* A conservative heap's cycle would wait for the program to wake, and then make it pay. */
	if (heap->traits.self_stopping || gc_is_collecting(heap) ||
	    READ_ONCE(heap->run->schedule.hold))
		return;
	wanted = wanted_by_now(heap, now);
	if (wanted)
		gc_request(heap, wanted);
}
