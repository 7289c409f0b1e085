// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pins. A pinned object is a root, its block stays where it is, and it is mapped in the raw view,
 * which never flips and has no barrier. A block leaves that view at the first sweep with no pins.
 * An engine with no views has no barrier either, so there the object keeps its address.
 */
#include "barrier.h"

static u64 raw_base(const struct gc_colours *colours)
{
	return plat_engine.has_views ? colours->base + GCHEAP_RAW * colours->span : colours->good;
}

static void map_raw(struct gc_access *access, struct gc_block *block)
{
	if (block->raw)
		return;
	gc_change(access, GC_MAP_WRITE, GCHEAP_RAW, block, GC_ALL_PAGES);
	block->raw = true;
}

static int count_pin(struct gc_access *access, struct gc_object object)
{
	struct gc_block *block = object.block;
	int error;

	if (!gc_has_objects(block) || object.cell >= block->count || !gc_is_usable(access, block))
		return -EINVAL;
	error = gc_add_pin(access->heap, object);
	if (error)
		return error;
	/* Rule "pinned stays": it is usable, so the plan has not taken effect, and can do without it. */
	if (block->moving) {
		WRITE_ONCE(block->moving, false);
		WRITE_ONCE(block->forward, NULL);
	}
	gc_heal_pages(access, block, 0);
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
	offset = gc_cell_offset(object.block, object.cell);
	head = object.block->number;
	length = plat_engine.has_views ? object.block->length : 0;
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
	word->value = raw_base(&colours) + offset;
	return 0;
}

int gc_unpin(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_colours colours = gc_colours(heap);
	u64 offset = word->value - raw_base(&colours);
	struct gc_object object = gc_object_at(heap, offset < colours.span ? offset : GC_NOWHERE);
	struct gc_block *block = object.block;

	if (!block)
		return -EINVAL;
	guard(mutex)(&gc_region_of(block)->lock);
	if (!block->pins || object.cell >= block->count || !block->pin_counts[object.cell])
		return -EINVAL;
	gc_remove_pin(heap, object);
	return 0;
}

void gc_visit_pins(struct gc_region *region, struct gc_visitor *visitor)
{
	struct gc_block *block;

	guard(mutex)(&region->lock);
	gc_for_each_block(block, region) {
		for (u32 cell = 0; block->pins && cell < block->count; cell++)
			if (block->pin_counts[cell])
				visitor->visit(visitor,
					       visitor->colours.good + gc_cell_offset(block, cell));
	}
}
