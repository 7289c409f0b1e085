// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * From why a cycle is wanted to the terms on which it runs.
 */
#include "collectors.h"

#define SCATTERED_FAULTS  17U /* so many in two cycles are likely to be followed by more */
#define MOST_INEXACT	  6U /* markings in a row; the exact one after them may need a long pause */
#define SHORT_PAUSE_PAGES 256U /* where a snapshot can be had, a longer remark is not worth it */

static u8 compaction_for(u32 wanted)
{
	if (wanted & GC_WANT_MOVE_ALL)
		return GC_COMPACT_ALL;
	if (wanted & GC_WANT_LAST_RESORT)
		return GC_COMPACT_TIGHT;
	if (wanted & GC_WANT_FULL)
		return GC_COMPACT_SPARSE;
	return wanted & GC_WANT_TRIM ? GC_COMPACT_HALF : GC_COMPACT_WASTE;
}

/* Rule "exact at last": short of memory a snapshot keeps dead objects' targets, but not for ever. */
static u8 possible_tracking(struct gc_heap *heap, bool young, u8 tracking)
{
	if (tracking == GC_STOPPED || heap->barrier->means == GCHEAP_UNTRACKED)
		return GC_STOPPED;
	if (!plat_engine.has_views || (!young && heap->marking->inexact_run >= MOST_INEXACT))
		return GC_INCREMENTAL_UPDATE;
	return tracking;
}

/* With views, a young cycle leaves the old pages protected, and then costs nothing for their number. */
static u8 tracker_for(struct gc_heap *heap, bool young)
{
	return gc_can_gather(heap) && !(young && plat_engine.has_views) ? GC_GATHERED : GC_TRAPPED;
}

struct gc_terms gc_terms_for(struct gc_heap *heap, u32 wanted, bool young, u8 tracking)
{
	bool last_resort = wanted & GC_WANT_LAST_RESORT, thorough = wanted & GC_WANT_THOROUGH;
	bool paused = last_resort && !heap->traits.self_stopping;
	struct gc_terms terms = {
		.young = young,
		.paused = paused,
		.tracking = possible_tracking(heap, young, paused ? GC_STOPPED : tracking),
		.tracker = tracker_for(heap, young),
		/* What they lead to now is mostly still growing, and dead by then. */
		.roots_last = young && tracking != GC_STOPPED && !plat_engine.has_views,
		.strongest = last_resort ? GC_SCAN_PLAIN : GC_SCAN_SOFT,
		.holes = last_resort ? GC_ALL_HOLES : GC_USEFUL_HOLES,
		.compaction = compaction_for(wanted),
		.ends_quarantine = last_resort,
		.copy_ahead_after = wanted & (GC_WANT_DUE | GC_WANT_TRIM) && !thorough ?
					    SCATTERED_FAULTS :
					    GC_NO_LIMIT,
		.fall_back_after = GC_NO_LIMIT,
		/* A cycle that was asked for should be exact, so it copies while there is memory. */
		.snapshot_floor = thorough ? 0 : gc_snapshot_floor(heap),
	};

	if (!young && !last_resort)
		terms.soft_age = gc_soft_age(heap);
	if (terms.soft_age)
		terms.strongest = GC_SCAN_PLAIN;
	/* Rule "young is strong": a young cycle clears no reference and queues nothing. */
	if (young)
		terms.strongest = GC_SCAN_EPHEMERON;
	if (!heap->pacer->nursery->reuses_holes)
		terms.holes = GC_NO_HOLES;
	return terms;
}

static void overrule(struct gc_terms *terms, u32 wanted)
{
	if (terms->tracking == GC_STOPPED || !plat_engine.has_views)
		return;
	if (wanted & (GCHEAP_START_SNAPSHOT | GCHEAP_START_COPY_AHEAD))
		terms->tracking = GC_SNAPSHOT;
	if (wanted & GCHEAP_START_COPY_AHEAD)
		terms->copy_ahead_after = 0;
	if (wanted & (GCHEAP_START_INCREMENTAL | GCHEAP_START_FALL_BACK)) {
		terms->tracking = GC_INCREMENTAL_UPDATE;
		terms->fall_back_after = wanted & GCHEAP_START_FALL_BACK ? 0 : GC_NO_LIMIT;
	}
}

struct gc_terms gc_sticky_terms(struct gc_heap *heap, u32 wanted, u8 tracking)
{
	struct gc_terms terms = gc_terms_for(heap, wanted, gc_young_will_do(heap, wanted),
					     tracking);

	overrule(&terms, wanted);
	return terms;
}

/*
 * A snapshot makes the first write to every page wait. Incremental update tracks only pages with
 * survivors, with no fault if it can gather them, and is given up if it does not end in a short pause.
 */
struct gc_terms gc_quick_terms(struct gc_heap *heap, u32 wanted)
{
	struct gc_terms terms = gc_terms_for(heap, wanted, gc_young_will_do(heap, wanted),
					     GC_SNAPSHOT);
	bool is_asked_for = wanted & (GC_WANT_YOUNG | GC_WANT_WHOLE) & ~GC_WANT_TRIM;

	if (terms.tracking == GC_SNAPSHOT && !is_asked_for &&
	    (terms.young || (terms.tracker == GC_GATHERED && !gc_outwrites_rounds(heap)))) {
		terms.tracking = GC_INCREMENTAL_UPDATE;
		terms.fall_back_after = SHORT_PAUSE_PAGES;
	}
	overrule(&terms, wanted);
	return terms;
}
