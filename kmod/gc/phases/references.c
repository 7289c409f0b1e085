// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * After a full marking: clearing soft, weak and phantom references and ephemerons, and queueing
 * finalizable objects. Each kind of reference has blocks of its own, so none has to be listed.
 */
#include "phases.h"

static void clear_block(const struct gc_colours *colours, struct gc_block *block)
{
	bool fresh = READ_ONCE(block->fresh) && !gc_granted_since_marking(colours->heap, block);

	/* Unmarked references too, since a finalizer may yet bring them back. */
	for (u32 cell = 0; cell < block->count; cell++) {
		u64 *words = block->memory + 2UL * cell, target;

		if (!fresh && !test_bit(cell, gc_used(block)))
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
	struct gc_trace *trace = gc_main_trace(heap);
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
	gc_stop_marking(heap);
	return GC_NEXT;
}

static enum gc_outcome skip_unless_clearing(struct gc_heap *heap)
{
	return !heap->marking->young && READ_ONCE(heap->space->types.has_weak) ? GC_NEXT : GC_SKIP;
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

static enum gc_outcome begin_finalizing(struct gc_heap *heap)
{
	return !heap->marking->young && gc_doom_finalizable(heap) ? GC_NEXT : GC_SKIP;
}

static enum gc_outcome end_finalizing(struct gc_heap *heap)
{
	gc_queue_doomed(heap);
	return GC_NEXT;
}

const struct gc_verb gc_finalize = { begin_finalizing, NULL, gc_mark_slice, end_finalizing };
