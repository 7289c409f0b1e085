// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * g1: evacuation pauses that are sized to a goal, and a concurrent marking that finds the emptiest
 * old regions for the mixed pauses after it.
 *
 * The cost model has a price for each young block that a pause collects, and for each byte that it
 * copies and each page that it scans on an old region's account. The prices are fitted to past pauses,
 * rising at once and falling slowly, since a long pause is the worse mistake.
 */
/* checkpatch-ignore: COMPLEX_MACRO (lists of steps) */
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
	u64 old_bytes;		     /* that this pause copies */
	u64 old_pages;		     /* in the remembered sets of its old regions */
	struct gc_vector candidates; /* the emptiest last */
	u64 mixed_pauses;
	u32 regions_per_pause;
	bool mixed; /* the candidates' remembered sets are complete */
};

static u64 eden_blocks(struct gc_heap *heap)
{
	const struct g1 *g1 = gc_state(heap);
	u64 least = min(gc_size(heap).capacity >> (GCHEAP_BLOCK_SHIFT + 5),
			gc_free_blocks(heap) / 4);

	return max(min(READ_ONCE(g1->eden_blocks) ?: heap->config.pause_ns / FIRST_NS_PER_BLOCK,
		       max(gc_eden_room(heap), least)),
		   MIN_EDEN_BLOCKS);
}

static bool eden_is_full(struct gc_heap *heap, bool has_holes)
{
	return READ_ONCE(heap->eden->allocated) >= eden_blocks(heap);
}

static u64 budget_ns(const struct gc_heap *heap)
{
	return heap->config.pause_ns / 100 * GOAL_PERCENT;
}

/* Remembered sets overlap, and together cannot name more pages than there are. */
static u64 old_ns(struct gc_heap *heap, u64 bytes, u64 pages)
{
	const struct g1 *g1 = gc_state(heap);

	pages = min_t(u64, pages, atomic64_read(&heap->eden->old_pages));
	return (bytes + pages * PAGE_AS_BYTES) * (g1->ps_per_byte ?: FIRST_PS_PER_BYTE) / 1000;
}

static bool is_mixed(struct gc_heap *heap)
{
	return ((struct g1 *)gc_state(heap))->mixed;
}

static enum gc_outcome size_survivors(struct gc_heap *heap)
{
	struct g1 *g1 = gc_state(heap);

	/* A marking judges only what is old. */
	if (gc_cycle(heap)->wanted & GC_WANT_ALL_AGES)
		gc_limit_survivors(heap, 0);
	else
		gc_limit_survivors(heap, max(eden_blocks(heap) / 4, SMALL_EDEN_BLOCKS));
	g1->old_bytes = 0;
	g1->old_pages = 0;
	return GC_NEXT;
}

/* Sorted, these put the emptiest regions last, and among equals the lowest. */
static u64 as_candidate(const struct gc_region *region, u64 bytes)
{
	return ~(DIV_ROUND_UP(bytes, DENSITY_STEP) << 56 | (u64)region->index << 32 | bytes);
}

static struct gc_region *region_of(struct gc_heap *heap, u64 candidate)
{
	return heap->space->regions[~candidate >> 32 & GENMASK(23, 0)];
}

static u32 bytes_of(u64 candidate)
{
	return ~candidate;
}

static bool fits(struct gc_heap *heap, const struct g1 *g1, u64 candidate)
{
	u64 pages = g1->old_pages + gc_notes(region_of(heap, candidate))->remembered_set.count;
	u64 bytes = g1->old_bytes + bytes_of(candidate);

	return old_ns(heap, bytes, pages) <= budget_ns(heap) / 2 &&
	       bytes <= (gc_free_blocks(heap) << GCHEAP_BLOCK_SHIFT) / 2;
}

/* Takes a share of the candidates, emptiest first, as far as time and free memory allow. */
static void take_candidates(struct gc_heap *heap, struct g1 *g1)
{
	for (u32 taken = 0; g1->candidates.count && taken < g1->regions_per_pause; cond_resched()) {
		u64 candidate = g1->candidates.items[g1->candidates.count - 1];
		struct gc_region *region = region_of(heap, candidate);

		if (taken && !fits(heap, g1, candidate))
			return;
		g1->candidates.count--;
		gc_track_region(region, false);
		/* One that would be too much even alone is left to a full collection. */
		if (!fits(heap, g1, candidate))
			continue;
		g1->old_bytes += bytes_of(candidate);
		g1->old_pages += gc_notes(region)->remembered_set.count;
		gc_collect_region(heap, region);
		taken++;
	}
}

static enum gc_outcome add_old_regions(struct gc_heap *heap)
{
	struct g1 *g1 = gc_state(heap);

	take_candidates(heap, g1);
	g1->mixed = g1->candidates.count;
	WRITE_ONCE(g1->mixed_pauses, g1->mixed_pauses + 1);
	return GC_NEXT;
}

static u64 refit(u64 price, u64 seen)
{
	return seen > price ? seen : (3 * price + seen) / 4;
}

static enum gc_outcome fit_model(struct gc_heap *heap)
{
	struct g1 *g1 = gc_state(heap);
	const struct gc_eden *eden = heap->eden;
	u64 ns = ktime_get_ns() - heap->run->schedule.of_pause.start_ns;
	u64 for_young = budget_ns(heap) / (g1->mixed ? 2 : 1), blocks;
	u64 work = eden->copied + eden->rescanned * PAGE_AS_BYTES;

	if (work > GCHEAP_REGION_SIZE / 4)
		g1->ps_per_byte = refit(g1->ps_per_byte, ns * 1000 / work);
	ns -= min(ns - ns / 4, old_ns(heap, g1->old_bytes, g1->old_pages));
	if (!(gc_cycle(heap)->wanted & GC_WANT_DUE))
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
	struct g1 *g1 = gc_state(heap);

	while (g1->candidates.count)
		gc_track_region(region_of(heap, g1->candidates.items[--g1->candidates.count]),
				false);
	g1->mixed = false;
	return GC_NEXT;
}

static enum gc_outcome pick_candidates(struct gc_heap *heap)
{
	struct g1 *g1 = gc_state(heap);
	struct gc_region *region;
	u64 waste = 0;
	u32 blocks;

	gc_for_each_region(region, heap) {
		u64 bytes = gc_movable_bytes(region, &blocks);

		if (blocks < 2 || bytes * 100 >= blocks * GCHEAP_BLOCK_SIZE * CANDIDATE_PERCENT ||
		    !gc_vector_push(heap, &g1->candidates, as_candidate(region, bytes)))
			continue;
		gc_track_region(region, true);
		waste += blocks * GCHEAP_BLOCK_SIZE - bytes;
	}
	if (g1->candidates.count)
		gc_vector_sort(&g1->candidates);
	return waste * 100 < gc_old_bytes(heap) * WASTE_PERCENT ? drop_candidates(heap) : GC_NEXT;
}

static bool has_candidates(struct gc_heap *heap)
{
	return ((struct g1 *)gc_state(heap))->candidates.count;
}

static enum gc_outcome allow_mixed(struct gc_heap *heap)
{
	struct g1 *g1 = gc_state(heap);

	g1->mixed = g1->candidates.count;
	if (g1->mixed)
		WRITE_ONCE(g1->eden_blocks, DIV_ROUND_UP(g1->eden_blocks, 2));
	g1->regions_per_pause = DIV_ROUND_UP(g1->candidates.count, MIXED_PAUSES);
	return GC_NEXT;
}

static const struct gc_verb size_young = { .begin = size_survivors };
static const struct gc_verb add_old = { .begin = add_old_regions };
static const struct gc_verb fit = { .begin = fit_model };
static const struct gc_verb unpick = { .begin = drop_candidates };
static const struct gc_verb pick = { .begin = pick_candidates };
static const struct gc_verb start_mixed = { .begin = allow_mixed };

/* clang-format off */
static const struct gc_step young[] = {
	{ GC_STEP(PAUSE, EVACUATE, "Pause Young (Normal)", &size_young) },
	GC_EVACUATION_STEPS,
	{ GC_STEP(PART, EVACUATE, "Predict", &fit) },
	{}
};

static const struct gc_step mixed[] = {
	{ GC_STEP(PAUSE, EVACUATE, "Pause Young (Mixed)", &size_young, &add_old) },
	GC_EVACUATION_STEPS,
	{ GC_STEP(PART, EVACUATE, "Predict", &fit) },
	{}
};

static const struct gc_step mark_again = { GC_STEP(YIELDING, MARK, "Concurrent Mark", &gc_mark) };

#define BEFORE_REMARK \
	{ GC_STEP(PAUSE, MARK_START, "Pause Young (Concurrent Start)", &unpick, &size_young) }, \
	GC_EVACUATION_STEPS, \
	{ GC_STEP(PART, MARK_START, "Initial Mark", &gc_clear_marks, &gc_root_survivors, \
		  &gc_start_marking, &gc_spare_new, &gc_scan_roots, &fit) }, \
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Scan Root Regions", &gc_scan_survivors) }, \
	{ GC_STEP(YIELDING, MARK, "Concurrent Mark", &gc_mark_other_roots, &gc_mark) }

#define AFTER_REMARK \
	{ GC_STEP(CONCURRENT, REFERENCES, "Concurrent References", GC_PROCESS_REFERENCES) }, \
	GC_VERIFY_STEP, \
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent Sweep", GC_SWEEP, &pick) }, \
	{ GC_STEP(YIELDING, SWEEP, "Concurrent Rebuild Remembered Sets", \
		  &gc_rebuild_remembered), .when = has_candidates }, \
	{ GC_STEP(PAUSE, RESET, "Pause Cleanup", &start_mixed) }, \
	{ GC_STEP(CONCURRENT, MARK_FREE, "Concurrent Cleanup", &gc_free_snapshots) }

static const struct gc_step marking[] = {
	BEFORE_REMARK,
	{ GC_STEP(PAUSE, MARK_END, "Pause Remark", &gc_end_marking), .retry = &mark_again },
	AFTER_REMARK,
	{}
};

/* With no snapshot, the remark empties the eden, which shows the marker what has been written. */
static const struct gc_step updating[] = {
	BEFORE_REMARK,
	{ GC_STEP(PAUSE, MARK_END, "Pause Remark", &size_young, GC_EVACUATE, &gc_scan_roots,
		  &gc_end_marking), .retry = &mark_again },
	AFTER_REMARK,
	{}
};

static const struct gc_step full[] = {
	{ GC_STEP(PAUSE, NONE, "Pause Full", &unpick) },
	GC_FULL_STEPS,
	{}
};
/* clang-format on */

static bool should_mark(struct gc_heap *heap, u32 wanted)
{
	u64 threshold = gc_size(heap).capacity / 100 * heap->config.ihop;

	if (wanted & GC_WANT_CONCURRENT)
		return true;
	if (wanted & GC_WANT_YOUNG || is_mixed(heap))
		return false;
	return wanted & GC_WANT_TRIM || gc_old_bytes(heap) >= threshold || gc_full_is_due(heap);
}

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	struct gc_terms terms;

	if (wanted & GC_WANT_THOROUGH ||
	    (heap->eden->failed && wanted & (GC_WANT_DUE | GC_WANT_WHOLE)))
		return (struct gc_script){ full, gc_terms_for(heap, wanted, false, GC_STOPPED) };
	if (!should_mark(heap, wanted))
		return (struct gc_script){ is_mixed(heap) ? mixed : young,
					   gc_terms_for(heap, wanted, true, GC_STOPPED) };
	terms = gc_terms_for(heap, wanted, false,
			     wanted & GCHEAP_START_INCREMENTAL ? GC_INCREMENTAL_UPDATE :
								 GC_SNAPSHOT);
	return (struct gc_script){ terms.tracking == GC_INCREMENTAL_UPDATE ? updating : marking,
				   terms };
}

static void destroy(struct gc_heap *heap)
{
	gc_vector_free(heap, &((struct g1 *)gc_state(heap))->candidates);
}

static void read_stats(struct gc_heap *heap, struct gcheap_stats *stats)
{
	stats->mixed_cycles = READ_ONCE(((struct g1 *)gc_state(heap))->mixed_pauses);
}

const struct gc_collector gc_g1 = {
	.nursery = &gc_eden_nursery,
	.is_due = eden_is_full,
	.choose = choose,
	.interrupt = young,
	.state_size = sizeof(struct g1),
	.destroy = destroy,
	.read_stats = read_stats,
};
