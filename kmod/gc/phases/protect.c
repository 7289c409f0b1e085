// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The verbs that start to track writes for a marking, and that stop.
 *
 * A snapshot needs every page protected. Incremental update needs to track only those of blocks with
 * marked objects.
 */
#include "phases.h"

/* A pause protects no more blocks than this, unless it has been put off often. */
#define PAUSE_BLOCKS  24U
#define PAUSE_RETRIES 12U

/* A faulting thread may have to wait for this many blocks to be copied or made writable. */
#define AHEAD_BATCH 2U
#define OPEN_BATCH  32U

/* A flip protects every page at once. */
static bool protects_for_snapshot(struct gc_heap *heap)
{
	return gc_terms(heap)->tracking == GC_SNAPSHOT && !gc_terms(heap)->flips;
}

static enum gc_outcome begin_new(struct gc_heap *heap)
{
	if (!protects_for_snapshot(heap))
		return GC_SKIP;
	gc_set_tracker(heap, GC_TRAPPED);
	return GC_NEXT;
}

static void protect_new(struct gc_worker *worker, struct gc_region *region)
{
	gc_clean_region(worker->heap, region, GC_NEW);
}

const struct gc_verb gc_protect_new = { begin_new, protect_new, .set = GC_SET_UNPROTECTED };

static enum gc_outcome begin_all(struct gc_heap *heap)
{
	if (protects_for_snapshot(heap))
		gc_set_capped(heap, true);
	return begin_new(heap);
}

static void protect_all(struct gc_worker *worker, struct gc_region *region)
{
	gc_clean_region(worker->heap, region, GC_NEW | GC_SURVIVED);
}

/* Goes round again for as long as that leaves the pause less to do. */
static enum gc_outcome end_all(struct gc_heap *heap)
{
	u32 left = gc_unprotected_blocks(heap, U32_MAX), before = heap->phases->left_dirty;

	heap->phases->left_dirty = left;
	if (left > PAUSE_BLOCKS * 2 / 3 && (!before || left < before - before / 8))
		return GC_AGAIN;
	heap->phases->left_dirty = 0;
	return GC_NEXT;
}

const struct gc_verb gc_protect_all = { begin_all, protect_all, NULL, end_all, GC_SET_UNPROTECTED };

static enum gc_outcome protect_rest(struct gc_heap *heap)
{
	u32 index;

	if (!protects_for_snapshot(heap))
		return GC_SKIP;
	if (gc_may_put_off(heap, PAUSE_RETRIES) &&
	    gc_unprotected_blocks(heap, PAUSE_BLOCKS) > PAUSE_BLOCKS) {
		gc_withdraw_grants(heap);
		return GC_RETRY;
	}
	gc_set_capped(heap, false);
	gc_for_each_in_set(index, heap, GC_SET_UNPROTECTED)
		gc_clean_region(heap, heap->space->regions[index],
				GC_NEW | GC_SURVIVED | GC_BEING_FILLED);
	return GC_NEXT;
}

const struct gc_verb gc_protect_rest = { .begin = protect_rest };

static enum gc_outcome begin_survivors(struct gc_heap *heap)
{
	const struct gc_terms *terms = gc_terms(heap);

	if (!gc_marks_incrementally(heap))
		return GC_SKIP;
	gc_set_tracker(heap, terms->tracker);
	return terms->flips ? GC_SKIP : GC_NEXT;
}

/* Unless writes are trapped, healing has left each page writable and dirty. */
static enum gc_outcome begin_healed(struct gc_heap *heap)
{
	const struct gc_terms *terms = gc_terms(heap);

	return gc_marks_incrementally(heap) && terms->flips && terms->tracker == GC_GATHERED ?
		       GC_NEXT :
		       GC_SKIP;
}

static void track_survivors(struct gc_worker *worker, struct gc_region *region)
{
	gc_clean_region(worker->heap, region, GC_SURVIVED);
}

const struct gc_verb gc_track_survivors = { begin_survivors, track_survivors,
					    .set = GC_SET_EXPOSED };
const struct gc_verb gc_track_healed = { begin_healed, track_survivors, .set = GC_SET_EXPOSED };

static void open_mapped(struct gc_access *access, struct gc_block *block)
{
	if ((block->mapped != block->writable || access->region->watched & gc_block_bit(block)) &&
	    block->scan && gc_is_usable(access, block))
		gc_open(access, block, block->mapped, true);
}

/* Scanning a whole block needs no memory, but its dead objects keep their targets alive. */
static bool can_grey(struct gc_heap *heap, const struct gc_block *block)
{
	return !heap->marking->young && block->scan == GC_SCAN_PLAIN && block->state == GC_SMALL &&
	       !READ_ONCE(block->fresh) && gc_needs_snapshot(heap, block);
}

static void open_ahead(struct gc_access *access, struct gc_worker *worker, struct gc_block *block)
{
	struct gc_heap *heap = access->heap;
	u8 copied = block->copied;

	if (!READ_ONCE(block->survived) || block->mapped == block->writable)
		return;
	if (!gc_can_afford_snapshots(heap)) {
		if (!can_grey(heap, block))
			return;
		gc_trace_pages(worker, gc_main_trace(heap), block, GC_ALL_PAGES, gc_used(block));
		gc_set_greyed(access, block, GC_ALL_PAGES);
		WRITE_ONCE(block->scanned, true);
	}
	open_mapped(access, block);
	atomic64_add(hweight8(block->copied & ~copied), &heap->phases->copied_ahead);
}

/* A worker opens a page in a fraction of the time that a fault on it takes. */
static enum gc_outcome begin_copying(struct gc_heap *heap)
{
	const struct gc_terms *terms = gc_terms(heap);
	struct gc_region *region;
	u64 writes = 0;

	if (terms->tracking != GC_SNAPSHOT || terms->copy_ahead_after == GC_NO_LIMIT)
		return GC_SKIP;
	gc_for_each_region(region, heap)
		writes += gc_recent_writes(heap, region);
	return writes >= terms->copy_ahead_after ? GC_NEXT : GC_SKIP;
}

static void copy_ahead(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_heap *heap = worker->heap;
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	if (gc_terms(heap)->copy_ahead_after && !gc_recent_writes(heap, region))
		return;
	plat_map_begin(heap->platform, &mapper);
	for (u32 i = 0; i < GC_REGION_BLOCKS; i++) {
		gc_enter(&access, region);
		open_ahead(&access, worker, &region->blocks[i]);
		if ((i + 1) % AHEAD_BATCH == 0)
			gc_leave(&access);
	}
	plat_map_end(&mapper);
	gc_trace_flush(worker, gc_main_trace(heap));
}

const struct gc_verb gc_copy_ahead = { .begin = begin_copying, .region = copy_ahead };

static enum gc_outcome begin_unprotecting(struct gc_heap *heap)
{
	if (heap->barrier->tracker == GC_UNTRACKED)
		return GC_SKIP;
	gc_set_tracker(heap, GC_UNTRACKED);
	/* A flip is about to unmap everything. */
	return plat_engine.has_views && gc_has_plan(heap) ? GC_SKIP : GC_NEXT;
}

static void unprotect(struct gc_worker *worker, struct gc_region *region)
{
	gc_with_blocks(worker->heap, region, OPEN_BATCH, open_mapped);
}

const struct gc_verb gc_unprotect = { .begin = begin_unprotecting, .region = unprotect };
