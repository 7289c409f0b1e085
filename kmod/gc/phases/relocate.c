// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Relocation, across a flip or in a pause: choosing what is worth moving, moving it, and forgetting where it was.
 *
 * Memory is won back in two ways. Sparse blocks are packed into fewer, and the emptiest regions are
 * vacated whole, so that they can be released or can hold a huge object.
 */
#include "phases.h"

/* A block counts as sparse with no more than this many sixteenths in use. */
#define SPARSE		     12U
#define WORTH_A_FLIP_PERCENT 10U
#define MIN_GAIN_BLOCKS	     4U

/* For each enum gc_compaction: the densest source in sixteenths, and the most blocks in a region to vacate. */
static const struct reach {
	u8 density;
	u8 blocks;
} reaches[] = {
	[GC_COMPACT_WASTE] = { SPARSE },
	[GC_COMPACT_HALF] = { SPARSE, GC_REGION_BLOCKS / 2 },
	[GC_COMPACT_SPARSE] = { SPARSE, GC_REGION_BLOCKS / 2 },
	[GC_COMPACT_TIGHT] = { 16, 7 * GC_REGION_BLOCKS / 8 },
	[GC_COMPACT_ALL] = { 17 },
};

static bool compacts(struct gc_heap *heap, enum gc_compaction how)
{
	return gc_terms(heap)->compaction == how;
}

static struct reach reach_of(struct gc_heap *heap)
{
	return reaches[gc_terms(heap)->compaction];
}

/* What was allocated since marking began is not selected. */
static bool can_move(struct gc_heap *heap, struct gc_block *block)
{
	/* Pairs with the release in gc_init_block(). */
	if (smp_load_acquire(&block->birth[GC_MARKING]) >= gc_main_trace(heap)->limit ||
	    block->state != GC_SMALL || READ_ONCE(block->young) || READ_ONCE(block->fresh) ||
	    READ_ONCE(block->pins) || READ_ONCE(block->moving))
		return false;
	return block->scan || !plat_engine.fails_syscalls || gc_stop_state(heap) == GC_STOP_STOPPED;
}

/* In sixteenths, rounded up, except that only a full block gets 17. */
static u32 density(const struct gc_block *block)
{
	u32 live = READ_ONCE(block->live);

	return live == block->count ? 17 : DIV_ROUND_UP(16 * live, block->count);
}

struct survey {
	u64 sources;
	u64 gain; /* blocks */
};

/* Packs the sparse blocks on paper. A class's `plan.gains` says whether that frees any of its own. */
static void survey_blocks(struct gc_heap *heap, struct survey *survey)
{
	u32 densest = reach_of(heap).density;
	struct gc_region *region;
	struct gc_block *block;

	gc_plan_new_group(heap);
	gc_for_each_region(region, heap) {
		gc_for_each_block(block, region) {
			struct gc_class *class;

			if (!can_move(heap, block) || density(block) > densest)
				continue;
			class = block->class;
			if (class->plan.stamp != heap->space->plan.stamp) {
				class->plan.stamp = heap->space->plan.stamp;
				class->plan.objects = block->count;
				class->plan.gains = false;
			}
			survey->sources++;
			class->plan.objects += READ_ONCE(block->live);
			if (class->plan.objects > block->count) {
				class->plan.objects -= block->count;
			} else {
				class->plan.gains = true;
				survey->gain++;
			}
		}
	}
}

/* The blocks that a region's objects would fill, or more than it has if some cannot move. */
static u32 blocks_needed(struct gc_heap *heap, struct gc_region *region, u32 *in_use)
{
	struct gc_block *block;
	u32 sixteenths = 0;

	*in_use = 0;
	gc_for_each_block(block, region) {
		if (READ_ONCE(block->state) == GC_FREE)
			continue;
		if (!can_move(heap, block))
			return U32_MAX;
		sixteenths += min(density(block), 16U);
		++*in_use;
	}
	return DIV_ROUND_UP(sixteenths, 16);
}

/* Flags the emptiest regions, for as long as the others have room for their objects. */
static void survey_regions(struct gc_heap *heap, struct survey *survey)
{
	u32 most = reach_of(heap).blocks;
	u64 room = gc_free_blocks(heap), needed = 0, vacated = 0;

	for (u32 limit = GC_REGION_BLOCKS / 8; limit <= most; limit += GC_REGION_BLOCKS / 8) {
		for (u32 i = gc_nr_regions(heap); i--; cond_resched()) {
			struct gc_region *region = heap->space->regions[i];
			u32 in_use, blocks = blocks_needed(heap, region, &in_use);

			if (!blocks || blocks > limit || region->vacating ||
			    room < blocks + GC_REGION_BLOCKS - in_use)
				continue;
			room -= blocks + GC_REGION_BLOCKS - in_use;
			needed += blocks;
			vacated += GC_REGION_BLOCKS;
			survey->sources += in_use;
			gc_set_vacating(heap, region, true);
		}
	}
	/* Each kind of object may need a region of its own to go to. */
	needed += compacts(heap, GC_COMPACT_TIGHT) ? 0 : 2 * GC_REGION_BLOCKS;
	if (vacated > needed)
		survey->gain = max(survey->gain, vacated - needed);
}

static bool pays(struct gc_heap *heap, u64 gain)
{
	u32 percent = compacts(heap, GC_COMPACT_HALF) ? 50 : WORTH_A_FLIP_PERCENT;
	u64 worth = max_t(u64, READ_ONCE(heap->space->claimed) * percent / 100, MIN_GAIN_BLOCKS);

	if (compacts(heap, GC_COMPACT_ALL))
		return true;
	if (compacts(heap, GC_COMPACT_TIGHT))
		return gain;
	/* Holes are as good as free blocks, unless the program has shown that it cannot use them. */
	if (compacts(heap, GC_COMPACT_WASTE) && gc_terms(heap)->holes != GC_NO_HOLES)
		gain = min(gain, heap->space->swept.unused_holes >> GCHEAP_BLOCK_SHIFT);
	return gain >= worth;
}

/* Adds the blocks up to @densest, or with 0 those of the regions that are being vacated. */
static void add_sources(struct gc_heap *heap, u32 densest)
{
	bool all = compacts(heap, GC_COMPACT_ALL);
	struct gc_region *region;
	struct gc_block *block;

	gc_for_each_region(region, heap) {
		if (!densest && !region->vacating)
			continue;
		gc_for_each_block(block, region) {
			if (!can_move(heap, block) ||
			    (densest &&
			     (density(block) > densest || !(all || block->class->plan.gains))))
				continue;
			/* The program goes on allocating while this plan ties up free blocks. */
			if (gc_free_blocks(heap) <= heap->phases->plan_floor)
				return;
			gc_plan_add(heap, block, GCHEAP_ROLE_OLD, 0);
		}
	}
}

static void stop_vacating(struct gc_heap *heap, struct gc_region *region)
{
	if (region->vacating)
		gc_set_vacating(heap, region, false);
}

static enum gc_outcome select_sources(struct gc_heap *heap)
{
	const struct gc_plan *plan = &heap->space->plan;
	struct survey survey = {};
	struct gc_region *region;
	u32 busy = READ_ONCE(heap->space->busy);

	WRITE_ONCE(heap->phases->gained, false);
	survey_blocks(heap, &survey);
	survey_regions(heap, &survey);
	if (survey.sources && pays(heap, survey.gain)) {
		gc_plan_begin(heap, survey.sources, gc_colours(heap).epoch + 1, false);
		heap->phases->plan_floor = compacts(heap, GC_COMPACT_WASTE) ?
						   gc_free_blocks(heap) / 2 :
						   0;
		heap->phases->busy_before = busy;
		add_sources(heap, 0);
		if (!compacts(heap, GC_COMPACT_ALL))
			for (u32 densest = 4; densest < reach_of(heap).density; densest += 4)
				add_sources(heap, densest);
		add_sources(heap, reach_of(heap).density);
	}
	if (plan->count)
		return GC_NEXT;
	gc_plan_end(heap);
	gc_for_each_region(region, heap)
		stop_vacating(heap, region);
	return GC_NEXT;
}

const struct gc_verb gc_select = { .begin = select_sources };

static void fill_block(struct gc_access *access, struct gc_block *block)
{
	if (block->feed)
		gc_open(access, block, GC_ALL_PAGES, false);
}

static void relocate(struct gc_worker *worker, struct gc_region *region)
{
	gc_with_blocks(worker->heap, region, 8, fill_block);
}

const struct gc_verb gc_relocate = { .region = relocate };

/* With no remembered set for the blocks that move, every page is searched for pointers to them. */
static enum gc_outcome begin_compacting(struct gc_heap *heap)
{
	gc_plan_take_effect(heap);
	return GC_NEXT;
}

static void compact(struct gc_worker *worker, struct gc_region *region)
{
	gc_with_blocks(worker->heap, region, GC_REGION_BLOCKS, gc_forward_block);
}

static enum gc_outcome forward_roots(struct gc_heap *heap)
{
	gc_forward_roots(heap);
	return GC_NEXT;
}

const struct gc_verb gc_compact = { .begin = begin_compacting,
				    .region = compact,
				    .end = forward_roots };

static enum gc_outcome end_plan(struct gc_heap *heap)
{
	gc_plan_end(heap);
	return GC_NEXT;
}

const struct gc_verb gc_end_compaction = { .begin = end_plan };

static void free_sources(struct gc_worker *worker, struct gc_region *region)
{
	gc_free_sources_of(worker->heap, region);
	stop_vacating(worker->heap, region);
}

static enum gc_outcome note_gain(struct gc_heap *heap)
{
	const struct gc_plan *plan = &heap->space->plan;

	if (gc_terms(heap)->ends_quarantine)
		gc_end_quarantine(heap, true);
	WRITE_ONCE(heap->phases->gained,
		   plan->destinations < plan->count ||
			   READ_ONCE(heap->space->busy) < heap->phases->busy_before);
	return GC_NEXT;
}

const struct gc_verb gc_free_sources = { .region = free_sources, .end = note_gain };

/* Whoever forwards a pointer holds one of these locks from before it reads the colours. */
static void wait_for_forwarders(struct gc_heap *heap)
{
	struct gc_region *region;

	mutex_lock(&heap->marking->finalizers.lock);
	mutex_unlock(&heap->marking->finalizers.lock);
	gc_for_each_region(region, heap) {
		mutex_lock(&region->lock);
		mutex_unlock(&region->lock);
	}
}

static enum gc_outcome drop_forwarding(struct gc_heap *heap)
{
	struct gc_colours colours = gc_colours(heap);

	if (colours.from == GC_NO_VIEW)
		return GC_SKIP;
	gc_set_colours(heap, colours.epoch, colours.view, GC_NO_VIEW);
	wait_for_forwarders(heap);
	gc_plan_end(heap);
	return GC_NEXT;
}

const struct gc_verb gc_drop_forwarding = { .begin = drop_forwarding };
