// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Incremental update: marking with no snapshot. Whatever has been written behind the marker is scanned
 * again, in rounds while the program runs, and at last in a pause, together with the roots.
 *
 * The pause has an allowance of work. Rounds go on until one fits in it, or until they stop getting
 * shorter, and a pause that would overrun it is put off. Each failure raises the allowance, so the
 * marking ends whatever the program does.
 */
#include "phases.h"

#define FIRST_ALLOWANCE 24U		    /* pages */
#define PAGE_WORK	(GC_PAGE_WORDS / 4) /* what the tracer counts for a page full of slots */
#define PAGE_NS		1000U
#define LEAD_NS		(250 * NSEC_PER_USEC) /* a short round */
#define CAUGHT_UP_PAGES 128U
#define CAUGHT_UP_TRIES 16U
#define FEW_FAULTS	64U

static struct gc_round read_counts(struct gc_heap *heap)
{
	u64 rescanned = atomic64_read(&heap->marking->rescanned);

	return (struct gc_round){
		.ns = ktime_get_ns(),
		/* A page costs something however little is marked on it. */
		.work = atomic64_read(&gc_main_trace(heap)->scanned) / PAGE_WORK + rescanned / 4,
		.written = gc_totals(heap).of[GC_PAGES_GATHERED],
		.allocated = gc_allocated(heap) / GC_PAGE_SIZE,
		.stalled_ns = atomic64_read(&heap->run->counters.stall_total_ns),
	};
}

static struct gc_round measure_round(struct gc_heap *heap)
{
	struct gc_round now = read_counts(heap), then = heap->phases->round;

	return (struct gc_round){ now.ns - then.ns, now.work - then.work,
				  now.written - then.written, now.allocated - then.allocated,
				  now.stalled_ns - then.stalled_ns };
}

static void allow(struct gc_heap *heap, u64 pages)
{
	heap->phases->allowance = clamp_t(u64, pages, heap->phases->allowance, GC_NO_LIMIT / 2);
}

void gc_begin_updating(struct gc_heap *heap)
{
	heap->phases->allowance = FIRST_ALLOWANCE;
	heap->phases->last_work = U32_MAX;
	if (gc_terms(heap)->fall_back_after != GC_NO_LIMIT)
		heap->phases->faults_at_start = gc_totals(heap).of[GC_WRITE_FAULTS];
}

u64 gc_allowance_ns(struct gc_heap *heap)
{
	return (u64)heap->phases->allowance * PAGE_NS;
}

enum gc_outcome gc_put_off_remark(struct gc_heap *heap)
{
	if (gc_cycle(heap)->retries)
		gc_set_lagging(heap, true);
	allow(heap, heap->phases->allowance * 3ULL / 2);
	return GC_RETRY;
}

static enum gc_outcome begin_round(struct gc_heap *heap)
{
	if (!gc_marks_incrementally(heap))
		return GC_SKIP;
	heap->phases->round = read_counts(heap);
	return GC_NEXT;
}

static void rescan_written(struct gc_worker *worker, struct gc_region *region)
{
	gc_clean_region(worker->heap, region, GC_SURVIVED);
	gc_rescan_remembered(worker, region);
}

static bool gives_up(struct gc_heap *heap)
{
	const struct gc_terms *terms = gc_terms(heap);

	if (terms->fall_back_after == GC_NO_LIMIT)
		return false;
	return heap->phases->allowance > terms->fall_back_after ||
	       (terms->tracker == GC_TRAPPED &&
		gc_totals(heap).of[GC_WRITE_FAULTS] - heap->phases->faults_at_start > FEW_FAULTS);
}

/*
 * A program that allocates fast is always ahead of the marker by what it has just made, which takes
 * two scans. Holding it back would slow it for longer than a pause for that much does.
 */
static void allow_for_allocation(struct gc_heap *heap, const struct gc_round *round)
{
	if (gc_terms(heap)->fall_back_after == GC_NO_LIMIT)
		allow(heap, 2 * round->allocated * LEAD_NS / max_t(u64, round->ns, LEAD_NS));
}

/* Rounds have to shrink faster to be worth it if the program is stalled by them. */
static bool has_shrunk(struct gc_heap *heap, const struct gc_round *round)
{
	u64 last = heap->phases->last_work;

	return round->work < (round->stalled_ns > round->ns / 4 ? last / 2 : last - last / 8);
}

/* A program that is ahead by allocating can be made to help. One that is by writing has to be stopped. */
static void catch_up(struct gc_heap *heap, const struct gc_round *round)
{
	u64 pages = READ_ONCE(heap->space->claimed) * GC_BLOCK_PAGES;

	if (round->written < round->work / 2 && !heap->marking->lagging) {
		gc_set_lagging(heap, true);
		return;
	}
	allow(heap, round->work + round->work / 2);
	/* A few pages that are always being written are no reason to take snapshots. */
	if (round->written > pages / 8)
		gc_set_outwritten(heap, true);
}

static enum gc_outcome end_round(struct gc_heap *heap)
{
	struct gc_round round = measure_round(heap);
	struct gc_phases *phases = heap->phases;

	allow_for_allocation(heap, &round);
	if (round.work > phases->allowance && !has_shrunk(heap, &round))
		catch_up(heap, &round);
	/* A young marking's marks are kept, and are sound for one that starts afresh. */
	if (gives_up(heap)) {
		gc_stop_marking(heap);
		return GC_FALL_BACK;
	}
	if (round.work > phases->allowance) {
		phases->last_work = round.work;
		return GC_BACK;
	}
	phases->last_work = U32_MAX;
	if (!plat_engine.has_views || gc_traps_writes(heap))
		return GC_NEXT;
	/* Gathering takes as long as the heap is large, so the pause is left only what has faulted. */
	gc_set_tracker(heap, GC_TRAPPED);
	return GC_BACK;
}

static enum gc_outcome skip_unless_incremental(struct gc_heap *heap)
{
	return gc_marks_incrementally(heap) ? GC_NEXT : GC_SKIP;
}

/*
 * Rule "cleared before scanned" needs two verbs. A marker may read an object before its mark can be
 * seen, and a rescan at the same time would pass it over and leave its page clean.
 */
const struct gc_verb gc_rescan_written = { begin_round, rescan_written, .set = GC_SET_EXPOSED };
const struct gc_verb gc_end_round = { skip_unless_incremental, NULL, gc_mark_slice, end_round };

static enum gc_outcome begin_gathering(struct gc_heap *heap)
{
	return gc_marks_incrementally(heap) && !gc_traps_writes(heap) ? GC_NEXT : GC_SKIP;
}

static void gather(struct gc_worker *worker, struct gc_region *region)
{
	gc_gather_region(worker->heap, region);
}

const struct gc_verb gc_gather_written = { begin_gathering, gather, .set = GC_SET_EXPOSED };

static void rescan_dirty(struct gc_worker *worker, struct gc_region *region)
{
	u64 blocks = READ_ONCE(region->dirty) & READ_ONCE(region->survived);
	u32 i;

	if (!blocks)
		return;
	gc_for_each_bit(i, blocks)
		gc_rescan(worker, &region->blocks[i], READ_ONCE(region->blocks[i].dirty));
	gc_trace_flush(worker, gc_main_trace(worker->heap));
}

void gc_rescan_dirty(struct gc_worker *worker, struct gc_region *region)
{
	gather(worker, region);
	rescan_dirty(worker, region);
}

static enum gc_outcome begin_remark(struct gc_heap *heap)
{
	u32 most = 2 * heap->phases->allowance;
	bool too_much;

	if (!gc_marks_incrementally(heap))
		return GC_SKIP;
	too_much = gc_may_put_off(heap, U32_MAX) && gc_exposed_pages(heap, most) > most;
	/* The roots are worth having even if this is not the last time. */
	gc_fix_roots(heap);
	if (!too_much)
		return GC_NEXT;
	if (gc_traps_writes(heap))
		gc_withdraw_grants(heap);
	return gc_put_off_remark(heap);
}

const struct gc_verb gc_remark = { begin_remark, rescan_dirty, .set = GC_SET_EXPOSED };

/* For a final pause that cannot be put off once it has begun. */
static enum gc_outcome until_caught_up(struct gc_heap *heap)
{
	u64 scanned = atomic64_read(&gc_main_trace(heap)->scanned);
	u64 found = scanned - heap->phases->scanned;

	heap->phases->scanned = scanned;
	gc_set_lagging(heap, true);
	if (gc_cycle(heap)->retries < CAUGHT_UP_TRIES &&
	    heap->phases->allowance <= CAUGHT_UP_PAGES &&
	    (found > CAUGHT_UP_PAGES * GC_PAGE_WORDS / 2 ||
	     gc_exposed_pages(heap, CAUGHT_UP_PAGES) > CAUGHT_UP_PAGES))
		return GC_RETRY;
	return GC_NEXT;
}

const struct gc_verb gc_until_caught_up = { .begin = until_caught_up };
