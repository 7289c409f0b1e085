// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * g1: evacuation pauses that are sized to a goal, and a concurrent marking that finds the emptiest
 * old regions for the mixed pauses after it.
 *
 * The cost model has a price for each young block that a pause collects, and for each byte that it
 * copies and each page that it scans on an old region's account. The prices are fitted to past pauses,
 * rising at once and falling slowly, since a long pause is the worse mistake.
 */
#include "collectors.h"

#define MIN_EDEN_BLOCKS	   4ULL
#define SMALL_EDEN_BLOCKS  32ULL
#define GOAL_PERCENT	   50U /* of the pause goal, which leaves room for being wrong */
#define CANDIDATE_PERCENT  85U /* an old region that is any fuller is not worth copying */
#define WASTE_PERCENT	   5U  /* of the heap, which is not worth any mixed pause */
#define MIXED_PAUSES	   2U  /* the candidates are spread over at least this many */
#define DENSITY_STEP	   (GCHEAP_REGION_SIZE / 32) /* candidates closer than this count as equal */
#define PAGE_AS_BYTES	   2048U /* scanning a page takes about as long as copying so many */
#define FIRST_NS_PER_BLOCK (200 * NSEC_PER_USEC)
#define FIRST_PS_PER_BYTE  1000U

struct g1 {
	u64 eden_blocks;
	u64 ns_per_block;
	u64 ps_per_byte;
	u64 old_bytes; /* that this pause copies */
	u64 old_pages; /* in the remembered sets of its old regions */
	u32 candidates;
	u32 regions_per_pause;
	bool mixed; /* the candidates' remembered sets are complete */
};

static u64 eden_blocks(struct gc_heap *heap)
{
	const struct g1 *g1 = heap->policy;
	u64 least = min(READ_ONCE(heap->pacer.capacity) >> (GCHEAP_BLOCK_SHIFT + 5),
			gc_free_blocks(heap) / 4);

	return max(min(READ_ONCE(g1->eden_blocks) ?: heap->config.pause_ns / FIRST_NS_PER_BLOCK,
		       max(gc_eden_room(heap), least)),
		   MIN_EDEN_BLOCKS);
}

static bool eden_is_full(struct gc_heap *heap, bool has_holes)
{
	return READ_ONCE(heap->eden.allocated) >= eden_blocks(heap);
}

static u64 budget_ns(const struct gc_heap *heap)
{
	return heap->config.pause_ns / 100 * GOAL_PERCENT;
}

/* Remembered sets overlap, and together cannot name more pages than there are. */
static u64 old_ns(struct gc_heap *heap, u64 bytes, u64 pages)
{
	const struct g1 *g1 = heap->policy;

	pages = min_t(u64, pages, atomic64_read(&heap->eden.old_pages));
	return (bytes + pages * PAGE_AS_BYTES) * (g1->ps_per_byte ?: FIRST_PS_PER_BYTE) / 1000;
}

static bool is_mixed(struct gc_heap *heap)
{
	return ((struct g1 *)heap->policy)->mixed;
}

static bool is_normal(struct gc_heap *heap)
{
	return !is_mixed(heap);
}

static enum gc_outcome size_survivors(struct gc_heap *heap)
{
	struct g1 *g1 = heap->policy;

	heap->eden.survivor_limit = max(eden_blocks(heap) / 4, SMALL_EDEN_BLOCKS);
	g1->old_bytes = 0;
	g1->old_pages = 0;
	return GC_NEXT;
}

static bool fits(struct gc_heap *heap, const struct g1 *g1, const struct gc_region *region)
{
	u64 bytes = g1->old_bytes + region->candidate_bytes;

	return old_ns(heap, bytes, g1->old_pages + region->remembered_set.count) <=
		       budget_ns(heap) / 2 &&
	       bytes <= (gc_free_blocks(heap) << GCHEAP_BLOCK_SHIFT) / 2;
}

/* Takes a share of the candidates, emptiest first, as far as time and free memory allow. */
static void take_candidates(struct gc_heap *heap, struct g1 *g1)
{
	struct gc_region *region;
	u32 taken = 0;

	for (u64 most = DENSITY_STEP; g1->candidates && most <= GCHEAP_REGION_SIZE;
	     most += DENSITY_STEP) {
		gc_for_each_region(region, heap) {
			if (!region->candidate || region->candidate_bytes > most)
				continue;
			if (taken == g1->regions_per_pause || (taken && !fits(heap, g1, region)))
				return;
			g1->candidates--;
			region->candidate = false;
			/* One that would be too much even alone is left to a full collection. */
			if (!fits(heap, g1, region))
				continue;
			g1->old_bytes += region->candidate_bytes;
			g1->old_pages += region->remembered_set.count;
			gc_collect_region(heap, region);
			taken++;
		}
	}
}

static enum gc_outcome add_old_regions(struct gc_heap *heap)
{
	struct g1 *g1 = heap->policy;

	take_candidates(heap, g1);
	g1->mixed = g1->candidates;
	atomic64_inc(&heap->counters.mixed_cycles);
	return GC_NEXT;
}

static u64 refit(u64 price, u64 seen)
{
	return seen > price ? seen : (3 * price + seen) / 4;
}

static enum gc_outcome fit_model(struct gc_heap *heap)
{
	struct g1 *g1 = heap->policy;
	const struct gc_eden *eden = &heap->eden;
	u64 ns = ktime_get_ns() - heap->schedule.of_pause.start_ns;
	u64 for_young = budget_ns(heap) / (g1->mixed ? 2 : 1), blocks;
	u64 work = eden->copied + eden->rescanned * PAGE_AS_BYTES;

	if (work > GCHEAP_REGION_SIZE / 4)
		g1->ps_per_byte = refit(g1->ps_per_byte, ns * 1000 / work);
	ns -= min(ns - ns / 4, old_ns(heap, g1->old_bytes, g1->old_pages));
	if (!gc_wanted(heap, GC_WANT_DUE))
		return GC_NEXT;
	g1->ns_per_block = refit(g1->ns_per_block, ns / (eden->collected_young + 1) + 1);
	blocks = for_young / g1->ns_per_block;
	blocks -= min(blocks / 2, eden->survivors);
	WRITE_ONCE(g1->eden_blocks,
		   clamp(blocks, 1ULL, 4 * max(eden->collected_young, SMALL_EDEN_BLOCKS)));
	return GC_NEXT;
}

static enum gc_outcome drop_candidates(struct gc_heap *heap)
{
	struct g1 *g1 = heap->policy;
	struct gc_region *region;

	gc_for_each_region(region, heap)
		region->candidate = false;
	g1->candidates = 0;
	g1->mixed = false;
	return GC_NEXT;
}

static enum gc_outcome pick_candidates(struct gc_heap *heap)
{
	struct g1 *g1 = heap->policy;
	struct gc_region *region;
	u64 waste = 0;
	u32 blocks;

	gc_for_each_region(region, heap) {
		region->candidate_bytes = gc_movable_bytes(region, &blocks);
		region->candidate = blocks > 1 &&
				    region->candidate_bytes * 100 <
					    blocks * GCHEAP_BLOCK_SIZE * CANDIDATE_PERCENT;
		g1->candidates += region->candidate;
		if (region->candidate)
			waste += blocks * GCHEAP_BLOCK_SIZE - region->candidate_bytes;
	}
	return waste * 100 < gc_old_bytes(heap) * WASTE_PERCENT ? drop_candidates(heap) : GC_NEXT;
}

static bool has_candidates(struct gc_heap *heap)
{
	return ((struct g1 *)heap->policy)->candidates;
}

static enum gc_outcome allow_mixed(struct gc_heap *heap)
{
	struct g1 *g1 = heap->policy;

	g1->mixed = g1->candidates;
	if (g1->mixed)
		WRITE_ONCE(g1->eden_blocks, DIV_ROUND_UP(g1->eden_blocks, 2));
	g1->regions_per_pause = DIV_ROUND_UP(g1->candidates, MIXED_PAUSES);
	return GC_NEXT;
}

static const struct gc_verb size_young = { .begin = size_survivors };
static const struct gc_verb add_old = { .begin = add_old_regions };
static const struct gc_verb fit = { .begin = fit_model };
static const struct gc_verb unpick = { .begin = drop_candidates };
static const struct gc_verb pick = { .begin = pick_candidates };
static const struct gc_verb start_mixed = { .begin = allow_mixed };

static const struct gc_step young[] = {
	GC_STEP_IF(is_normal, GC_PAUSE, EVACUATE, "Pause Young (Normal)", &size_young),
	GC_STEP_IF(is_mixed, GC_PAUSE, EVACUATE, "Pause Young (Mixed)", &size_young, &add_old),
	GC_EVACUATION_STEPS,
	GC_STEP(GC_PART, EVACUATE, "Predict", &fit),
	{}
};

static const struct gc_step marking[] = {
	GC_STEP(GC_PAUSE, MARK_START, "Pause Young (Concurrent Start)", &unpick, &size_young),
	GC_EVACUATION_STEPS,
	GC_STEP(GC_PART, MARK_START, "Initial Mark", &gc_prepare_marking, &gc_root_survivors,
		&gc_start_marking, &gc_mark_roots, &fit),
	GC_STEP(GC_CONCURRENT, PREPARE, "Concurrent Scan Root Regions", &gc_scan_survivors),
	GC_STEP(GC_YIELDING, MARK, "Concurrent Mark", &gc_mark_other_roots, &gc_mark),
	GC_STEP(GC_PAUSE, MARK_END, "Pause Remark", &gc_end_marking),
	GC_STEP(GC_CONCURRENT, REFERENCES, "Concurrent References", GC_PROCESS_REFERENCES),
	GC_VERIFY_STEP,
	GC_STEP(GC_CONCURRENT, SWEEP, "Concurrent Sweep", &gc_sweep, &pick),
	GC_STEP_IF(has_candidates, GC_YIELDING, SWEEP, "Concurrent Rebuild Remembered Sets",
		   &gc_rebuild_remembered),
	GC_STEP(GC_PAUSE, RESET, "Pause Cleanup", &start_mixed),
	GC_STEP(GC_CONCURRENT, MARK_FREE, "Concurrent Cleanup", &gc_free_snapshots),
	{}
};

static const struct gc_step full[] = { GC_STEP(GC_PAUSE, NONE, "Pause Full", &unpick),
				       GC_FULL_STEPS,
				       {} };

static bool should_mark(struct gc_heap *heap)
{
	u64 threshold = READ_ONCE(heap->pacer.capacity) / 100 * heap->config.ihop;

	return !is_mixed(heap) && (gc_old_bytes(heap) >= threshold || gc_full_is_due(heap));
}

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	if (wanted & GC_WANT_THOROUGH || (heap->eden.failed && wanted != GC_WANT_YOUNG))
		return (struct gc_script){ full };
	if (wanted & GC_WANT_CONCURRENT || (wanted == GC_WANT_DUE && should_mark(heap)))
		return (struct gc_script){ marking };
	return (struct gc_script){ young, true };
}

const struct gc_collector gc_g1 = {
	.name = "g1",
	.moves = true,
	.has_eden = true,
	.state_size = sizeof(struct g1),
	.is_due = eden_is_full,
	.choose = choose,
	.interrupt = young,
};
