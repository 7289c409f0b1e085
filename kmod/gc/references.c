// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Soft, weak and phantom references and ephemerons: reading them while marking, and clearing them
 * after it. Each kind has blocks of its own, so they are found without being listed.
 */
#include "tracing.h"

/* Rule "weak read": while marking the target is kept, and afterwards an unmarked one is not shown. */
int gc_keep(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_colours colours = gc_colours(heap);
	u64 offset = word->value - colours.good;

	if (!gc_is_good(&colours, word->value) || !gc_has_reference_tag(&colours, word->value))
		return 0;
	if (!(word->flags & GCHEAP_KEEP_PEEK))
		gc_keep_alive(heap, offset);

	guard(mutex)(&heap->marking.lock);
	if (heap->marking.state == GC_CLEARING && !gc_is_live(heap, offset))
		word->value = 0;
	return 0;
}

static void clear_block(const struct gc_colours *colours, struct gc_block *block)
{
	bool fresh = READ_ONCE(block->fresh) && !gc_granted_since_marking(colours->heap, block);

	/* Unmarked references too, since a finalizer may yet bring them back. */
	for (u32 slot = 0; slot < block->count; slot++) {
		u64 *words = block->memory + 2UL * slot, target;

		if (!fresh && !test_bit(slot, gc_used(block)))
			continue;
		target = READ_ONCE(words[0]);
		if (!gc_is_reference(colours, target) ||
		    gc_is_live(colours->heap, gc_resolve(colours, target)))
			continue;
		WRITE_ONCE(words[0], 0);
		WRITE_ONCE(words[1], 0);
	}
}

static void clear_region(struct gc_heap *heap, struct gc_region *region, bool phantom)
{
	struct gc_trace *trace = gc_marking(heap);
	struct gc_colours colours = gc_colours(heap);
	struct gc_block *block;

	gc_for_each_block(block, region) {
		/* Pairs with the release in gc_init_block(). */
		if (smp_load_acquire(&block->birth[GC_MARKING]) >= trace->limit)
			continue;
		if (block->scan > trace->strongest && block->scan <= GC_SCAN_EPHEMERON &&
		    (block->scan == GC_SCAN_PHANTOM) == phantom)
			clear_block(&colours, block);
	}
}

static enum gc_outcome stop_hiding(struct gc_heap *heap)
{
	gc_forget_ephemerons(heap);
	gc_set_mark_state(heap, GC_NOT_MARKING);
	gc_tell(heap, weak_barrier, 0);
	return GC_NEXT;
}

static enum gc_outcome skip_unless_clearing(struct gc_heap *heap)
{
	return !heap->marking.young && READ_ONCE(heap->pacer.has_weak) ? GC_NEXT : GC_SKIP;
}

static enum gc_outcome begin_weak(struct gc_heap *heap)
{
	if (skip_unless_clearing(heap) == GC_NEXT)
		return GC_NEXT;
	stop_hiding(heap);
	return GC_SKIP;
}

static void clear_weak(struct gc_worker *worker, struct gc_region *region)
{
	clear_region(worker->heap, region, false);
}

static void clear_phantom(struct gc_worker *worker, struct gc_region *region)
{
	clear_region(worker->heap, region, true);
}

const struct gc_verb gc_clear_weak = { .begin = begin_weak,
				       .region = clear_weak,
				       .end = stop_hiding };
const struct gc_verb gc_clear_phantom = { .begin = skip_unless_clearing, .region = clear_phantom };
