// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracking writes. A page that has to be taken for written is dirty. Cleaning it write-protects it or
 * has it watched, and passes it on as remembered to the marking that has to scan it.
 */
#include "barrier.h"

void gc_set_tracker(struct gc_heap *heap, u8 tracker)
{
	WRITE_ONCE(heap->barrier->tracker, tracker);
}

void gc_set_capped(struct gc_heap *heap, bool capped)
{
	struct gc_recent *recent = &heap->barrier->recent;

	WRITE_ONCE(recent->capped, capped);
	for (u32 i = 0; !capped && i < GC_RECENT_BLOCKS; i++)
		WRITE_ONCE(recent->blocks[i], NULL);
}

static void write_protect(struct gc_access *access, u64 blocks)
{
	u32 i;

	gc_for_each_bit(i, blocks) {
		struct gc_block *block = &access->region->blocks[i];
		u8 pages = block->writable;

		/* One call for the pages from the first to the last costs less than one for each. */
		if (pages && block->mapped == GC_ALL_PAGES)
			pages = GENMASK(__fls(pages), __ffs(pages));
		gc_change(access, GC_PROTECT, access->colours.view, block, pages);
		gc_tally(access->region, GC_PAGES_PROTECTED, hweight8(block->writable));
		block->writable = 0;
	}
	/* In this order, no write can fall between the two ways of seeing it. */
	gc_gather(access, blocks);
	gc_set_watched(access, blocks, false);
}

void gc_clean_blocks(struct gc_access *access, u64 blocks, bool remember)
{
	struct gc_region *region = access->region;
	u32 i;

	blocks &= gc_unprotected(region);
	if (gc_traps_writes(access->heap))
		write_protect(access, blocks);
	else
		gc_watch(access, blocks);
	gc_for_each_bit(i, blocks & region->dirty) {
		struct gc_block *block = &region->blocks[i];

		if (remember && READ_ONCE(block->survived))
			WRITE_ONCE(block->remembered, block->remembered | block->dirty);
		gc_set_clean(access, block);
	}
}

/* A full marking that has yet to start will scan every page anyway. */
static void clean_for_marking(struct gc_access *access, u64 blocks)
{
	struct gc_heap *heap = access->heap;

	gc_clean_blocks(access, blocks, READ_ONCE(heap->marking->young) || gc_is_marking(heap));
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
		clean_for_marking(access, gc_block_bit(oldest));
}

static u64 choose_blocks(struct gc_access *access, u32 which)
{
	struct gc_region *region = access->region;
	u64 survived = READ_ONCE(region->survived);
	u64 chosen = (which & GC_NEW ? ~survived : 0) | (which & GC_SURVIVED ? survived : 0);
	u32 i;

	if (which & GC_BEING_FILLED || !gc_traps_writes(access->heap))
		return chosen;
	gc_for_each_bit(i, chosen & region->dirty & ~region->watched) {
		if (gc_is_being_filled(access->heap, &region->blocks[i]))
			chosen &= ~BIT_ULL(i);
	}
	return chosen;
}

void gc_clean_region(struct gc_heap *heap, struct gc_region *region, u32 which)
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	plat_map_begin(heap->platform, &mapper);
	gc_enter(&access, region);
	clean_for_marking(&access, choose_blocks(&access, which));
	gc_update_exposed(&access);
	gc_leave(&access);
	plat_map_end(&mapper);
}

u32 gc_unprotected_blocks(struct gc_heap *heap, u32 limit)
{
	u32 count = 0, index;

	gc_for_each_in_set(index, heap, GC_SET_UNPROTECTED) {
		count += hweight64(gc_unprotected(heap->space->regions[index]));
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
