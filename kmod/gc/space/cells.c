// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Which of a block's cells are in use: granting the free ones to a thread, and sweeping.
 *
 * A grant is a whole block, free or with holes. It is not recorded cell by cell: the block is
 * `fresh`, and all of it counts as allocated until a sweep says otherwise.
 */
#include "space.h"

#define POISON 0xdb /* not a canonical address, when it fills a word */

/* Holes that add up to less than this cost more to grant than they are worth. */
#define MIN_HOLES (GCHEAP_BLOCK_SIZE / 32)

void gc_withdraw_grants(struct gc_heap *heap)
{
	WRITE_ONCE(heap->space->run_epoch, heap->space->run_epoch + 1);
	gc_tell(heap, run_epoch, heap->space->run_epoch);
}

void gc_next_generation(struct gc_heap *heap)
{
	gc_withdraw_grants(heap);
	WRITE_ONCE(heap->space->birth, heap->space->birth + 1);
}

/* Rule "new is live": the run epoch tells the sweep that the free cells may have been filled. */
void gc_note_grant(struct gc_heap *heap, struct gc_block *block)
{
	u64 bytes = (u64)(block->count - block->live) * gc_object_size(block);

	lockdep_assert_held(&heap->space->lock);
	WRITE_ONCE(block->granted, READ_ONCE(heap->space->run_epoch));
	WRITE_ONCE(block->fresh, true);
	gc_set_live(heap, block, block->count);
	atomic64_add(bytes, &heap->space->allocated);
	block->class->granted += bytes;
}

void gc_unlist(struct gc_heap *heap, struct gc_block *block)
{
	struct gc_space *space = heap->space;

	lockdep_assert_held(&space->lock);
	list_del_init(&block->link);
	if (!block->offered)
		return;
	block->offered = false;
	WRITE_ONCE(space->holes, space->holes - (u64)(block->count - block->live) * block->size);
}

struct gc_block *gc_take_block(struct gc_heap *heap, struct gc_class *class, u8 role,
			       bool shun_holes, struct gcheap_grant *grant, bool *is_free)
{
	u32 count = GCHEAP_BLOCK_SIZE / class->size;
	struct gc_block *block = NULL;

	guard(mutex)(&heap->space->lock);
	if (shun_holes || list_empty(&class->holes))
		block = gc_claim(heap, gc_pool(role, class), false);
	*is_free = block;
	if (!block) {
		if (list_empty(&class->holes))
			return NULL;
		block = list_first_entry(&class->holes, struct gc_block, link);
		gc_unlist(heap, block);
		gc_note_grant(heap, block);
	}
	memcpy(grant->taken, gc_used(block), sizeof(grant->taken));
	bitmap_set((unsigned long *)grant->taken, count, GC_BLOCK_CELLS - count);
	return block;
}

static void poison_dead(struct gc_heap *heap, struct gc_block *block, bool granted)
{
	for (u32 cell = 0; cell < block->count; cell++) {
		if (test_bit(cell, block->marks) ||
		    !(test_bit(cell, gc_used(block)) || (block->fresh && !granted)))
			continue;
		memset((char *)block->memory + (size_t)cell * block->size, POISON, block->size);
		block->reusable = heap->space->age + GC_QUARANTINE_CYCLES + 1;
	}
}

static void offer_holes(struct gc_heap *heap, struct gc_block *block, u8 holes)
{
	u64 bytes = (u64)(block->count - block->live) * block->size;

	if (!bytes || holes == GC_NO_HOLES)
		return;
	if (holes == GC_USEFUL_HOLES && (bytes < MIN_HOLES || block->reusable > heap->space->age))
		return;
	list_add_tail(&block->link, &block->class->holes);
	block->offered = true;
	WRITE_ONCE(heap->space->holes, heap->space->holes + bytes);
}

/* Holes that a class has not taken since the last sweep, and is in no hurry to, are as good as lost. */
static void count_left_over(struct gc_heap *heap, struct gc_block *block)
{
	u64 bytes = (u64)(block->count - block->live) * block->size;
	struct gc_class *class = block->class;

	if (class->swept != heap->space->birth) {
		class->swept = heap->space->birth;
		class->demand = 2 * class->granted;
		class->granted = 0;
	}
	if (!block->offered)
		return;
	heap->space->swept.unused_holes += bytes - min(bytes, class->demand);
	class->demand -= min(bytes, class->demand);
}

void gc_begin_sweep(struct gc_heap *heap)
{
	heap->space->swept = (struct gc_swept){};
	gc_end_quarantine(heap, false);
}

bool gc_sweep_block(struct gc_heap *heap, struct gc_block *block, bool granted, u8 holes)
{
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
		heap->space->swept.young_bytes += (block->count - old) * gc_object_size(block);
		heap->space->swept.young_survivors += kept * gc_object_size(block);
	}
	WRITE_ONCE(block->fresh, false);
	WRITE_ONCE(block->young, granted);
	gc_set_live(heap, block, live);
	if (live && !granted)
		offer_holes(heap, block, holes);
	return live;
}
