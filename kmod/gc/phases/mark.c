// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The verbs of a marking, from clearing the bits to freeing the snapshots.
 *
 * A young marking keeps the marks that there are, and takes the pages written since the last marking
 * as roots.
 */
#include "phases.h"

/* How long the last pause may mark, before it lets the program go on. */
#define MARK_END_NS (20 * NSEC_PER_USEC)

static enum gc_outcome begin_preparing(struct gc_heap *heap)
{
	const struct gc_terms *terms = gc_terms(heap);

	gc_plan_marking(heap, terms->young);
	gc_limit_snapshots(heap, terms->snapshot_floor);
	gc_begin_updating(heap);
	return terms->young ? GC_SKIP : GC_NEXT;
}

static void clear_marks(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		if (gc_has_objects(block) && !bitmap_empty(block->marks, GC_BLOCK_CELLS))
			bitmap_zero(block->marks, GC_BLOCK_CELLS);
	}
}

const struct gc_verb gc_clear_marks = { .begin = begin_preparing, .region = clear_marks };

static enum gc_outcome start_marking(struct gc_heap *heap)
{
	const struct gc_terms *terms = gc_terms(heap);

	heap->phases->scanned = 0;
	if (terms->tracking == GC_SNAPSHOT)
		gc_set_tracker(heap, GC_TRAPPED);
	gc_begin_marking(heap, terms->tracking == GC_SNAPSHOT ? GC_SNAPSHOTTING : GC_UPDATING,
			 terms->strongest);
	gc_spare_soft(heap, terms->soft_age);
	return GC_NEXT;
}

const struct gc_verb gc_start_marking = { .begin = start_marking };

static enum gc_outcome scan_roots(struct gc_heap *heap)
{
	if (!gc_terms(heap)->roots_last)
		gc_fix_roots(heap);
	return GC_NEXT;
}

const struct gc_verb gc_scan_roots = { .begin = scan_roots };

static enum gc_outcome mark_other_roots(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, gc_main_trace(heap));

	gc_visit_finalizers(heap, &visitor, heap->marking->young);
	return atomic_read(&heap->space->pins) ? GC_NEXT : GC_SKIP;
}

static void mark_pins(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_visitor visitor = gc_marking_visitor(worker->heap, gc_main_trace(worker->heap));

	gc_visit_pins(region, &visitor);
}

const struct gc_verb gc_mark_other_roots = { .begin = mark_other_roots, .region = mark_pins };

void gc_rescan(struct gc_worker *worker, struct gc_block *block, u8 pages)
{
	struct gc_heap *heap = worker->heap;
	struct gc_trace *trace = gc_main_trace(heap);

	/* A reference's target is never written, so a scan that does not follow them has nothing to learn. */
	if (!pages || !gc_has_slots(block) ||
	    (block->scan > trace->strongest && block->scan != GC_SCAN_FOREIGN))
		return;
	if (gc_has_objects(block) && bitmap_empty(block->marks, GC_BLOCK_CELLS))
		return;
	gc_rescan_pages(worker, trace, block, pages, NULL);
}

static enum gc_outcome skip_unless_remembering(struct gc_heap *heap)
{
	return heap->marking->young || gc_marks_incrementally(heap) ? GC_NEXT : GC_SKIP;
}

void gc_rescan_remembered(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		u8 pages = READ_ONCE(block->remembered);

		if (!pages)
			continue;
		gc_rescan(worker, block, pages);
		/* Once this is seen a writer takes no snapshot, so the scan has to be over. */
		smp_store_release(&block->remembered, 0);
	}
	gc_trace_flush(worker, gc_main_trace(worker->heap));
}

const struct gc_verb gc_mark_remembered = { skip_unless_remembering, gc_rescan_remembered };

enum gc_slice gc_mark_slice(struct gc_worker *worker)
{
	return gc_trace_slice(worker, gc_main_trace(worker->heap));
}

const struct gc_verb gc_mark = { .slice = gc_mark_slice };

void gc_set_mark_deadline(struct gc_heap *heap, u64 ns)
{
	WRITE_ONCE(heap->phases->deadline_ns, ns);
}

enum gc_slice gc_mark_until_deadline(struct gc_worker *worker)
{
	if (ktime_get_ns() > READ_ONCE(worker->heap->phases->deadline_ns))
		return GC_IDLE;
	return gc_mark_slice(worker);
}

static void finish(struct gc_heap *heap)
{
	atomic64_add(gc_marks_incrementally(heap), &heap->phases->incremental_markings);
	gc_finish_marking(heap);
}

static enum gc_outcome begin_ending(struct gc_heap *heap)
{
	u64 ns = gc_marks_incrementally(heap) ? gc_allowance_ns(heap) : MARK_END_NS;

	if (gc_trace_is_done(heap, gc_main_trace(heap))) {
		finish(heap);
		return GC_SKIP;
	}
	gc_set_mark_deadline(heap, gc_may_put_off(heap, U32_MAX) ? ktime_get_ns() + ns : U64_MAX);
	return GC_NEXT;
}

/* Rule "nothing left grey": what threads kept alive since the marker last looked has to be scanned. */
static enum gc_outcome end_marking(struct gc_heap *heap)
{
	if (!gc_trace_is_done(heap, gc_main_trace(heap)))
		return gc_marks_incrementally(heap) ? gc_put_off_remark(heap) : GC_RETRY;
	finish(heap);
	return GC_NEXT;
}

const struct gc_verb gc_end_marking = {
	.begin = begin_ending,
	.slice = gc_mark_until_deadline,
	.end = end_marking,
};

static void forget_snapshots(struct gc_worker *worker, struct gc_region *region)
{
	gc_forget_snapshots(region);
}

static enum gc_outcome free_snapshots(struct gc_heap *heap)
{
	gc_free_snapshot_store(heap);
	return GC_NEXT;
}

const struct gc_verb gc_free_snapshots = { .region = forget_snapshots, .end = free_snapshots };
