// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Remembered sets: for each region that a pause may evacuate, the old pages that point into it.
 *
 * A page that the program writes is dirty, and the next pause scans it whatever it holds. The pause
 * then enters it in the sets of the regions that it points into, and makes it clean.
 */
#include "eden.h"

/* The regions that one page points into, by their low bits, so that each is entered once. */
struct targets {
	u64 present;
	struct gc_region *regions[64];
};

static void remember(struct gc_heap *heap, struct targets *targets, u64 page)
{
	u32 i;

	guard(mutex)(&heap->eden->lock);
	gc_for_each_bit(i, targets->present) {
		struct gc_vector *set = &gc_notes(targets->regions[i])->remembered_set;

		if (set->count && set->items[set->count - 1] == page)
			continue;
		/* A page that is written again and again is entered each time. */
		if (set->count == set->capacity && gc_notes(targets->regions[i])->tracked &&
		    set->count > 2 * (atomic64_read(&heap->eden->old_pages) + GC_PAGE_WORDS))
			gc_vector_sort(set);
		/* With no memory for the entry, the next pause scans every old page instead. */
		if (!gc_vector_push(heap, set, page))
			heap->eden->forgot = true;
	}
	targets->present = 0;
}

static __always_inline void add_target(struct gc_heap *heap, struct targets *targets, u64 page,
				       struct gc_block *target)
{
	u32 i = target->number / GC_REGION_BLOCKS % ARRAY_SIZE(targets->regions);
	struct gc_region *region = gc_region_of(target);

	if (!READ_ONCE(target->young) && !gc_notes(region)->tracked)
		return;
	if (targets->present & BIT(i) && targets->regions[i] != region)
		remember(heap, targets, page);
	targets->regions[i] = region;
	targets->present |= BIT(i);
}

void gc_track_region(struct gc_region *region, bool tracked)
{
	gc_notes(region)->tracked = tracked;
}

void gc_forget_remembered(struct gc_heap *heap, struct gc_region *region)
{
	guard(mutex)(&heap->eden->lock);
	gc_vector_free(heap, &gc_notes(region)->remembered_set);
}

/* Empties a remembered set into its pages' `remembered` bits. */
static void recall(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_vector *set = &gc_notes(region)->remembered_set;

	for (size_t i = 0; i < set->count; i++) {
		struct gc_block *block = gc_block(heap, set->items[i] / GC_BLOCK_PAGES);

		if (gc_is_outside_evacuation(block))
			WRITE_ONCE(block->remembered,
				   block->remembered | BIT(set->items[i] % GC_BLOCK_PAGES));
		if (i % 1024 == 1023)
			cond_resched();
	}
	gc_forget_remembered(heap, region);
}

static enum gc_outcome recall_sets(struct gc_heap *heap)
{
	struct gc_region *region;

	gc_for_each_region(region, heap) {
		if (gc_notes(region)->collected)
			recall(heap, region);
	}
	return GC_NEXT;
}

static void remember_dirty(struct gc_worker *worker, struct gc_region *region)
{
	bool all = worker->heap->eden->forgot;
	u32 i;

	gc_gather_region(worker->heap, region);
	gc_for_each_bit(i, all ? GC_ALL_BLOCKS : READ_ONCE(region->dirty)) {
		struct gc_block *block = &region->blocks[i];

		if (gc_is_outside_evacuation(block))
			WRITE_ONCE(block->remembered,
				   all ? GC_ALL_PAGES :
					 block->remembered | READ_ONCE(block->dirty));
	}
}

static enum gc_outcome end_remembering(struct gc_heap *heap)
{
	heap->eden->forgot = false;
	return GC_NEXT;
}

const struct gc_verb gc_update_remembered = {
	.begin = recall_sets,
	.region = remember_dirty,
	.end = end_remembering,
};

static void scan_remembered(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_heap *heap = worker->heap;
	struct gc_block *block;

	gc_for_each_block(block, region) {
		u8 pages = READ_ONCE(block->remembered);

		if (!pages || !gc_is_outside_evacuation(block))
			continue;
		gc_rescan_pages(worker, &heap->marking->traces[GC_EVACUATION], block, pages,
				gc_used(block));
	}
	gc_trace_flush(worker, &heap->marking->traces[GC_EVACUATION]);
}

const struct gc_verb gc_scan_remembered = { .region = scan_remembered };

struct update {
	struct gc_colours colours;
	u8 unknown; /* pages that may point into tracked regions without being in their sets */
};

/* Returns the block that the slot now points into, if that is one that matters. */
static __always_inline struct gc_block *update_slot(const struct gc_colours *colours, u64 *slot,
						    bool unknown)
{
	u64 word = READ_ONCE(*slot), offset = word - colours->good;
	const struct gc_forward *forward;
	struct gc_block *target;

	if (offset >= colours->span || !gc_has_reference_tag(colours, word))
		return NULL;
	offset = array_index_nospec(offset, colours->span);
	target = gc_block_at(colours->heap, offset);
	/* Most targets are in regions that the pause leaves alone, and their blocks are not looked at. */
	if (!target || !(gc_notes(gc_region_at(colours->heap, offset))->collected ||
			 (unknown && gc_notes(gc_region_at(colours->heap, offset))->tracked)))
		return NULL;
	forward = READ_ONCE(target->forward);
	if (!forward)
		return target;
	offset = gc_forward(forward, offset);
	WRITE_ONCE(*slot, offset == GC_NOWHERE ? 0 : colours->good + offset);
	return offset == GC_NOWHERE ? NULL : gc_block_at(colours->heap, offset);
}

/* Points a page's slots at their targets' new places, and remembers where an old page points. */
static void update_page(void *context, struct gc_block *block, u32 page, const unsigned long *slots)
{
	const struct update update = *(const struct update *)context;
	u64 *words = gc_page_memory(block, page);
	u64 number = (u64)block->number * GC_BLOCK_PAGES + page;
	bool old = !READ_ONCE(block->young);
	struct targets targets;
	u32 bit;

	targets.present = 0;
	for (u32 i = 0; i < GC_PAGE_BITMAP_WORDS; i++, words += 64) {
		gc_for_each_bit(bit, slots[i]) {
			struct gc_block *target = update_slot(&update.colours, &words[bit],
							      update.unknown & BIT(page));

			if (target && old)
				add_target(update.colours.heap, &targets, number, target);
		}
	}
	if (targets.present)
		remember(update.colours.heap, &targets, number);
}

void gc_update_pages(struct gc_heap *heap, struct gc_block *block, u8 pages)
{
	struct update update = { gc_colours(heap),
				 pages == GC_ALL_PAGES ? pages : READ_ONCE(block->dirty) };

	gc_visit_pages(block, pages, block->live == block->count ? NULL : gc_used(block),
		       update_page, &update);
}

/* Nothing has been planned, so this only remembers. What the program writes meanwhile is dirty. */
static void rebuild(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		guard(mutex)(&region->lock);
		if (!gc_is_outside_evacuation(block) || READ_ONCE(block->fresh))
			continue;
		gc_update_pages(worker->heap, block, GC_ALL_PAGES);
		atomic64_add(GC_BLOCK_PAGES, &worker->heap->eden->old_pages);
	}
}

static enum gc_outcome begin_rebuilding(struct gc_heap *heap)
{
	atomic64_set(&heap->eden->old_pages, 0);
	return GC_NEXT;
}

const struct gc_verb gc_rebuild_remembered = { .begin = begin_rebuilding, .region = rebuild };
