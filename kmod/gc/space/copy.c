// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Copying a frozen heap's objects for a forked child, to the same addresses in the same colour.
 */
#include <linux/err.h>

#include "space.h"

static int copy_pins(struct gc_heap *heap, struct gc_block *block, const struct gc_block *model)
{
	block->raw = model->raw;
	if (!model->pins)
		return 0;
	block->pin_counts = gc_alloc(heap, block->count * sizeof(u32));
	if (!block->pin_counts)
		return -ENOMEM;
	memcpy(block->pin_counts, model->pin_counts, block->count * sizeof(u32));
	block->pins = model->pins;
	atomic_add(block->pins, &heap->space->pins);
	return 0;
}

static int copy_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
		      const struct gc_block *model)
{
	struct gc_heap *heap = access->heap;

	gc_init_block(access, block, class, model->head, model->length);
	memcpy(block->memory, model->memory, GCHEAP_BLOCK_SIZE);
	bitmap_copy(gc_used(block), gc_used(model), GC_BLOCK_CELLS);
	gc_set_live(heap, block, min(READ_ONCE(model->live), block->count));
	block->fresh = READ_ONCE(model->fresh);
	block->young = READ_ONCE(model->young);
	block->role = READ_ONCE(model->role);
	block->age = READ_ONCE(model->age);
	return copy_pins(heap, block, model);
}

/* The parent's block is held while it is read. Nobody else can reach the copy, so it needs no lock. */
static int copy_region(struct gc_heap *heap, struct gc_heap *parent, struct gc_region *model)
{
	struct gc_access from = { .heap = parent };
	int error = 0;

	for (u32 i = 0; i < GC_REGION_BLOCKS && !error; i++) {
		struct gc_block *block = &model->blocks[i];
		struct gc_access to = { .heap = heap };
		struct gc_class *original, *class;

		/* Pairs with the release in gc_init_block(). */
		if (smp_load_acquire(&block->birth[GC_MARKING]) == GC_NEVER)
			continue;
		original = READ_ONCE(block->class);
		class = gc_class(heap, original->type->id, original->size ?: GCHEAP_MAX_HEAP + 8);
		if (IS_ERR(class))
			return PTR_ERR(class);
		gc_enter(&from, model);
		if (gc_is_usable(&from, block) && block->class == original) {
			to.region = gc_claim_at(heap, model->index, READ_ONCE(model->pool),
						BIT_ULL(i));
			error = to.region ? copy_block(&to, &to.region->blocks[i], class, block) :
					    -ENOMEM;
		}
		gc_leave(&from);
	}
	return error;
}

int gc_space_copy(struct gc_heap *heap, struct gc_heap *parent)
{
	int error = gc_types_copy(heap, parent);
	struct gc_region *region;

	gc_set_colours(heap, 0, gc_colours(parent).view, GC_NO_VIEW);
	heap->space->run_epoch = parent->space->run_epoch + 1;
	heap->space->reserve = gc_reserve(parent);
	gc_for_each_region(region, parent) {
		error = error ?: fatal_signal_pending(current) ? -EINTR : 0;
		error = error ?: copy_region(heap, parent, region);
	}
	/* A large object may have been caught half made; all that its first block names must exist. */
	return error ?: gc_add_regions(heap, gc_nr_regions(parent));
}
