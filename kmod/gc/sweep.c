// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Sweeping: the marks become the record of what is in use. Empty blocks are freed, and those with
 * holes are offered for allocation. No object is read.
 */
#include "pacing.h"
#include "tracing.h"

#define POISON 0xdb /* not a canonical address, when it fills a word */

/* Holes that add up to less than this cost more to grant than they are worth. */
#define MIN_HOLES (GCHEAP_BLOCK_SIZE / 32)

static bool is_swept(struct gc_heap *heap, struct gc_block *block)
{
	return gc_has_objects(block) && block->birth[GC_MARKING] < gc_marking(heap)->limit &&
	       (!heap->marking.young || block->young || block->fresh);
}

static void poison_dead(struct gc_heap *heap, struct gc_block *block, bool granted)
{
	for (u32 slot = 0; slot < block->count; slot++) {
		if (test_bit(slot, block->marks) ||
		    !(test_bit(slot, gc_used(block)) || (block->fresh && !granted)))
			continue;
		memset((char *)block->memory + (size_t)slot * block->size, POISON, block->size);
		block->reusable = atomic64_read(&heap->counters.cycles) + GC_QUARANTINE_CYCLES + 1;
	}
}

static void offer_holes(struct gc_heap *heap, struct gc_block *block)
{
	u64 bytes = (u64)(block->count - block->live) * block->size;

	if (!bytes || heap->collector->has_eden)
		return;
	if (!gc_wanted(heap, GC_WANT_LAST_RESORT) &&
	    (bytes < MIN_HOLES || block->reusable > atomic64_read(&heap->counters.cycles)))
		return;
	list_add_tail(&block->link, &block->class->holes);
	WRITE_ONCE(heap->space.holes, heap->space.holes + bytes);
}

/* Holes that a class has not taken since the last sweep, and is in no hurry to, are as good as lost. */
static void count_left_over(struct gc_heap *heap, struct gc_block *block)
{
	u64 bytes = (u64)(block->count - block->live) * block->size;
	struct gc_class *class = block->class;

	if (class->swept != heap->marking.birth) {
		class->swept = heap->marking.birth;
		class->demand = 2 * class->granted;
		class->granted = 0;
	}
	if (list_empty(&block->link))
		return;
	heap->plan.unused_holes += bytes - min(bytes, class->demand);
	class->demand -= min(bytes, class->demand);
}

/* Returns whether anything is left in it. */
static bool sweep_block(struct gc_heap *heap, struct gc_block *block)
{
	bool granted = gc_granted_since_marking(heap, block);
	u32 words = BITS_TO_LONGS(block->count), live = 0, old = 0, kept = 0;
	unsigned long *used = gc_used(block);

	count_left_over(heap, block);
	gc_unlist(heap, block);
	if (gc_has_flag(heap, GCHEAP_STRESS) && block->size &&
	    (granted || !bitmap_empty(block->marks, block->count)))
		poison_dead(heap, block, granted);
	for (u32 i = 0; i < words; i++) {
		unsigned long word = block->marks[i] | (granted ? ~used[i] : 0);

		if (i == words - 1)
			word &= BITMAP_LAST_WORD_MASK(block->count);
		old += hweight_long(used[i]);
		kept += hweight_long(word & ~used[i]);
		WRITE_ONCE(used[i], word);
		live += hweight_long(word);
	}
	if (block->fresh && !granted) {
		heap->pacer.young_bytes += (block->count - old) * gc_object_size(block);
		heap->pacer.young_survivors += kept * gc_object_size(block);
	}
	WRITE_ONCE(block->fresh, false);
	WRITE_ONCE(block->young, granted);
	gc_set_live(heap, block, live);
	if (live && !granted)
		offer_holes(heap, block);
	return live;
}

static u64 find_dead_blocks(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_block *block;
	u64 dead = 0;

	guard(mutex)(&heap->space.lock);
	gc_for_each_block(block, region) {
		if (is_swept(heap, block) && !sweep_block(heap, block))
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

	if (block->raw && !READ_ONCE(gc_block(heap, block->head)->pins) &&
	    !gc_has_flag(heap, GCHEAP_CONSERVATIVE))
		gc_drop_pins(access, block);
	if (READ_ONCE(block->young) && block->state == GC_TAIL &&
	    block->birth[GC_MARKING] < gc_marking(heap)->limit)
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
	if (dead && READ_ONCE(heap->space.starved))
		gc_wake_waiters(heap);
}

static enum gc_outcome begin_sweep(struct gc_heap *heap)
{
	heap->plan.unused_holes = 0;
	gc_pace_marked(heap);
	gc_end_quarantine(heap, false);
	return GC_NEXT;
}

static enum gc_outcome end_sweep(struct gc_heap *heap)
{
	heap->marking.judged = false;
	if (gc_wanted(heap, GC_WANT_LAST_RESORT))
		gc_end_quarantine(heap, true);
	gc_pace_swept(heap);
	return GC_NEXT;
}

const struct gc_verb gc_sweep = { .begin = begin_sweep, .region = sweep, .end = end_sweep };
