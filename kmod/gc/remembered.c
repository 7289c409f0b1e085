// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Remembered sets: for each region that a pause may evacuate, the old pages that point into it.
 *
 * A page that the program writes is dirty, and the next pause scans it whatever it holds. The pause
 * then enters it in the sets of the regions that it points into, and makes it clean.
 */
#include "tracing.h"

static void remember(struct gc_heap *heap, struct gc_block *block, u32 page, struct gc_block *target)
{
	struct gc_region *region = gc_region_of(target);
	struct gc_vector *set = &region->remembered_set;
	u64 entry = (u64)block->number * GC_BLOCK_PAGES + page;

	if ((!READ_ONCE(target->young) && !region->candidate) ||
	    READ_ONCE(region->last_remembered) == entry + 1)
		return;
	guard(mutex)(&heap->eden.lock);
	WRITE_ONCE(region->last_remembered, entry + 1);
	/* With no memory for the entry, the next pause scans every old page instead. */
	if (!gc_vector_push(heap, set, entry))
		heap->eden.forgot = true;
}

void gc_forget_remembered(struct gc_heap *heap, struct gc_region *region)
{
	guard(mutex)(&heap->eden.lock);
	gc_vector_free(heap, &region->remembered_set);
	WRITE_ONCE(region->last_remembered, 0);
}

void gc_recall(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_vector *set = &region->remembered_set;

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

/* Points a page's slots at their targets' new places, and remembers where an old page points. */
static void update_page(void *context, struct gc_block *block, u32 page, const unsigned long *slots)
{
	const struct gc_colours colours = *(const struct gc_colours *)context;
	u64 *words = gc_page_memory(block, page);
	bool old = !READ_ONCE(block->young);
	u32 bit;

	for (u32 i = 0; i < GC_PAGE_BITMAP_WORDS; i++, words += 64) {
		gc_for_each_bit(bit, slots[i]) {
			u64 word = READ_ONCE(words[bit]), offset = word - colours.good;
			const struct gc_forward *forward;
			struct gc_block *target;

			if (offset >= colours.span || !gc_has_reference_tag(&colours, word))
				continue;
			target = gc_block_at(colours.heap, array_index_nospec(offset, colours.span));
			forward = target ? READ_ONCE(target->forward) : NULL;
			if (forward) {
				offset = gc_forward(forward, offset);
				WRITE_ONCE(words[bit], offset == GC_NOWHERE ? 0 : colours.good + offset);
				target = offset == GC_NOWHERE ? NULL : gc_block_at(colours.heap, offset);
			}
			if (target && old)
				remember(colours.heap, block, page, target);
		}
	}
}

void gc_update_pages(struct gc_heap *heap, struct gc_block *block, u8 pages)
{
	struct gc_colours colours = gc_colours(heap);

	gc_visit_pages(block, pages, block->live == block->count ? NULL : gc_used(block), update_page,
		       &colours);
}

/* Nothing has been planned, so this only remembers. What the program writes meanwhile is dirty. */
static void rebuild(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_for_each_block(block, region) {
		guard(mutex)(&region->lock);
		if (gc_is_outside_evacuation(block) && !READ_ONCE(block->fresh))
			gc_update_pages(worker->heap, block, GC_ALL_PAGES);
	}
}

const struct gc_verb gc_rebuild_remembered = { .region = rebuild };
