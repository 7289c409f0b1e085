// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pins. A pinned object is a root, its block stays where it is, and it is mapped in the raw view,
 * which never flips and has no barrier. A block leaves that view at the first sweep with no pins.
 */
#include "tracing.h"

static void map_raw(struct gc_access *access, struct gc_block *block)
{
	if (block->raw)
		return;
	gc_change(access, GC_MAP_WRITE, GCHEAP_RAW, block, GC_ALL_PAGES);
	block->raw = true;
}

static int count_pin(struct gc_access *access, struct gc_object object)
{
	struct gc_heap *heap = access->heap;
	struct gc_block *block = object.block;

	if (!gc_has_objects(block) || object.slot >= block->count || !gc_is_usable(access, block))
		return -EINVAL;
	if (!block->pin_counts)
		block->pin_counts = gc_alloc(heap, block->count * sizeof(u32));
	if (!block->pin_counts)
		return -ENOMEM;
	if (atomic_inc_return(&heap->roots.pins) > (int)GCHEAP_MAX_PINS) {
		atomic_dec(&heap->roots.pins);
		return -E2BIG;
	}
	/* Rule "pinned stays": it is usable, so the plan has not taken effect, and can do without it. */
	if (block->moving) {
		WRITE_ONCE(block->moving, false);
		WRITE_ONCE(block->forward, NULL);
	}
	gc_heal_pages(access, block, 0);
	block->pin_counts[object.slot]++;
	WRITE_ONCE(block->pins, block->pins + 1);
	return 0;
}

int gc_pin(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_colours colours = gc_colours(heap);
	struct gc_object object = gc_object_of(&colours, word->value);
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };
	u32 head, length;
	u64 offset;
	int error;

	if (!object.block)
		return -EINVAL;
	plat_map_begin(heap->platform, &mapper);
	gc_enter(&access, gc_region_of(object.block));
	error = count_pin(&access, object);
	offset = gc_slot_offset(object.block, object.slot);
	head = object.block->number;
	length = object.block->length;
	for (u32 i = 0; !error && i < length; i++) {
		struct gc_block *block = gc_block(heap, head + i);

		gc_enter(&access, gc_region_of(block));
		if (block->state != GC_FREE)
			map_raw(&access, block);
		cond_resched();
	}
	gc_leave(&access);
	plat_map_end(&mapper);
	if (error)
		return error;
	gc_keep_alive(heap, offset);
	word->value = colours.base + GCHEAP_RAW * colours.span + offset;
	return 0;
}

int gc_unpin(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_colours colours = gc_colours(heap);
	u64 offset = word->value - colours.base - GCHEAP_RAW * colours.span;
	struct gc_object object = gc_object_at(heap, offset < colours.span ? offset : GC_NOWHERE);
	struct gc_block *block = object.block;

	if (!block)
		return -EINVAL;
	guard(mutex)(&gc_region_of(block)->lock);
	if (!block->pins || object.slot >= block->count || !block->pin_counts[object.slot])
		return -EINVAL;
	block->pin_counts[object.slot]--;
	WRITE_ONCE(block->pins, block->pins - 1);
	atomic_dec(&heap->roots.pins);
	return 0;
}

void gc_drop_pins(struct gc_access *access, struct gc_block *block)
{
	if (block->raw)
		gc_change(access, GC_UNMAP, GCHEAP_RAW, block, GC_ALL_PAGES);
	block->raw = false;
	if (!block->pin_counts)
		return;
	atomic_sub(block->pins, &access->heap->roots.pins);
	WRITE_ONCE(block->pins, 0);
	gc_free(access->heap, block->pin_counts, block->count * sizeof(u32));
	block->pin_counts = NULL;
}
