// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Watching for writes. A page that may have been written is dirty; watching makes it read-only and
 * clean, and passes it on as remembered to the marking that has to scan it.
 *
 * A snapshot needs every page watched. Regreying needs only those of blocks with marked objects.
 */
#include "pacing.h"
#include "tracing.h"

/* A pause protects no more blocks than this, unless it has been put off often. */
#define WATCH_LIMIT   24U
#define WATCH_RETRIES 12U

/* A faulting thread may have to wait for this many blocks to be copied or made writable. */
#define AHEAD_BATCH 2U
#define OPEN_BATCH  32U

#define EXACT_EVERY 4U /* cycles */

void gc_set_clean(struct gc_access *access, struct gc_block *block)
{
	struct gc_region *region = access->region;

	WRITE_ONCE(block->dirty, 0);
	WRITE_ONCE(region->dirty, region->dirty & ~gc_block_bit(block));
	if (!region->dirty)
		clear_bit(region->index, gc_set(access->heap, GC_SET_DIRTY));
}

u8 gc_protect(struct gc_access *access, struct gc_block *block)
{
	u8 dirty = block->dirty, pages = block->writable;

	if (!dirty)
		return 0;
	/* One call for the pages from the first to the last costs less than one for each. */
	if (pages && block->mapped == GC_ALL_PAGES)
		pages = GENMASK(__fls(pages), __ffs(pages));
	gc_change(access, GC_PROTECT, access->colours.view, block, pages);
	gc_tally(access->region, GC_PAGES_PROTECTED, hweight8(block->writable));
	block->writable = 0;
	gc_set_clean(access, block);
	return dirty;
}

enum which {
	NEW = 1,
	SURVIVED = 2,
	BEING_FILLED = 4
};

static void watch_block(struct gc_access *access, struct gc_block *block)
{
	struct gc_heap *heap = access->heap;
	u8 dirty = gc_protect(access, block);

	/* A full marking that has yet to start will scan every page anyway. */
	if (READ_ONCE(block->survived) && (READ_ONCE(heap->marking.young) || gc_is_marking(heap)))
		WRITE_ONCE(block->remembered, block->remembered | dirty);
}

/* Rule "short watch": however fast the program writes, it leaves the pause only a few blocks. */
void gc_cap_dirty(struct gc_access *access, struct gc_block *block)
{
	struct gc_recent *recent = &access->heap->recent;
	struct gc_block *oldest;

	if (!READ_ONCE(recent->capped))
		return;
	oldest = xchg(&recent->blocks[(u32)atomic_inc_return(&recent->next) % GC_RECENT_BLOCKS],
		      block);
	if (!oldest || oldest == block)
		return;
	gc_enter(access, gc_region_of(oldest));
	/* Once marking has begun, what is remembered is no longer ours to add to. */
	if (READ_ONCE(recent->capped))
		watch_block(access, oldest);
}

static void watch_blocks(struct gc_access *access, u32 which)
{
	struct gc_region *region = access->region;
	u64 survived = READ_ONCE(region->survived);
	u64 chosen = (which & NEW ? ~survived : 0) | (which & SURVIVED ? survived : 0);
	u32 i;

	gc_for_each_bit(i, region->dirty & chosen) {
		if (which & BEING_FILLED || !gc_is_being_filled(access->heap, &region->blocks[i]))
			watch_block(access, &region->blocks[i]);
	}
}

static void watch_region(struct gc_heap *heap, struct gc_region *region, u32 which)
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };
	unsigned long *exposed = gc_set(heap, GC_SET_EXPOSED);

	plat_map_begin(heap->platform, &mapper);
	gc_enter(&access, region);
	watch_blocks(&access, which);
	clear_bit(region->index, exposed);
	smp_mb__after_atomic(); /* Pairs with the barrier in gc_set_survived(). */
	if (region->dirty & READ_ONCE(region->survived))
		set_bit(region->index, exposed);
	gc_leave(&access);
	plat_map_end(&mapper);
}

static enum gc_outcome begin_watch(struct gc_heap *heap)
{
	WRITE_ONCE(heap->watching, true);
	return GC_NEXT;
}

static enum gc_outcome begin_capping(struct gc_heap *heap)
{
	WRITE_ONCE(heap->recent.capped, true);
	return begin_watch(heap);
}

static void watch_new(struct gc_worker *worker, struct gc_region *region)
{
	watch_region(worker->heap, region, NEW);
}

static void watch_all(struct gc_worker *worker, struct gc_region *region)
{
	watch_region(worker->heap, region, NEW | SURVIVED);
}

static void watch_survivors(struct gc_worker *worker, struct gc_region *region)
{
	watch_region(worker->heap, region, SURVIVED);
}

static u32 dirty_blocks(struct gc_heap *heap, u32 limit)
{
	u32 count = 0, index;

	gc_for_each_in_set(index, heap, GC_SET_DIRTY) {
		count += hweight64(READ_ONCE(heap->space.regions[index]->dirty));
		if (count > limit)
			break;
	}
	return count;
}

/* A conservative heap cannot withdraw its grants, so no round of watching would clean those. */
u32 gc_exposed_pages(struct gc_heap *heap, u32 limit)
{
	bool all = !gc_has_flag(heap, GCHEAP_CONSERVATIVE);
	u32 count = 0, index, i;

	gc_for_each_in_set(index, heap, GC_SET_EXPOSED) {
		struct gc_region *region = heap->space.regions[index];

		gc_for_each_bit(i, READ_ONCE(region->dirty) & READ_ONCE(region->survived)) {
			if (all || !gc_is_being_filled(heap, &region->blocks[i]))
				count += hweight8(READ_ONCE(region->blocks[i].dirty));
		}
		if (count > limit)
			break;
	}
	return count;
}

/* Goes round again for as long as that leaves the pause less to do. */
static enum gc_outcome end_watch(struct gc_heap *heap)
{
	u32 left = dirty_blocks(heap, U32_MAX), before = heap->recent.left;

	heap->recent.left = left;
	if (left > WATCH_LIMIT * 2 / 3 && (!before || left < before - before / 8))
		return GC_AGAIN;
	heap->recent.left = 0;
	return GC_NEXT;
}

const struct gc_verb gc_watch_new = { begin_watch, watch_new, .set = GC_SET_DIRTY };
const struct gc_verb gc_watch_all = { begin_capping, watch_all, NULL, end_watch, GC_SET_DIRTY };
const struct gc_verb gc_watch_survivors = { begin_watch, watch_survivors, .set = GC_SET_EXPOSED };

static enum gc_outcome watch_rest(struct gc_heap *heap)
{
	u32 index;

	if (gc_may_put_off(heap, WATCH_RETRIES) && dirty_blocks(heap, WATCH_LIMIT) > WATCH_LIMIT) {
		gc_withdraw_grants(heap);
		return GC_BACK;
	}
	WRITE_ONCE(heap->recent.capped, false);
	for (u32 i = 0; i < GC_RECENT_BLOCKS; i++)
		WRITE_ONCE(heap->recent.blocks[i], NULL);
	gc_for_each_in_set(index, heap, GC_SET_DIRTY)
		watch_region(heap, heap->space.regions[index], NEW | SURVIVED | BEING_FILLED);
	return GC_NEXT;
}

const struct gc_verb gc_watch_rest = { .begin = watch_rest };

static void open_mapped(struct gc_access *access, struct gc_block *block)
{
	if (block->mapped != block->writable && block->scan && gc_is_usable(access, block))
		gc_open(access, block, block->mapped, true);
}

/*
 * Scanning a whole block needs no memory, and if it is nearly all live takes less time than copying
 * it and marking through it. But it keeps the program's faults coming for longer, and dead objects
 * keep their targets alive. So it is for a collector that is pressed, and not for every cycle.
 */
static bool is_worth_greying(struct gc_heap *heap, const struct gc_block *block, bool can_copy)
{
	if (heap->marking.young || block->scan != GC_SCAN_PLAIN || block->state != GC_SMALL ||
	    READ_ONCE(block->fresh) || !gc_needs_snapshot(heap, block))
		return false;
	return !can_copy || (heap->pacer.is_outrun &&
			     READ_ONCE(block->live) >= block->count - block->count / 16 &&
			     heap->schedule.started % EXACT_EVERY);
}

static void open_ahead(struct gc_access *access, struct gc_worker *worker, struct gc_block *block)
{
	struct gc_heap *heap = access->heap;
	bool can_copy = gc_can_afford_snapshots(heap);

	if (!READ_ONCE(block->survived) || block->mapped == block->writable)
		return;
	if (is_worth_greying(heap, block, can_copy)) {
		gc_trace_pages(worker, gc_marking(heap), block, GC_ALL_PAGES, gc_used(block));
		gc_tally(access->region, GC_PAGES_GREYED, hweight8(gc_needs_snapshot(heap, block)));
		block->greyed = GC_ALL_PAGES;
		WRITE_ONCE(block->scanned, true);
	} else if (!can_copy) {
		return;
	}
	open_mapped(access, block);
}

/* A worker opens a page in a fraction of the time that a fault on it takes. */
static enum gc_outcome begin_copying(struct gc_heap *heap)
{
	return gc_wanted(heap, GC_WANT_DUE) && !gc_wanted(heap, GC_WANT_THOROUGH) &&
			       gc_expects_scattered_writes(heap) ?
		       GC_NEXT :
		       GC_SKIP;
}

static void copy_ahead(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_heap *heap = worker->heap;
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	if (!READ_ONCE(region->writes) || heap->schedule.started - READ_ONCE(region->written) > 1)
		return;
	plat_map_begin(heap->platform, &mapper);
	for (u32 i = 0; i < GC_REGION_BLOCKS; i++) {
		gc_enter(&access, region);
		open_ahead(&access, worker, &region->blocks[i]);
		if ((i + 1) % AHEAD_BATCH == 0)
			gc_leave(&access);
	}
	plat_map_end(&mapper);
	gc_trace_flush(worker, gc_marking(heap));
}

const struct gc_verb gc_copy_ahead = { .begin = begin_copying, .region = copy_ahead };

static enum gc_outcome begin_unwatch(struct gc_heap *heap)
{
	if (!heap->watching || gc_young_may_follow(heap))
		return GC_SKIP;
	WRITE_ONCE(heap->watching, false);
	/* A flip is about to unmap everything. */
	return gc_has_plan(heap) ? GC_SKIP : GC_NEXT;
}

static void unwatch(struct gc_worker *worker, struct gc_region *region)
{
	gc_with_blocks(worker->heap, region, OPEN_BATCH, open_mapped);
}

const struct gc_verb gc_unwatch = { .begin = begin_unwatch, .region = unwatch };
