// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The store of snapshots. They are kept in free blocks, so they count toward the heap's limit.
 */
#include "space.h"

void gc_limit_snapshots(struct gc_heap *heap, u64 floor)
{
	WRITE_ONCE(heap->space->snapshot_floor, floor);
}

bool gc_can_afford_snapshots(struct gc_heap *heap)
{
	return gc_free_blocks(heap) > READ_ONCE(heap->space->snapshot_floor);
}

static bool page_for_snapshot(struct gc_heap *heap, u32 *number)
{
	struct gc_space *space = heap->space;
	struct gc_block *block;

	guard(mutex)(&space->lock);
	if (!space->spare_pages) {
		block = gc_can_afford_snapshots(heap) ?
				gc_claim(heap, 2 * GCHEAP_ROLE_OLD + 1, true) :
				NULL;
		if (!block)
			return false;
		list_add(&block->link, &space->snapshots);
		space->spare_pages = GC_BLOCK_PAGES;
	}
	block = list_first_entry(&space->snapshots, struct gc_block, link);
	*number = (block->number + 1) * GC_BLOCK_PAGES - space->spare_pages--;
	return true;
}

bool gc_take_snapshot(struct gc_access *access, struct gc_block *block, u32 page)
{
	u32 *copy = gc_copy_number(block, page);

	if (!page_for_snapshot(access->heap, copy))
		return false;
	memcpy(gc_numbered_page(access->heap, *copy), gc_page_memory(block, page), GC_PAGE_SIZE);
	/* Pairs with the acquire in page_to_read(), and precedes any write to the page. */
	smp_store_release(&block->copied, block->copied | BIT(page));
	access->region->snapshotted = true;
	gc_tally(access->region, GC_SNAPSHOTS, 1);
	return true;
}

void gc_forget_snapshots(struct gc_region *region)
{
	struct gc_block *block;

	guard(mutex)(&region->lock);
	if (!region->snapshotted)
		return;
	region->snapshotted = false;
	gc_for_each_block(block, region) {
		WRITE_ONCE(block->copied, 0);
		WRITE_ONCE(block->scanned, false);
		block->greyed = 0;
	}
}

void gc_free_snapshot_store(struct gc_heap *heap)
{
	struct gc_space *space = heap->space;
	struct gc_block *block, *next;

	guard(mutex)(&space->lock);
	list_for_each_entry_safe(block, next, &space->snapshots, link) {
		list_del_init(&block->link);
		gc_unclaim(heap, gc_region_of(block), gc_block_bit(block));
	}
	space->spare_pages = 0;
}
