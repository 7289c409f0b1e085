// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The grey set: objects that are marked and wait to be scanned, as a bit for each, with a summary
 * by block and another by region. It needs no lock and no memory, however the heap is shaped, and
 * gives its objects back in the order of their addresses, which spares the caches and the TLB.
 *
 * Whoever adds sets the bits from the object outward, and whoever takes clears them from the region
 * inward, each step with a full barrier. So a summary may be set for nothing, but never the reverse.
 */
#include "mark.h"

/* A taker stops at this many objects, and leaves the rest to others. */
#define ENOUGH 48U

static unsigned long *grey_regions(struct gc_heap *heap, const struct gc_trace *trace)
{
	return gc_set(heap, GC_SET_GREY + trace->id);
}

static void flag_block(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block)
{
	struct gc_region *region = gc_region_of(block);
	u32 index = block->number % GC_REGION_BLOCKS;

	smp_mb__after_atomic(); /* Pairs with the test_and_clear_bit() in take_from_region(). */
	if (test_bit(index, &region->grey[trace->id]) ||
	    test_and_set_bit(index, &region->grey[trace->id]))
		return;
	if (!test_bit(region->index, grey_regions(heap, trace)))
		set_bit(region->index, grey_regions(heap, trace));
}

/* A block of a large object uses bit 0 for the object, and the next eight for its own pages. */
void gc_add_grey(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block, u64 item)
{
	if (item & GC_PAGE_ITEM) {
		set_bit(1 + (item & GC_BLOCK_MASK) / GC_PAGE_SIZE, gc_grey(block));
		/* An array is best finished before what it points to is scanned. */
		WRITE_ONCE(trace->cursor, block->number);
	} else {
		set_bit(gc_cell_of(block, item), gc_grey(block));
	}
	flag_block(heap, trace, block);
}

void gc_grey_block(struct gc_heap *heap, struct gc_trace *trace, struct gc_block *block)
{
	for (u32 i = 0; i < BITS_TO_LONGS(block->count); i++)
		atomic64_or(READ_ONCE(block->marks[i]), (atomic64_t *)&gc_grey(block)[i]);
	flag_block(heap, trace, block);
}

static u64 item_of(const struct gc_block *block, u32 bit)
{
	if (block->size || !bit)
		return gc_cell_offset(block, bit);
	return gc_block_offset(block) + (bit - 1ULL) % GC_BLOCK_PAGES * GC_PAGE_SIZE + GC_PAGE_ITEM;
}

static void take_from_block(struct gc_worker *worker, struct gc_trace *trace,
			    struct gc_block *block)
{
	unsigned long *grey = gc_grey(block);
	u32 bit;

	/* It may have been freed since a stray thread marked something in it. */
	if (!gc_is_traced(block, trace->id, READ_ONCE(trace->limit)))
		return;
	for (u32 i = BITS_TO_LONGS(block->count); i--;) {
		if (!READ_ONCE(grey[i]))
			continue;
		if (worker->depth > GC_LOCAL_STACK / 2) {
			flag_block(worker->heap, trace, block);
			return;
		}
		gc_for_each_bit(bit, xchg(&grey[i], 0))
			worker->stack[worker->depth++] = item_of(block, i * 64 + bit);
	}
}

/* Takes from the blocks at @from and after. Returns whether that was enough. */
static bool take_from_region(struct gc_worker *worker, struct gc_trace *trace,
			     struct gc_region *region, u32 from)
{
	unsigned long *blocks = &region->grey[trace->id], *set = grey_regions(worker->heap, trace);
	u32 i;

	gc_for_each_bit(i, READ_ONCE(*blocks) & ~0UL << from) {
		if (test_and_clear_bit(i, blocks))
			take_from_block(worker, trace, &region->blocks[i]);
		if (worker->depth >= ENOUGH) {
			WRITE_ONCE(trace->cursor, region->blocks[i].number);
			return true;
		}
	}
	if (!READ_ONCE(*blocks) && test_and_clear_bit(region->index, set) && READ_ONCE(*blocks))
		set_bit(region->index, set);
	return false;
}

bool gc_take_grey(struct gc_worker *worker, struct gc_trace *trace)
{
	struct gc_heap *heap = worker->heap;
	u32 cursor = READ_ONCE(trace->cursor), first = cursor / GC_REGION_BLOCKS, index;
	u32 set = GC_SET_GREY + trace->id;

	for (index = gc_next_in_set(heap, set, first); index != U32_MAX;
	     index = gc_next_in_set(heap, set, index + 1)) {
		if (take_from_region(worker, trace, heap->space->regions[index],
				     index == first ? cursor % GC_REGION_BLOCKS : 0))
			return true;
	}
	gc_for_each_in_set(index, heap, set) {
		if (take_from_region(worker, trace, heap->space->regions[index], 0))
			return true;
	}
	return false;
}

bool gc_trace_is_done(struct gc_heap *heap, struct gc_trace *trace)
{
	return gc_next_in_set(heap, GC_SET_GREY + trace->id, 0) == U32_MAX;
}
