// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracking writes. A page that may have been written is dirty. Write-protecting makes it read-only and
 * clean, and passes it on as remembered to the marking that has to scan it.
 */
#include "barrier.h"

void gc_set_tracking(struct gc_heap *heap, bool tracking)
{
	WRITE_ONCE(heap->barrier->tracking, tracking);
}

void gc_set_capped(struct gc_heap *heap, bool capped)
{
	struct gc_recent *recent = &heap->barrier->recent;

	WRITE_ONCE(recent->capped, capped);
	for (u32 i = 0; !capped && i < GC_RECENT_BLOCKS; i++)
		WRITE_ONCE(recent->blocks[i], NULL);
}

u8 gc_write_protect(struct gc_access *access, struct gc_block *block)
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

static void protect_block(struct gc_access *access, struct gc_block *block)
{
	struct gc_heap *heap = access->heap;
	u8 dirty = gc_write_protect(access, block);

	/* A full marking that has yet to start will scan every page anyway. */
	if (READ_ONCE(block->survived) && (READ_ONCE(heap->marking->young) || gc_is_marking(heap)))
		WRITE_ONCE(block->remembered, block->remembered | dirty);
}

/* Rule "short watch": however fast the program writes, it leaves the pause only a few blocks. */
void gc_cap_dirty(struct gc_access *access, struct gc_block *block)
{
	struct gc_recent *recent = &access->heap->barrier->recent;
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
		protect_block(access, oldest);
}

static void protect_blocks(struct gc_access *access, u32 which)
{
	struct gc_region *region = access->region;
	u64 survived = READ_ONCE(region->survived);
	u64 chosen = (which & GC_NEW ? ~survived : 0) | (which & GC_SURVIVED ? survived : 0);
	u32 i;

	gc_for_each_bit(i, region->dirty & chosen) {
		if (which & GC_BEING_FILLED ||
		    !gc_is_being_filled(access->heap, &region->blocks[i]))
			protect_block(access, &region->blocks[i]);
	}
}

void gc_protect_region(struct gc_heap *heap, struct gc_region *region, u32 which)
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	plat_map_begin(heap->platform, &mapper);
	gc_enter(&access, region);
	protect_blocks(&access, which);
	gc_update_exposed(&access);
	gc_leave(&access);
	plat_map_end(&mapper);
}

u32 gc_dirty_blocks(struct gc_heap *heap, u32 limit)
{
	u32 count = 0, index;

	gc_for_each_in_set(index, heap, GC_SET_DIRTY) {
		count += hweight64(READ_ONCE(heap->space->regions[index]->dirty));
		if (count > limit)
			break;
	}
	return count;
}

/* Where grants cannot be withdrawn, no round of protecting would clean their blocks. */
u32 gc_exposed_pages(struct gc_heap *heap, u32 limit)
{
	bool all = !heap->traits.self_stopping;
	u32 count = 0, index, i;

	gc_for_each_in_set(index, heap, GC_SET_EXPOSED) {
		struct gc_region *region = heap->space->regions[index];

		gc_for_each_bit(i, READ_ONCE(region->dirty) & READ_ONCE(region->survived)) {
			if (all || !gc_is_being_filled(heap, &region->blocks[i]))
				count += hweight8(READ_ONCE(region->blocks[i].dirty));
		}
		if (count > limit)
			break;
	}
	return count;
}
