// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The verbs of a marking, from clearing the bits to freeing the snapshots.
 *
 * A full marking starts with no marks. A young one keeps them, so that what is marked is old, and
 * takes the pages written since the last marking as roots. Either one holds on to its picture of the
 * heap by snapshots, or else by regreying: scanning again whatever has been written.
 */
#include "pacing.h"
#include "tracing.h"

#define MARK_END_NS (20 * NSEC_PER_USEC)

/* A final pause that regreys gives up on more than this, unless it has been put off often. */
#define REGREY_PAGES	24U
#define REGREY_NS	(15 * NSEC_PER_USEC)
#define CAUGHT_UP_PAGES 128U
#define REGREY_RETRIES	16U

bool gc_is_regreying(struct gc_heap *heap)
{
	return heap->marking.state == GC_REGREYING;
}

bool gc_is_undecided(struct gc_heap *heap)
{
	return !heap->marking.judged;
}

void gc_set_mark_state(struct gc_heap *heap, enum gc_mark_state state)
{
	guard(mutex)(&heap->marking.lock);
	WRITE_ONCE(heap->marking.state, state);
	WRITE_ONCE(heap->pacer.chasing, false);
}

bool gc_is_live(struct gc_heap *heap, u64 offset)
{
	struct gc_object object = gc_object_at(heap, offset);
	struct gc_block *block = object.block;

	if (!block || READ_ONCE(block->birth[GC_MARKING]) >= READ_ONCE(gc_marking(heap)->limit))
		return true;
	if (test_bit(object.slot, block->marks))
		return true;
	return gc_granted_since_marking(heap, block) && !test_bit(object.slot, gc_used(block));
}

void gc_keep_alive(struct gc_heap *heap, u64 offset)
{
	if (gc_is_marking(heap))
		gc_shade(heap, gc_marking(heap), offset);
}

static enum gc_outcome begin_preparing(struct gc_heap *heap)
{
	WRITE_ONCE(heap->marking.young, heap->schedule.cycle->young);
	return heap->marking.young ? GC_SKIP : GC_NEXT;
}

static void clear_marks(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		if (gc_has_objects(block) && !bitmap_empty(block->marks, GC_BLOCK_SLOTS))
			bitmap_zero(block->marks, GC_BLOCK_SLOTS);
	}
}

const struct gc_verb gc_prepare_marking = { .begin = begin_preparing, .region = clear_marks };

/* Rule "young is strong": a young cycle clears no reference and queues nothing. */
static enum gc_scan strongest_kind(struct gc_heap *heap)
{
	if (heap->marking.young)
		return GC_SCAN_EPHEMERON;
	return gc_wanted(heap, GC_WANT_LAST_RESORT) ? GC_SCAN_PLAIN : GC_SCAN_SOFT;
}

/* From here on, whatever is allocated is new and this marking leaves it alone. */
static void close_generation(struct gc_heap *heap)
{
	gc_withdraw_grants(heap);
	WRITE_ONCE(heap->marking.birth, gc_marking(heap)->limit);
	WRITE_ONCE(heap->marking.run_epoch, heap->run_epoch);
	heap->marking.allocated = atomic64_read(&heap->counters.allocated);
}

static void start(struct gc_heap *heap, enum gc_mark_state state)
{
	gc_trace_begin(gc_marking(heap), heap->marking.birth + 1, strongest_kind(heap));
	heap->marking.scanned = 0;
	WRITE_ONCE(heap->marking.run_epoch, GC_NEVER);
	gc_set_mark_state(heap, state);
	gc_tell(heap, weak_barrier, !heap->marking.young);
}

static enum gc_outcome start_marking(struct gc_heap *heap)
{
	WRITE_ONCE(heap->watching, true);
	start(heap, GC_SNAPSHOTTING);
	close_generation(heap);
	return GC_NEXT;
}

static enum gc_outcome start_regreying(struct gc_heap *heap)
{
	start(heap, GC_REGREYING);
	return GC_NEXT;
}

const struct gc_verb gc_start_marking = { .begin = start_marking };
const struct gc_verb gc_start_regreying = { .begin = start_regreying };

static enum gc_outcome mark_roots(struct gc_heap *heap)
{
	gc_fix_roots(heap);
	return GC_NEXT;
}

const struct gc_verb gc_mark_roots = { .begin = mark_roots };

static enum gc_outcome mark_other_roots(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, gc_marking(heap));

	gc_visit_finalizers(heap, &visitor, heap->marking.young);
	return atomic_read(&heap->roots.pins) ? GC_NEXT : GC_SKIP;
}

static void mark_pins(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_visitor visitor = gc_marking_visitor(worker->heap, gc_marking(worker->heap));

	gc_visit_pins(region, &visitor);
}

const struct gc_verb gc_mark_other_roots = { .begin = mark_other_roots, .region = mark_pins };

static void rescan(struct gc_worker *worker, struct gc_block *block, u8 pages)
{
	struct gc_heap *heap = worker->heap;
	struct gc_trace *trace = gc_marking(heap);

	/* References are never written, so a scan that does not follow them has nothing to learn. */
	if (!pages || !gc_has_slots(block) ||
	    (block->scan > trace->strongest && block->scan != GC_SCAN_CLIENT))
		return;
	if (gc_has_objects(block) && bitmap_empty(block->marks, GC_BLOCK_SLOTS))
		return;
	gc_trace_pages(worker, trace, block, pages, NULL);
	atomic64_add(hweight8(pages), &heap->counters.rescanned);
}

static enum gc_outcome skip_unless_remembering(struct gc_heap *heap)
{
	return heap->marking.young || heap->marking.state == GC_REGREYING ? GC_NEXT : GC_SKIP;
}

static void mark_remembered(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		u8 pages = READ_ONCE(block->remembered);

		if (!pages)
			continue;
		rescan(worker, block, pages);
		/* Once this is seen a writer takes no snapshot, so the scan has to be over. */
		smp_store_release(&block->remembered, 0);
	}
	gc_trace_flush(worker, gc_marking(worker->heap));
}

const struct gc_verb gc_mark_remembered = {
	.begin = skip_unless_remembering,
	.region = mark_remembered,
};

enum gc_slice gc_mark_slice(struct gc_worker *worker)
{
	return gc_trace_slice(worker, gc_marking(worker->heap));
}

const struct gc_verb gc_mark = { .slice = gc_mark_slice };

void gc_rescan_dirty(struct gc_worker *worker, struct gc_region *region)
{
	u32 i;

	gc_for_each_bit(i, READ_ONCE(region->dirty) & READ_ONCE(region->survived))
		rescan(worker, &region->blocks[i], READ_ONCE(region->blocks[i].dirty));
	gc_trace_flush(worker, gc_marking(worker->heap));
}

static bool may_put_off(struct gc_heap *heap)
{
	return gc_may_put_off(heap, gc_is_regreying(heap) ? REGREY_RETRIES : U32_MAX);
}

static enum gc_outcome begin_regrey(struct gc_heap *heap)
{
	WRITE_ONCE(heap->pacer.chasing, heap->schedule.cycle->retries);
	/* The roots are worth having even if this is not the last time. */
	gc_fix_roots(heap);
	if (may_put_off(heap) && gc_exposed_pages(heap, REGREY_PAGES) > REGREY_PAGES) {
		gc_withdraw_grants(heap);
		return GC_BACK;
	}
	return GC_NEXT;
}

const struct gc_verb gc_regrey = {
	.begin = begin_regrey,
	.set = GC_SET_EXPOSED,
	.region = gc_rescan_dirty,
};

/* For a final pause that cannot be put off once it has begun. */
static enum gc_outcome until_caught_up(struct gc_heap *heap)
{
	u64 scanned = atomic64_read(&gc_marking(heap)->scanned);
	u64 found = scanned - heap->marking.scanned;

	heap->marking.scanned = scanned;
	WRITE_ONCE(heap->pacer.chasing, true);
	if (heap->schedule.cycle->retries < REGREY_RETRIES &&
	    (found > CAUGHT_UP_PAGES * GC_PAGE_WORDS / 2 ||
	     gc_exposed_pages(heap, CAUGHT_UP_PAGES) > CAUGHT_UP_PAGES))
		return GC_BACK;
	return GC_NEXT;
}

const struct gc_verb gc_until_caught_up = { .begin = until_caught_up };

/* The marks that it has made are kept, and are sound for a young marking that starts afresh. */
static enum gc_outcome give_up_regreying(struct gc_heap *heap)
{
	if (heap->schedule.cycle->retries < REGREY_RETRIES - 1 && !gc_writes_are_scattered(heap))
		return GC_SKIP;
	heap->schedule.cycle->retries = 0;
	gc_set_mark_state(heap, GC_NOT_MARKING);
	return GC_NEXT;
}

const struct gc_verb gc_give_up_regreying = { .begin = give_up_regreying };

void gc_finish_marking(struct gc_heap *heap)
{
	if (heap->marking.state == GC_REGREYING)
		close_generation(heap);
	heap->marking.judged = true;
	gc_set_mark_state(heap, heap->marking.young ? GC_NOT_MARKING : GC_CLEARING);
}

static enum gc_outcome begin_ending(struct gc_heap *heap)
{
	u64 allowance = heap->marking.state == GC_REGREYING ? REGREY_NS : MARK_END_NS;

	if (gc_trace_is_done(heap, gc_marking(heap))) {
		gc_finish_marking(heap);
		return GC_SKIP;
	}
	heap->marking.deadline_ns = may_put_off(heap) ? ktime_get_ns() + allowance : U64_MAX;
	return GC_NEXT;
}

enum gc_slice gc_mark_until_deadline(struct gc_worker *worker)
{
	if (ktime_get_ns() > READ_ONCE(worker->heap->marking.deadline_ns))
		return GC_IDLE;
	return gc_mark_slice(worker);
}

/* Rule "nothing left grey": what threads kept alive since the marker last looked has to be scanned. */
static enum gc_outcome end_marking(struct gc_heap *heap)
{
	if (!gc_trace_is_done(heap, gc_marking(heap)))
		return GC_BACK;
	gc_finish_marking(heap);
	return GC_NEXT;
}

const struct gc_verb gc_end_marking = {
	.begin = begin_ending,
	.slice = gc_mark_until_deadline,
	.end = end_marking,
};

static void forget_snapshots(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	guard(mutex)(&region->lock);
	if (region->copies_forgotten ==
	    region->tally[GC_SNAPSHOTS] + region->tally[GC_PAGES_GREYED])
		return;
	region->copies_forgotten = region->tally[GC_SNAPSHOTS] + region->tally[GC_PAGES_GREYED];
	gc_for_each_block(block, region) {
		WRITE_ONCE(block->copied, 0);
		WRITE_ONCE(block->scanned, false);
		block->greyed = 0;
	}
}

static enum gc_outcome free_snapshots(struct gc_heap *heap)
{
	struct gc_space *space = &heap->space;
	struct gc_block *block, *next;

	guard(mutex)(&space->lock);
	list_for_each_entry_safe(block, next, &space->snapshots, link) {
		list_del_init(&block->link);
		gc_unclaim(heap, gc_region_of(block), gc_block_bit(block));
	}
	space->spare_pages = 0;
	return GC_NEXT;
}

const struct gc_verb gc_free_snapshots = { .region = forget_snapshots, .end = free_snapshots };
