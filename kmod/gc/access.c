// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Holding a region: its lock, the epoch that its page masks belong to, and batched changes to its
 * page tables.
 *
 * A flip visits no region. Each learns of it when it is next entered, and forgets what was mapped
 * and healed. Whatever was mapped under the old epoch went into the old view, and the teardown
 * that follows the flip enters every region, so it cannot miss any.
 */
#include "memory.h"

static void catch_up_with_flips(struct gc_region *region, u32 epoch)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		u8 pages = region->premapped & gc_block_bit(block) ? GC_ALL_PAGES : 0;

		block->healed = pages;
		block->mapped = pages;
		block->writable = pages;
	}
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
