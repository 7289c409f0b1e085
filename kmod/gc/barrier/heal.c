// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The load barrier: a flip puts every page behind it, and healing gives a page's slots the good colour.
 */
#include "barrier.h"

/* Neighbouring slots mostly point into one block, so its forwarding is looked up once. */
struct healer {
	struct gc_colours colours;
	u64 block;  /* the address, with its colour, of the last target's */
	u64 healed; /* that block's in the good view */
	const struct gc_forward *forward;
};

static noinline void look_up(struct healer *healer, u64 word)
{
	const struct gc_colours *colours = &healer->colours;
	u64 offset = (word - colours->base) & (colours->span - 1) & ~GC_BLOCK_MASK;

	healer->block = word & ~GC_BLOCK_MASK;
	healer->healed = colours->good + offset;
	healer->forward = gc_is_from(colours, word) ? gc_forward_at(colours->heap, offset) : NULL;
}

/* A slot that is right already is not written, which would make its page dirty. */
static __always_inline void heal_slot(struct healer *healer, u64 *slot)
{
	u64 word = READ_ONCE(*slot), healed;

	if (word - healer->block >= GCHEAP_BLOCK_SIZE) {
		if (!gc_is_reference(&healer->colours, word))
			return;
		look_up(healer, word);
	} else if (!gc_has_reference_tag(&healer->colours, word)) {
		return;
	}
	if (!healer->forward) {
		healed = healer->healed + (word & GC_BLOCK_MASK);
	} else {
		healed = gc_forward(healer->forward, word);
		healed = healed == GC_NOWHERE ? 0 : healer->colours.good + healed;
	}
	if (healed != word)
		WRITE_ONCE(*slot, healed);
}

static void heal_page(void *context, struct gc_block *block, u32 page, const unsigned long *slots)
{
	struct healer healer = { *(const struct gc_colours *)context };
	u64 *words = gc_page_memory(block, page);
	u32 bit;

	look_up(&healer, healer.colours.good);
	for (u32 i = 0; i < GC_PAGE_BITMAP_WORDS; i++, words += 64) {
		if (slots[i] == ~0UL) {
			for (bit = 0; bit < 64; bit++)
				heal_slot(&healer, &words[bit]);
			continue;
		}
		gc_for_each_bit(bit, slots[i])
			heal_slot(&healer, &words[bit]);
	}
}

void gc_heal_pages(struct gc_access *access, struct gc_block *block, u8 pages)
{
	pages &= ~block->healed;
	if (block->feed)
		gc_fill(access->heap, block);
	if (pages && block->scan && !gc_has_flag(access->heap, GCHEAP_NO_HEALING)) {
		gc_visit_pages(block, pages, NULL, heal_page, &access->colours);
		gc_tally(access->region, GC_PAGES_HEALED, hweight8(pages));
	}
	block->healed |= pages;
}

void gc_forward_block(struct gc_access *access, struct gc_block *block)
{
	struct gc_colours colours = access->colours;

	if (block->feed)
		gc_open(access, block, GC_ALL_PAGES, true);
	if (!gc_has_slots(block) || block->moving || gc_has_flag(access->heap, GCHEAP_NO_HEALING))
		return;
	colours.from = colours.view;
	gc_visit_pages(block, GC_ALL_PAGES, block->live == block->count ? NULL : gc_used(block),
		       heal_page, &colours);
}

void gc_aim(struct gc_heap *heap, u8 view)
{
	WRITE_ONCE(heap->barrier->next_view, view);
}

void gc_flip_views(struct gc_heap *heap)
{
	struct gc_colours old = gc_colours(heap);
	u8 view = heap->barrier->next_view;

	gc_set_colours(heap, old.epoch + 1, view, gc_has_plan(heap) ? old.view : old.from);
	gc_aim(heap, GC_NO_VIEW);
	gc_tell(heap, good_view, view);
	gc_withdraw_grants(heap);
	plat_trace_flip(heap->platform, old.view, view);
}
