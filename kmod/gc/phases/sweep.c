// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Sweeping: the marks become the record of what is in use. Empty blocks are freed, and those with
 * holes are offered for allocation. No object is read.
 */
#include "phases.h"

static bool is_swept(struct gc_heap *heap, struct gc_block *block)
{
	return gc_has_objects(block) && block->birth[GC_MARKING] < gc_main_trace(heap)->limit &&
	       (!heap->marking->young || block->young || block->fresh);
}

static u64 find_dead_blocks(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_block *block;
	u64 dead = 0;

	guard(mutex)(&heap->space->lock);
	gc_for_each_block(block, region) {
		if (is_swept(heap, block) &&
		    !gc_sweep_block(heap, block, gc_granted_since_marking(heap, block),
				    gc_terms(heap)->holes))
			dead |= gc_block_bit(block);
	}
	return dead;
}

/* Retires the dead, with the tails that they have in this region. *@spill is a head that has more. */
static u64 retire_dead(struct gc_access *access, u64 dead, struct gc_block **spill)
{
	struct gc_block *block;

	gc_for_each_block(block, access->region) {
		if (block->state == GC_TAIL &&
		    block->head / GC_REGION_BLOCKS == access->region->index &&
		    dead & BIT_ULL(block->head % GC_REGION_BLOCKS))
			dead |= gc_block_bit(block);
		if (!(dead & gc_block_bit(block)))
			continue;
		if (block->state == GC_HEAD &&
		    block->number % GC_REGION_BLOCKS + block->length > GC_REGION_BLOCKS)
			*spill = block;
		gc_retire_block(access, block);
	}
	return dead;
}

static void tidy_survivor(struct gc_access *access, struct gc_block *block)
{
	struct gc_heap *heap = access->heap;

	if (block->raw && !READ_ONCE(gc_block(heap, block->head)->pins) && !heap->traits.ambiguous)
		gc_drop_pins(access, block);
	if (READ_ONCE(block->young) && block->state == GC_TAIL &&
	    block->birth[GC_MARKING] < gc_main_trace(heap)->limit)
		WRITE_ONCE(block->young, false);
}

static void sweep(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_heap *heap = worker->heap;
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };
	struct gc_block *block, *spill = NULL;
	u32 length = 0;
	u64 dead;

	if (!READ_ONCE(region->frames))
		return;
	plat_map_begin(heap->platform, &mapper);
	gc_enter(&access, region);
	dead = retire_dead(&access, find_dead_blocks(heap, region), &spill);
	if (spill)
		length = spill->length;
	gc_for_each_block(block, region) {
		if (block->state != GC_FREE)
			tidy_survivor(&access, block);
	}
	/* The tails go first, or a new object with the same head could be taken for their owner. */
	if (spill) {
		gc_free_tails(&access, spill->number, length);
		gc_enter(&access, region);
	}
	gc_give_back(&access, dead);
	gc_leave(&access);
	plat_map_end(&mapper);
	if (dead && READ_ONCE(heap->space->starved))
		gc_wake_waiters(heap);
}

static enum gc_outcome begin_sweep(struct gc_heap *heap)
{
	gc_begin_sweep(heap);
	return GC_NEXT;
}

static enum gc_outcome end_sweep(struct gc_heap *heap)
{
	gc_marks_are_spent(heap);
	if (gc_terms(heap)->ends_quarantine)
		gc_end_quarantine(heap, true);
	return GC_NEXT;
}

const struct gc_verb gc_sweep = { .begin = begin_sweep, .region = sweep, .end = end_sweep };
