// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The verbs that change what is mapped: flipping to another view, tearing down the old one, and
 * healing ahead of the program.
 */
#include "phases.h"

/* A faulting thread may have to wait for this many blocks to be healed. */
#define HEAL_BATCH 8U

void gc_adopt_view(struct gc_heap *heap)
{
	u8 view = gc_colours(heap).view;

	heap->phases->last_mapped = view == GCHEAP_REMAPPED ? GCHEAP_MAPPED1 : view;
}

void gc_phases_init(struct gc_heap *heap, struct gc_phases *phases)
{
	heap->phases = phases;
	phases->old_view = GC_NO_VIEW;
	gc_adopt_view(heap);
}

static void premap_block(struct gc_access *access, struct gc_block *block)
{
	if (block->state != GC_FREE && !block->scan && !block->feed && !block->moving)
		gc_open(access, block, GC_ALL_PAGES, true);
}

static void premap(struct gc_worker *worker, struct gc_region *region)
{
	gc_with_blocks(worker->heap, region, GC_REGION_BLOCKS / 2, premap_block);
}

static enum gc_outcome aim(struct gc_heap *heap, u8 view)
{
	gc_aim(heap, view);
	return GC_NEXT;
}

static enum gc_outcome aim_at_mapped(struct gc_heap *heap)
{
	struct gc_phases *phases = heap->phases;

	if (!gc_terms(heap)->flips)
		return GC_SKIP;
	phases->last_mapped = phases->last_mapped == GCHEAP_MAPPED0 ? GCHEAP_MAPPED1 :
								      GCHEAP_MAPPED0;
	return aim(heap, phases->last_mapped);
}

static enum gc_outcome aim_at_remapped(struct gc_heap *heap)
{
	return gc_has_plan(heap) ? aim(heap, GCHEAP_REMAPPED) : GC_SKIP;
}

static enum gc_outcome aim_at_next(struct gc_heap *heap)
{
	return gc_has_plan(heap) ? aim(heap, (gc_colours(heap).view + 1) % GCHEAP_RAW) : GC_SKIP;
}

const struct gc_verb gc_aim_at_mapped = { .begin = aim_at_mapped, .region = premap };
const struct gc_verb gc_aim_at_remapped = { .begin = aim_at_remapped, .region = premap };
const struct gc_verb gc_aim_at_next = { .begin = aim_at_next, .region = premap };

static enum gc_outcome flip(struct gc_heap *heap)
{
	if (heap->barrier->next_view == GC_NO_VIEW)
		return GC_SKIP;
	heap->phases->old_view = gc_colours(heap).view;
	gc_flip_views(heap);
	return GC_NEXT;
}

const struct gc_verb gc_flip = { .begin = flip };

bool gc_has_flipped(struct gc_heap *heap)
{
	return heap->phases->old_view != GC_NO_VIEW;
}

static enum gc_outcome skip_unless_flipped(struct gc_heap *heap)
{
	return gc_has_flipped(heap) ? GC_NEXT : GC_SKIP;
}

/* Rule "unmapped before reused": no flip comes until this has run for every region. */
static void tear_down(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_access access = { .heap = worker->heap };
	struct gc_block *block;

	gc_enter(&access, region);
	if (access.extent.frames) {
		gc_for_each_block(block, region) {
			gc_change(&access, GC_UNMAP, worker->heap->phases->old_view, block,
				  GC_ALL_PAGES);
			/* A marking that began with the flip sees all that was written before it. */
			if (block->dirty && !block->writable && gc_is_marking(worker->heap))
				gc_set_clean(&access, block);
		}
	}
	gc_leave(&access);
}

static enum gc_outcome end_tear_down(struct gc_heap *heap)
{
	heap->phases->old_view = GC_NO_VIEW;
	return GC_NEXT;
}

const struct gc_verb gc_tear_down = {
	.begin = skip_unless_flipped,
	.region = tear_down,
	.end = end_tear_down,
};

static enum gc_outcome skip_if_healed(struct gc_heap *heap)
{
	return heap->phases->healed_epoch == gc_colours(heap).epoch ? GC_SKIP : GC_NEXT;
}

static void heal_block(struct gc_access *access, struct gc_block *block)
{
	if (block->mapped != GC_ALL_PAGES && gc_is_usable(access, block))
		gc_open(access, block, ~block->mapped, false);
}

static void heal(struct gc_worker *worker, struct gc_region *region)
{
	gc_with_blocks(worker->heap, region, HEAL_BATCH, heal_block);
}

/* Rule "nothing left stale": colours recur, so the table of finalizers is healed too. */
static enum gc_outcome heal_the_rest(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, NULL);

	gc_visit_finalizers(heap, &visitor, true);
	heap->phases->healed_epoch = visitor.colours.epoch;
	return GC_NEXT;
}

const struct gc_verb gc_heal = { .begin = skip_if_healed, .region = heal, .end = heal_the_rest };
