/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reading a coloured pointer: whether a word is one, and where its object is now.
 *
 *   word - base:  | colour | offset: span_shift bits, of which the low three may be a tag |
 */
#ifndef GC_COLOUR_H
#define GC_COLOUR_H

#include "state.h"

/**
 * struct gc_colours - the meaning of the colours, as read at one instant
 * @heap: the heap
 * @base: of the first view
 * @good: address of the good view
 * @span: of each view
 * @extent: of the views whose addresses are references
 * @epoch: counts the flips
 * @view: the good one
 * @from: pointers of this colour are to be forwarded, or GC_NO_VIEW
 * @tags: as configured
 */
struct gc_colours {
	struct gc_heap *heap;
	u64 base;
	u64 good;
	u64 span;
	u64 extent;
	u32 epoch;
	u8 view;
	u8 from;
	u8 tags;
};

static inline struct gc_colours gc_colours(struct gc_heap *heap)
{
	/* Pairs with the release in gc_set_colours(). */
	u64 colouring = smp_load_acquire(&heap->space->colouring);
	u64 span = BIT_ULL(heap->config.span_shift);

	return (struct gc_colours){
		.heap = heap,
		.base = heap->config.base,
		.good = heap->config.base + (u8)colouring * span,
		.span = span,
		.extent = plat_engine.has_views ? (GCHEAP_RAW + heap->traits.ambiguous) * span :
						  span,
		.epoch = colouring >> 16,
		.view = colouring,
		.from = colouring >> 8,
		.tags = heap->config.tags,
	};
}

static inline bool gc_has_reference_tag(const struct gc_colours *colours, u64 word)
{
	return colours->tags >> (word & 7) & 1;
}

static inline bool gc_is_reference(const struct gc_colours *colours, u64 word)
{
	return word - colours->base < colours->extent && gc_has_reference_tag(colours, word);
}

static inline bool gc_is_good(const struct gc_colours *colours, u64 word)
{
	return word - colours->good < colours->span;
}

/* gc_forward() - where the byte at @offset of a source has gone; GC_NOWHERE if it was dead. */
static inline u64 gc_forward(const struct gc_forward *forward, u64 offset)
{
	u32 cell = (offset & GC_BLOCK_MASK) * forward->reciprocal >> 32;
	u32 within = (offset & GC_BLOCK_MASK) - cell * forward->size;
	unsigned long word = forward->live[cell / 64];
	u32 place;

	if (!(word & BIT(cell % 64)))
		return GC_NOWHERE;
	place = forward->rank[cell / 64] + hweight_long(word & (BIT(cell % 64) - 1));
	if (place < forward->count)
		return forward->to[0] + (u64)place * forward->size + within;
	return forward->to[1] + (u64)(place - forward->count) * forward->size + within;
}

/* gc_forward_at() - the forwarding of the block at @offset, if that is a source. */
static inline const struct gc_forward *gc_forward_at(const struct gc_heap *heap, u64 offset)
{
	struct gc_block *block = gc_block_at(heap, offset);

	return block ? READ_ONCE(block->forward) : NULL;
}

/* gc_follow() - @offset, or its new place if its block is a source. Reads no object. */
static inline u64 gc_follow(const struct gc_heap *heap, u64 offset)
{
	const struct gc_forward *forward = gc_forward_at(heap, offset);

	return forward ? gc_forward(forward, offset) : offset;
}

static inline bool gc_is_from(const struct gc_colours *colours, u64 address)
{
	return address - colours->base - colours->from * colours->span < colours->span;
}

/* gc_resolve() - the present offset for an address in any of the three views, or GC_NOWHERE. */
static inline u64 gc_resolve(const struct gc_colours *colours, u64 address)
{
	u64 offset = (address - colours->base) & (colours->span - 1);

	return gc_is_from(colours, address) ? gc_follow(colours->heap, offset) : offset;
}

/* gc_heal_address() - rule "blind healing": forward, recolour, or null what dangles. */
static inline u64 gc_heal_address(const struct gc_colours *colours, u64 address)
{
	u64 offset = gc_resolve(colours, address);

	return offset == GC_NOWHERE ? 0 : colours->good + offset;
}

/* gc_object_at() - the cell, allocated or not, that holds the byte at @offset. */
static inline struct gc_object gc_object_at(const struct gc_heap *heap, u64 offset)
{
	struct gc_block *block = offset == GC_NOWHERE ? NULL : gc_block_at(heap, offset);
	u32 cell;

	if (block && READ_ONCE(block->state) == GC_TAIL)
		block = gc_block(heap, READ_ONCE(block->head));
	if (!block || !gc_has_objects(block))
		return (struct gc_object){};
	cell = gc_cell_of(block, offset);
	return cell < READ_ONCE(block->count) ? (struct gc_object){ block, cell } :
						(struct gc_object){};
}

/* gc_object_of() - the object that a running thread means by @address. */
static inline struct gc_object gc_object_of(const struct gc_colours *colours, u64 address)
{
	struct gc_object object = {};

	if (gc_is_good(colours, address))
		object = gc_object_at(colours->heap, address - colours->good);
	if (object.block && !gc_is_allocated(object.block, object.cell))
		object.block = NULL;
	return object;
}

#endif
