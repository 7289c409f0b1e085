// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Holding a region: its lock, the epoch that its page masks belong to, and batched changes to its
 * page tables.
 *
 * A flip visits no region. Each learns of it when it is next entered, and forgets what was mapped
 * and healed. Whatever was mapped under the old epoch went into the old view, and the teardown
 * that follows the flip enters every region, so it cannot miss any.
 */
#include "space.h"

void gc_set_colours(struct gc_heap *heap, u32 epoch, u8 view, u8 from)
{
	/* Publishes the plan to gc_colours(). */
	smp_store_release(&heap->space->colouring, (u64)epoch << 16 | from << 8 | view);
}

static void catch_up_with_flips(struct gc_region *region, u32 epoch)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		u8 pages = region->premapped & gc_block_bit(block) ? GC_ALL_PAGES : 0;

		/* What the old view knew of writes goes with it. */
		if (region->watched & gc_block_bit(block))
			WRITE_ONCE(block->dirty, block->dirty | block->writable);
		block->healed = pages;
		block->mapped = pages;
		block->writable = pages;
	}
	WRITE_ONCE(region->dirty, gc_unprotected(region));
	WRITE_ONCE(region->watched, 0);
	region->premapped = 0;
	region->epoch = epoch;
}

void gc_enter(struct gc_access *access, struct gc_region *region)
{
	if (access->region == region)
		return;
	gc_leave(access);
	mutex_lock(&region->lock);
	access->region = region;
	access->colours = gc_colours(access->heap);
	/* Pairs with the release in commit(). */
	access->extent = (struct gc_extent){ .frames = smp_load_acquire(&region->frames) };
	if (region->epoch != access->colours.epoch)
		catch_up_with_flips(region, access->colours.epoch);
}

void gc_leave(struct gc_access *access)
{
	if (!access->region)
		return;
	gc_flush(access);
	mutex_unlock(&access->region->lock);
	access->region = NULL;
}

void gc_flush(struct gc_access *access)
{
	struct gc_extent *extent = &access->extent;
	u8 change = access->change;

	if (!extent->size)
		return;
	extent->frames = READ_ONCE(access->region->frames);
	if (change == GC_UNMAP)
		plat_unmap(access->heap->platform, extent);
	else if (change == GC_PROTECT || change == GC_UNPROTECT)
		plat_protect(access->mapper, extent, change == GC_UNPROTECT);
	else
		plat_map(access->mapper, extent, change == GC_MAP_WRITE);
	extent->size = 0;
}

void gc_change(struct gc_access *access, enum gc_change change, u8 view,
	       const struct gc_block *block, u8 pages)
{
	struct gc_extent *extent = &access->extent;
	unsigned long left = pages;

	lockdep_assert_held(&access->region->lock);
	while (left) {
		u32 first = __ffs(left), count = __ffs(~(left >> first));
		u64 offset = gc_block_offset(block) + (u64)first * GC_PAGE_SIZE;

		if (change != access->change || view != extent->view ||
		    offset != extent->offset + extent->size)
			gc_flush(access);
		if (!extent->size) {
			access->change = change;
			extent->view = view;
			extent->offset = offset;
		}
		extent->size += (u64)count * GC_PAGE_SIZE;
		left &= ~0UL << (first + count);
	}
}

void gc_with_blocks(struct gc_heap *heap, struct gc_region *region, u32 batch,
		    void (*fn)(struct gc_access *access, struct gc_block *block))
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	if (!READ_ONCE(region->frames))
		return;
	plat_map_begin(heap->platform, &mapper);
	for (u32 i = 0; i < GC_REGION_BLOCKS; i++) {
		gc_enter(&access, region);
		fn(&access, &region->blocks[i]);
		if ((i + 1) % batch == 0)
			gc_leave(&access);
	}
	plat_map_end(&mapper);
}

void gc_map_writable(struct gc_access *access, struct gc_block *block, u8 pages)
{
	u8 view = access->colours.view, guarded = ~block->writable;

	if (access->region->watched & gc_block_bit(block) && !(block->mapped & ~pages)) {
		gc_set_watched(access, gc_block_bit(block), false);
		guarded = GC_ALL_PAGES;
	}
	gc_change(access, GC_UNPROTECT, view, block, pages & block->mapped & guarded);
	gc_change(access, GC_MAP_WRITE, view, block, pages & ~block->mapped);
	block->mapped |= pages;
	block->writable |= pages;
}

bool gc_is_usable(const struct gc_access *access, const struct gc_block *block)
{
	if (block->state == GC_FREE)
		return false;
	if (block->moving || block->feed)
		return block->moving !=
		       (READ_ONCE(access->heap->space->plan.epoch) == access->colours.epoch);
	return true;
}

static void update_unprotected(struct gc_access *access)
{
	unsigned long *set = gc_set(access->heap, GC_SET_UNPROTECTED);
	struct gc_region *region = access->region;

	if (test_bit(region->index, set) != !!gc_unprotected(region))
		change_bit(region->index, set);
}

void gc_set_dirty(struct gc_access *access, struct gc_block *block, u8 pages)
{
	unsigned long *exposed = gc_set(access->heap, GC_SET_EXPOSED);
	struct gc_region *region = access->region;

	WRITE_ONCE(region->dirty, region->dirty | gc_block_bit(block));
	WRITE_ONCE(block->dirty, block->dirty | pages);
	update_unprotected(access);
	if (READ_ONCE(block->survived) && !test_bit(region->index, exposed))
		set_bit(region->index, exposed);
}

void gc_set_clean(struct gc_access *access, struct gc_block *block)
{
	struct gc_region *region = access->region;

	WRITE_ONCE(block->dirty, 0);
	WRITE_ONCE(region->dirty, region->dirty & ~gc_block_bit(block));
	update_unprotected(access);
}

void gc_set_watched(struct gc_access *access, u64 blocks, bool watched)
{
	struct gc_region *region = access->region;

	WRITE_ONCE(region->watched, watched ? region->watched | blocks : region->watched & ~blocks);
	update_unprotected(access);
}

void gc_update_exposed(struct gc_access *access)
{
	unsigned long *exposed = gc_set(access->heap, GC_SET_EXPOSED);
	struct gc_region *region = access->region;

	clear_bit(region->index, exposed);
	smp_mb__after_atomic(); /* Pairs with the barrier in gc_set_survived(). */
	if (gc_unprotected(region) & READ_ONCE(region->survived))
		set_bit(region->index, exposed);
}
