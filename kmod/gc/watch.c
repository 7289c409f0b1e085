// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Watching for writes. A page that may have been written is dirty; watching makes it read-only and
 * clean, and passes it on as remembered to the marking that has to scan it.
 *
 * A snapshot needs every page watched. Regreying needs only those of blocks with marked objects.
 */
#include "control.h"
#include "tracing.h"

/* Rule "short watch": a pause protects no more blocks than this, unless it has been put off often. */
#define WATCH_LIMIT 24U
#define WATCH_RETRIES 12U

/* A faulting thread may have to wait for this many blocks to be copied or made writable. */
#define OPEN_BATCH 8U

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

enum which { NEW = 1, SURVIVED = 2, BEING_FILLED = 4 };

static void watch_blocks(struct gc_access *access, u32 which)
{
	struct gc_heap *heap = access->heap;
	struct gc_region *region = access->region;
	u64 survived = READ_ONCE(region->survived);
	u64 chosen = (which & NEW ? ~survived : 0) | (which & SURVIVED ? survived : 0);
	/* A full marking that has yet to start will scan every page anyway. */
	bool remember = heap->marking.young || gc_is_marking(heap);
	u32 i;

	gc_for_each_bit(i, region->dirty & chosen) {
		struct gc_block *block = &region->blocks[i];
		u8 dirty;

		if (!(which & BEING_FILLED) && gc_is_being_filled(heap, block))
			continue;
		dirty = gc_protect(access, block);
		if (remember && READ_ONCE(block->survived))
			WRITE_ONCE(block->remembered, block->remembered | dirty);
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

u32 gc_exposed_pages(struct gc_heap *heap, u32 limit)
{
	u32 count = 0, index, i;

	gc_for_each_in_set(index, heap, GC_SET_EXPOSED) {
		struct gc_region *region = heap->space.regions[index];

		gc_for_each_bit(i, READ_ONCE(region->dirty) & READ_ONCE(region->survived))
			count += hweight8(READ_ONCE(region->blocks[i].dirty));
		if (count > limit)
			break;
	}
	return count;
}

/* Goes round again for as long as that leaves the pause less to do. */
static enum gc_outcome end_watch(struct gc_heap *heap)
{
	u32 left = dirty_blocks(heap, U32_MAX), before = heap->left_dirty;

	heap->left_dirty = left;
	if (left > WATCH_LIMIT / 2 && (!before || left < before - before / 16))
		return GC_AGAIN;
	heap->left_dirty = 0;
	return GC_NEXT;
}

const struct gc_verb gc_watch_new = { begin_watch, watch_new, .set = GC_SET_DIRTY };
const struct gc_verb gc_watch_all = { begin_watch, watch_all, NULL, end_watch, GC_SET_DIRTY };
const struct gc_verb gc_watch_survivors = { begin_watch, watch_survivors, .set = GC_SET_EXPOSED };

static enum gc_outcome watch_rest(struct gc_heap *heap)
{
	u32 index;

	if (gc_may_put_off(heap, WATCH_RETRIES) && dirty_blocks(heap, WATCH_LIMIT) > WATCH_LIMIT) {
		gc_withdraw_grants(heap);
		return GC_BACK;
	}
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

static void copy_survivor(struct gc_access *access, struct gc_block *block)
{
	if (READ_ONCE(block->survived) &&
	    gc_free_blocks(access->heap) << GCHEAP_BLOCK_SHIFT > access->heap->pacer.runway / 4)
		open_mapped(access, block);
}

/* A worker copies a page in a fraction of the time that a fault on it takes. */
static enum gc_outcome begin_copying(struct gc_heap *heap)
{
	return gc_wanted(heap, GC_WANT_DUE) && gc_writes_are_scattered(heap) ? GC_NEXT : GC_SKIP;
}

static void copy_ahead(struct gc_worker *worker, struct gc_region *region)
{
	if (READ_ONCE(region->written) == worker->heap->schedule.started)
		gc_with_blocks(worker->heap, region, OPEN_BATCH, copy_survivor);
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
