// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Copying a frozen heap for a forked child: the same objects at the same addresses, in the same
 * colour, with only the forking thread. Any marking is abandoned, so the child's first is a full one.
 */
#include <linux/err.h>

#include "control.h"
#include "tracing.h"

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
	atomic_add(block->pins, &heap->roots.pins);
	return 0;
}

static int copy_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
		      const struct gc_block *model)
{
	struct gc_heap *heap = access->heap;

	gc_init_block(access, block, class, model->head, model->length);
	memcpy(block->memory, model->memory, GCHEAP_BLOCK_SIZE);
	bitmap_copy(gc_used(block), gc_used(model), GC_BLOCK_SLOTS);
	gc_set_live(heap, block, min(READ_ONCE(model->live), block->count));
	block->fresh = READ_ONCE(model->fresh);
	block->young = READ_ONCE(model->young);
	block->role = READ_ONCE(model->role);
	block->age = READ_ONCE(model->age);
	if (heap->collector->has_eden && block->young && gc_has_objects(block))
		list_add_tail(&block->link, &heap->eden.young);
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

static int copy_threads(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_threads *threads = &parent->threads;

	guard(mutex)(&parent->lock);
	if (threads->capacity && gc_threads_reserve(heap, threads->capacity))
		return -ENOMEM;
	for (u32 i = 0; i < threads->capacity; i++) {
		const struct gc_thread *model = &threads->table[i];

		if (model->state == GC_DETACHED || model->tid != threads->freezer)
			continue;
		heap->threads.table[i] = (struct gc_thread){
			.record = model->record,
			.polled = model->polled,
		};
		gc_update_thread(heap, &heap->threads.table[i], GC_BLOCKED, model->tid, false);
	}
	return 0;
}

static int copy_finalizers(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_vector *objects = &heap->finalizers.objects;

	guard(mutex)(&parent->finalizers.lock);
	if (!gc_vector_append(heap, objects, parent->finalizers.objects.items,
			      parent->finalizers.objects.count))
		return -ENOMEM;
	for (size_t i = 0; i < objects->count; i++)
		objects->items[i] &= ~GC_DOOMED;
	heap->finalizers.queued = parent->finalizers.queued;
	return 0;
}

static void copy_settings(struct gc_heap *heap, struct gc_heap *parent)
{
	u8 view = gc_colours(parent).view;

	gc_set_colours(heap, 0, view, GC_NO_VIEW);
	heap->last_mapped = view == GCHEAP_REMAPPED ? GCHEAP_MAPPED1 : view;
	heap->run_epoch = parent->run_epoch + 1;
	heap->roots.slots = parent->roots.slots;
	heap->eden.to_space = parent->eden.to_space;
	heap->space.reserve = gc_reserve(parent);
	heap->pacer.min = READ_ONCE(parent->pacer.min);
	heap->pacer.growth = READ_ONCE(parent->pacer.growth);
	heap->pacer.has_weak = READ_ONCE(parent->pacer.has_weak);
	atomic64_set(&heap->pacer.external, atomic64_read(&parent->pacer.external));
}

static int copy_heap(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_vector *globals = &parent->roots.globals;
	struct gc_region *region;
	int error;

	/* Held throughout, it keeps the parent from being thawed. */
	guard(mutex)(&parent->roots.lock);
	if (!parent->roots.frozen)
		return -EINVAL;
	copy_settings(heap, parent);
	if (!gc_vector_append(heap, &heap->roots.globals, globals->items, globals->count))
		return -ENOMEM;
	error = gc_types_copy(heap, parent)	   ?:
			copy_threads(heap, parent) ?:
						     copy_finalizers(heap, parent);
	gc_for_each_region(region, parent) {
		error = error ?: fatal_signal_pending(current) ? -EINTR : 0;
		error = error ?: copy_region(heap, parent, region);
	}
	/* A large object may have been caught half made; all that its first block names must exist. */
	return error ?: gc_add_regions(heap, gc_nr_regions(parent));
}

struct gc_heap *gc_heap_clone(struct gc_platform *platform, struct gc_heap *parent)
{
	struct gc_heap *heap = gc_heap_create(platform, &parent->config);
	int error;

	if (IS_ERR(heap))
		return heap;
	error = copy_heap(heap, parent);
	if (!error)
		return heap;
	gc_heap_destroy(heap);
	return ERR_PTR(error);
}

static void reopen_block(struct gc_access *access, struct gc_block *block)
{
	if (block->state == GC_FREE)
		return;
	if (block->raw)
		gc_change(access, GC_MAP_WRITE, GCHEAP_RAW, block, GC_ALL_PAGES);
	gc_open(access, block, GC_ALL_PAGES, true);
}

void gc_reopen(struct gc_heap *heap)
{
	struct gc_region *region;

	gc_for_each_region(region, heap)
		gc_with_blocks(heap, region, GC_REGION_BLOCKS, reopen_block);
	guard(mutex)(&heap->finalizers.lock);
	if (heap->finalizers.queued)
		gc_announce_finalizable(heap);
}
