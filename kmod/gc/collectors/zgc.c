// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * zgc: marks and relocates while the program runs, and remaps lazily.
 *
 * Marking takes place in mapped0 or mapped1, and relocation in remapped. What a relocation leaves
 * stale is healed by the program's faults, or else by the next full marking, which flips to do so.
 * When nothing is stale, a cycle that starts by itself stays in its view and saves the flip.
 */
#include "collectors.h"

/* clang-format off */
static const struct gc_step prepare_again = {
	GC_STEP(CONCURRENT, PREPARE, "Concurrent Prepare", &gc_protect_all)
};

static const struct gc_step mark_continue = {
	GC_STEP(CONCURRENT, MARK, "Concurrent Mark Continue", &gc_mark, GC_PRECLEAN)
};

static const struct gc_step full[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Prepare", GC_PREPARE_MARKING, &gc_aim_at_mapped) },

	/*  1 */ { GC_STEP(PAUSE, MARK_START, "Pause Mark Start",
			   GC_START_MARKING), .retry = &prepare_again },
	/*  2 */ { GC_STEP(CONCURRENT, MARK, "Concurrent Mark",
			   &gc_tear_down, &gc_heal, &gc_track_healed, GC_MARK, GC_PRECLEAN) },
	/*  3 */ { GC_STEP(PAUSE, MARK_END, "Pause Mark End",
			   GC_END_MARKING), .retry = &mark_continue },
	/*  4 */ { GC_STEP(CONCURRENT, MARK_FREE, "Concurrent Mark Free",
			   &gc_free_snapshots) },
	/*  5 */ { GC_STEP(CONCURRENT, REFERENCES, "Concurrent Process Non-Strong References",
			   GC_PROCESS_REFERENCES) },
	/*  6 */ { GC_STEP(CONCURRENT, RESET, "Concurrent Reset Relocation Set",
			   &gc_drop_forwarding) },
	/*  7 */ { GC_STEP(PAUSE, VERIFY, "Pause Verify",
			   &gc_verify), .when = gc_is_verifying },
	/*  8 */ { GC_STEP(CONCURRENT, SWEEP, "Concurrent Select Relocation Set",
			   GC_SWEEP, &gc_select, GC_STOP_TRACKING, &gc_aim_at_remapped) },
	/*  9 */ { GC_STEP(PAUSE, RELOCATE_START, "Pause Relocate Start",
			   &gc_flip, &gc_scan_roots), .when = gc_has_plan },
	/* 10 */ { GC_STEP(CONCURRENT, RELOCATE, "Concurrent Relocate",
			   &gc_tear_down, &gc_relocate, &gc_free_sources), .when = gc_has_flipped },
	{}
};

/* It heals nothing and moves nothing, and reads stale pointers by their colour. */
static const struct gc_step young[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Prepare", GC_PREPARE_MARKING) },
	{ GC_STEP(PAUSE, MARK_START, "Pause Mark Start", GC_START_MARKING), .retry = &prepare_again },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Mark", GC_MARK, GC_PRECLEAN) },
	{ GC_STEP(PAUSE, MARK_END, "Pause Mark End", GC_END_MARKING), .retry = &mark_continue },
	{ GC_STEP(CONCURRENT, MARK_FREE, "Concurrent Mark Free", &gc_free_snapshots) },
	GC_VERIFY_STEP,
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent Sweep", GC_SWEEP, GC_STOP_TRACKING) },
	{}
};
/* clang-format on */

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	struct gc_terms terms = gc_quick_terms(heap, wanted);

	if (terms.young || !plat_engine.has_views)
		return (struct gc_script){ terms.young ? young : gc_compacting_cycle, terms };
	terms.flips = gc_colours(heap).view == GCHEAP_REMAPPED || wanted & GC_WANT_THOROUGH;
	return (struct gc_script){ full, terms };
}

const struct gc_collector gc_zgc = {
	.nursery = &gc_sticky_nursery,
	.is_due = gc_is_due,
	.choose = choose,
};
