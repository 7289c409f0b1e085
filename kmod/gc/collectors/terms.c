// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * From why a cycle is wanted to the terms on which it runs.
 */
#include "collectors.h"

#define SCATTERED_FAULTS 17U /* so many in two cycles are likely to be followed by more */
#define EXACT_EVERY	 4U  /* cycles */

static u8 compaction_for(u32 wanted)
{
	if (wanted & GC_WANT_MOVE_ALL)
		return GC_COMPACT_ALL;
	if (wanted & GC_WANT_LAST_RESORT)
		return GC_COMPACT_TIGHT;
	return wanted & GC_WANT_FULL ? GC_COMPACT_SPARSE : GC_COMPACT_WASTE;
}

struct gc_terms gc_terms_for(struct gc_heap *heap, u32 wanted, bool young, u8 tracking)
{
	bool last_resort = wanted & GC_WANT_LAST_RESORT, thorough = wanted & GC_WANT_THOROUGH;
	struct gc_terms terms = {
		.young = young,
		.paused = last_resort && !heap->traits.self_stopping,
		.tracking = tracking,
		.strongest = last_resort ? GC_SCAN_PLAIN : GC_SCAN_SOFT,
		.holes = last_resort ? GC_ALL_HOLES : GC_USEFUL_HOLES,
		.compaction = compaction_for(wanted),
		.ends_quarantine = last_resort,
		.greys_ahead = heap->pacer->decisions.outrun[young] &&
			       heap->run->schedule.started % EXACT_EVERY,
		.copy_ahead_after = wanted & GC_WANT_DUE && !thorough ? SCATTERED_FAULTS :
									GC_NO_LIMIT,
		.fall_back_after = GC_NO_LIMIT,
		/* A cycle that was asked for should be exact, so it copies while there is memory. */
		.snapshot_floor = thorough ? 0 : gc_snapshot_floor(heap),
	};

	/* Rule "young is strong": a young cycle clears no reference and queues nothing. */
	if (young)
		terms.strongest = GC_SCAN_EPHEMERON;
	if (!heap->pacer->nursery->reuses_holes)
		terms.holes = GC_NO_HOLES;
	return terms;
}

static void overrule(struct gc_terms *terms, u32 wanted)
{
	if (wanted & (GCHEAP_START_SNAPSHOT | GCHEAP_START_COPY_AHEAD))
		terms->tracking = GC_SNAPSHOT;
	if (wanted & GCHEAP_START_COPY_AHEAD) {
		terms->copy_ahead_after = 0;
		terms->greys_ahead = false;
	}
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
 * A snapshot has to protect every new page, though nearly all hold only garbage. Incremental update
 * protects only pages with survivors, and is given up if it does not end in a short pause.
 */
struct gc_terms gc_quick_terms(struct gc_heap *heap, u32 wanted)
{
	struct gc_terms terms = gc_terms_for(heap, wanted, gc_young_will_do(heap, wanted),
					     GC_SNAPSHOT);

	if (terms.young && !(wanted & GC_WANT_YOUNG)) {
		terms.tracking = GC_INCREMENTAL_UPDATE;
		terms.fall_back_after = GC_UPDATE_RETRIES - 1;
	}
	overrule(&terms, wanted);
	return terms;
}
