// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Incremental update: marking with no snapshot. Whatever has been written behind the marker is scanned
 * again, in rounds while the program runs, and at last in a pause, together with the roots.
 */
#include "phases.h"

/* The last pause gives up on more than this, unless it has been put off often. */
#define REMARK_PAGES	24U
#define CAUGHT_UP_PAGES 128U
#define FEW_FAULTS	64U

static enum gc_outcome skip_unless_updating(struct gc_heap *heap)
{
	return gc_is_updating(heap) ? GC_NEXT : GC_SKIP;
}

const struct gc_verb gc_mark_rewritten = { skip_unless_updating, gc_rescan_remembered };

void gc_rescan_dirty(struct gc_worker *worker, struct gc_region *region)
{
	u32 i;

	gc_for_each_bit(i, READ_ONCE(region->dirty) & READ_ONCE(region->survived))
		gc_rescan(worker, &region->blocks[i], READ_ONCE(region->blocks[i].dirty));
	gc_trace_flush(worker, gc_main_trace(worker->heap));
}

static enum gc_outcome begin_remark(struct gc_heap *heap)
{
	if (!gc_is_updating(heap))
		return GC_SKIP;
	gc_set_lagging(heap, gc_cycle(heap)->retries);
	/* The roots are worth having even if this is not the last time. */
	gc_fix_roots(heap);
	if (gc_may_put_off(heap, GC_UPDATE_RETRIES) &&
	    gc_exposed_pages(heap, REMARK_PAGES) > REMARK_PAGES) {
		gc_withdraw_grants(heap);
		return GC_RETRY;
	}
	return GC_NEXT;
}

const struct gc_verb gc_remark = { begin_remark, gc_rescan_dirty, .set = GC_SET_EXPOSED };

/* For a final pause that cannot be put off once it has begun. */
static enum gc_outcome until_caught_up(struct gc_heap *heap)
{
	u64 scanned = atomic64_read(&gc_main_trace(heap)->scanned);
	u64 found = scanned - heap->phases->scanned;

	heap->phases->scanned = scanned;
	gc_set_lagging(heap, true);
	if (gc_cycle(heap)->retries < GC_UPDATE_RETRIES &&
	    (found > CAUGHT_UP_PAGES * GC_PAGE_WORDS / 2 ||
	     gc_exposed_pages(heap, CAUGHT_UP_PAGES) > CAUGHT_UP_PAGES))
		return GC_RETRY;
	return GC_NEXT;
}

const struct gc_verb gc_until_caught_up = { .begin = until_caught_up };

/* A young marking's marks are kept, and are sound for one that starts afresh. */
static enum gc_outcome give_up(struct gc_heap *heap)
{
	u32 patience = gc_terms(heap)->fall_back_after;

	if (!gc_is_updating(heap) || patience == GC_NO_LIMIT)
		return GC_SKIP;
	if (gc_cycle(heap)->retries < patience &&
	    gc_totals(heap).of[GC_WRITE_FAULTS] - heap->phases->faults_at_start <= FEW_FAULTS)
		return GC_SKIP;
	gc_stop_marking(heap);
	return GC_FALL_BACK;
}

const struct gc_verb gc_give_up = { .begin = give_up };
