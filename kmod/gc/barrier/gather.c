// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Learning of writes without making them wait. A watched block stays writable, and the engine notes
 * which of its pages are written: in their dirty bits, or by faults that the kernel serves alone.
 */
#include "barrier.h"

u8 gc_tracking_means(struct gc_heap *heap, u32 *write_ns)
{
	if (!gc_has_flag(heap, GCHEAP_BASIC_TRACKING))
		return plat_tracking(heap->platform, write_ns);
	*write_ns = 0;
	return plat_engine.has_views ? GCHEAP_WRITE_FAULTS : GCHEAP_UNTRACKED;
}

void gc_learn_means(struct gc_heap *heap)
{
	u32 write_ns;

	WRITE_ONCE(heap->barrier->means, gc_tracking_means(heap, &write_ns));
	WRITE_ONCE(heap->barrier->write_ns, write_ns);
}

static void ask_engine(struct gc_access *access, u32 first, u32 count, unsigned long *written,
		       bool clear)
{
	struct gc_extent extent = {
		.frames = READ_ONCE(access->region->frames),
		.view = access->colours.view,
		.offset = gc_block_offset(&access->region->blocks[first]),
		.size = (u64)count << GCHEAP_BLOCK_SHIFT,
	};

	gc_flush(access);
	if (!gc_can_gather(access->heap))
		bitmap_set(written, first * GC_BLOCK_PAGES, count * GC_BLOCK_PAGES);
	else if (!gc_has_flag(access->heap, GCHEAP_NO_GATHERING))
		plat_gather(access->heap->platform, &extent, written, clear);
}

static void add_dirty(struct gc_access *access, u64 blocks, const unsigned long *written)
{
	u32 write_ns = READ_ONCE(access->heap->barrier->write_ns), count = 0, i;
	struct gc_region *region = access->region;

	gc_for_each_bit(i, blocks) {
		u32 page = i * GC_BLOCK_PAGES;
		u8 pages = written[page / 64] >> page % 64 & ~region->blocks[i].dirty;

		if (pages)
			gc_set_dirty(access, &region->blocks[i], pages);
		count += hweight8(pages);
	}
	if (!gc_can_gather(access->heap))
		return;
	gc_tally(region, GC_PAGES_GATHERED, count);
	gc_tally(region, GC_FAULTS, write_ns ? count : 0);
	gc_tally(region, GC_FAULT_NS, (u64)count * write_ns);
}

void gc_gather(struct gc_access *access, u64 blocks)
{
	DECLARE_BITMAP(written, GC_REGION_PAGES) = {};

	blocks &= access->region->watched;
	if (!blocks)
		return;
	ask_engine(access, __ffs(blocks), __fls(blocks) - __ffs(blocks) + 1, written, false);
	/* The engine may have cleared the blocks in between too. */
	add_dirty(access, access->region->watched, written);
}

void gc_gather_region(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_access access = { .heap = heap };

	if (!READ_ONCE(region->watched))
		return;
	gc_enter(&access, region);
	gc_gather(&access, GC_ALL_BLOCKS);
	gc_leave(&access);
}

void gc_watch(struct gc_access *access, u64 blocks)
{
	DECLARE_BITMAP(written, GC_REGION_PAGES) = {};
	struct gc_region *region = access->region;

	for (u64 left = blocks; left;) {
		/* The carry runs through the lowest row of blocks. */
		u64 row = left & ~(left + (left & -left));

		ask_engine(access, __ffs(row), hweight64(row), written, true);
		left &= ~row;
	}
	add_dirty(access, blocks & region->watched, written);
	gc_tally(region, GC_PAGES_PROTECTED, hweight64(blocks & ~region->watched) * GC_BLOCK_PAGES);
	gc_set_watched(access, blocks, true);
}
