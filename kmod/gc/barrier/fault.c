// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The barrier: what has to happen before the program may read or write a page.
 *
 *   unmapped --fill, heal--> read-only --snapshot, dirty--> writable
 *
 * The faulting thread does all of it, and waits for nothing but the region's lock. Workers and the
 * allocator go through the same door, gc_open(), for many pages at a time.
 */
#include "barrier.h"

/* With this many of a block's pages faulted in, the next fault takes all the rest. */
#define FAULT_AROUND_AFTER 2
#define DENSE_WRITES	   16 /* likewise, for write faults in a region between cycles */

void gc_barrier_init(struct gc_heap *heap, struct gc_barrier *barrier)
{
	heap->barrier = barrier;
	barrier->next_view = GC_NO_VIEW;
}

void gc_set_in_cycle(struct gc_heap *heap, bool in_cycle)
{
	WRITE_ONCE(heap->barrier->cycles, heap->barrier->cycles + in_cycle);
	WRITE_ONCE(heap->barrier->in_cycle, in_cycle);
}

void gc_set_greyed(struct gc_access *access, struct gc_block *block, u8 pages)
{
	gc_tally(access->region, GC_PAGES_GREYED,
		 hweight8(pages & gc_needs_snapshot(access->heap, block)));
	gc_note_inexact(access->heap);
	block->greyed |= pages;
	access->region->snapshotted = true;
}

static void grey_page(void *context, struct gc_block *block, u32 page, const unsigned long *slots)
{
	struct gc_access *access = context;
	const u64 *words = gc_page_memory(block, page);
	u32 bit;

	for_each_set_bit(bit, slots, GC_PAGE_WORDS) {
		u64 word = READ_ONCE(words[bit]);

		if (gc_is_reference(&access->colours, word))
			gc_keep_alive(access->heap, gc_resolve(&access->colours, word));
	}
	gc_set_greyed(access, block, BIT(page));
}

u8 gc_needs_snapshot(const struct gc_heap *heap, const struct gc_block *block)
{
	u8 pages = GC_ALL_PAGES;

	if (READ_ONCE(heap->marking->state) != GC_SNAPSHOTTING ||
	    gc_has_flag(heap, GCHEAP_NO_SNAPSHOTS))
		return 0;
	if (block->birth[GC_MARKING] >= heap->marking->traces[GC_MARKING].limit &&
	    !READ_ONCE(block->root))
		return 0;
	/* A young marking reads an old block only where it is remembered. */
	if (heap->marking->young && !block->young &&
	    (!READ_ONCE(block->fresh) || gc_granted_since_marking(heap, block)))
		pages = READ_ONCE(block->remembered);
	return pages & ~(block->copied | block->greyed);
}

/* Rule "copy before write". A writer that finds no memory greys the page; it never waits. */
static void snapshot(struct gc_access *access, struct gc_block *block, u8 pages)
{
	u32 page;

	gc_for_each_bit(page, pages & gc_needs_snapshot(access->heap, block)) {
		if (!gc_take_snapshot(access, block, page))
			gc_visit_pages(block, BIT(page), NULL, grey_page, access);
	}
}

/* A pointer-free block that is opened just before a flip must be in the next view too. */
static void open_pointer_free(struct gc_access *access, struct gc_block *block)
{
	u8 next = READ_ONCE(access->heap->barrier->next_view);

	gc_heal_pages(access, block, GC_ALL_PAGES);
	gc_map_writable(access, block, GC_ALL_PAGES);
	if (next == GC_NO_VIEW || next == access->colours.view || block->moving ||
	    access->region->premapped & gc_block_bit(block))
		return;
	gc_change(access, GC_MAP_WRITE, next, block, GC_ALL_PAGES);
	access->region->premapped |= gc_block_bit(block);
}

/* Rule "healed before mapped". */
void gc_open(struct gc_access *access, struct gc_block *block, u8 pages, bool write)
{
	if (!block->scan) {
		open_pointer_free(access, block);
		return;
	}
	gc_heal_pages(access, block, pages);
	if (write || !gc_traps_writes(access->heap)) {
		snapshot(access, block, pages & ~block->writable);
		gc_set_dirty(access, block, pages);
		gc_map_writable(access, block, pages);
	} else {
		gc_change(access, GC_MAP_READ, access->colours.view, block, pages & ~block->mapped);
		block->mapped |= pages;
	}
}

static void count_write(struct gc_access *access)
{
	u32 cycle = READ_ONCE(access->heap->barrier->cycles);
	struct gc_region *region = access->region;

	WRITE_ONCE(region->writes, region->written == cycle ? region->writes + 1 : 1);
	WRITE_ONCE(region->written, cycle);
}

u32 gc_recent_writes(const struct gc_heap *heap, const struct gc_region *region)
{
	return heap->barrier->cycles - READ_ONCE(region->written) > 1 ? 0 :
									READ_ONCE(region->writes);
}

/* A fault costs as much as opening several pages, so it takes the block's rest if they will follow. */
static u8 pages_around(const struct gc_access *access, const struct gc_block *block, u8 page,
		       bool write)
{
	const struct gc_block *before = block->number % GC_REGION_BLOCKS ? block - 1 : block;
	u8 done = write ? block->writable : block->mapped;

	if (hweight8(done) >= FAULT_AROUND_AFTER)
		return GC_ALL_PAGES;
	if (write && access->region->writes > DENSE_WRITES &&
	    !READ_ONCE(access->heap->barrier->in_cycle))
		return GC_ALL_PAGES;
	if (page == 1 && (write ? before->writable : before->mapped) == GC_ALL_PAGES)
		return GC_ALL_PAGES;
	if (write && block->mapped & page &&
	    (!gc_traps_writes(access->heap) || gc_is_being_filled(access->heap, block)))
		return GC_ALL_PAGES;
	return page;
}

/* Returns whether the page had to be healed, or a negative errno. */
static int serve(struct gc_access *access, struct gc_block *block, u8 view, u8 page, bool write)
{
	bool heals = !(block->healed & page);

	if (view == GCHEAP_RAW && block->raw) {
		gc_change(access, GC_MAP_WRITE, view, block, page);
		return false;
	}
	if (view != access->colours.view || !gc_is_usable(access, block))
		return -EFAULT;
	if (page & (write ? block->writable : block->mapped)) {
		/* Someone got here first, or else the entry was lost or never made. */
		gc_change(access, block->writable & page ? GC_MAP_WRITE : GC_MAP_READ, view, block,
			  page);
		return false;
	}
	gc_tally(access->region, GC_HEAL_FAULTS, heals);
	gc_tally(access->region, GC_WRITE_FAULTS, write && gc_traps_writes(access->heap));
	if (write)
		count_write(access);
	gc_open(access, block, pages_around(access, block, page, write), write);
	return heals;
}

/* Enters the region of the address @distance from the base; NULL if it has none. */
static struct gc_block *enter_at(struct gc_access *access, u64 distance)
{
	u32 shift = access->heap->config.span_shift;
	struct gc_block *block = gc_block_at(access->heap, distance & (BIT_ULL(shift) - 1));

	if (block)
		gc_enter(access, gc_region_of(block));
	return block;
}

static u8 page_bit(u64 distance)
{
	return BIT((distance >> GC_PAGE_SHIFT) % GC_BLOCK_PAGES);
}

int gc_fault(struct gc_heap *heap, struct gc_mapper *mapper, u64 distance, bool write)
{
	struct gc_access access = { .heap = heap, .mapper = mapper };
	u64 start = ktime_get_ns(), ns;
	struct gc_block *block = enter_at(&access, distance);
	bool was_clean;
	int healed;

	if (!block)
		return -EFAULT;
	was_clean = !block->dirty;
	healed = serve(&access, block, distance >> heap->config.span_shift, page_bit(distance),
		       write);
	if (was_clean && block->dirty)
		gc_cap_dirty(&access, block);
	gc_flush(&access);
	ns = ktime_get_ns() - start;
	gc_tally(access.region, GC_FAULTS, 1);
	gc_tally(access.region, GC_FAULT_NS, ns);
	gc_leave(&access);
	if (healed < 0)
		return healed;
	plat_trace_fault(heap->platform, distance & (access.colours.span - 1), write, healed, ns);
	return mapper->error;
}

int gc_peek(struct gc_heap *heap, u64 distance, void *buffer, size_t size)
{
	struct gc_access access = { .heap = heap };
	struct gc_block *block = enter_at(&access, distance);
	bool readable = block && distance >> heap->config.span_shift == access.colours.view &&
			gc_is_usable(&access, block) &&
			size <= GC_PAGE_SIZE - distance % GC_PAGE_SIZE;

	if (readable) {
		gc_heal_pages(&access, block, page_bit(distance));
		memcpy(buffer, (char *)block->memory + (distance & GC_BLOCK_MASK), size);
	}
	gc_leave(&access);
	return readable ? 0 : -EFAULT;
}
