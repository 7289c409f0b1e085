// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * shenandoah: marks without a flip, evacuates while the program runs, and then updates every
 * reference before the cycle ends. So a cycle flips at most once, and leaves nothing stale.
 *
 * The namesake's forwarding word has no counterpart, since no program would read it. The shared
 * forwarding sends each access to the object's new place. Nor do the pauses around its updating,
 * which switch barriers that the page tables hold here.
 */
#include "collectors.h"

static bool verifies_updates(struct gc_heap *heap)
{
	return gc_is_verifying(heap) && gc_has_forwarding(heap);
}

/* clang-format off */
static const struct gc_step reset_again = {
	GC_STEP(CONCURRENT, PREPARE, "Concurrent reset", &gc_protect_all)
};

static const struct gc_step mark_again = {
	GC_STEP(CONCURRENT, MARK, "Concurrent marking", &gc_mark, GC_PRECLEAN)
};

static const struct gc_step full[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent reset", GC_PREPARE_MARKING) },
	{ GC_STEP(PAUSE, MARK_START, "Pause Init Mark", GC_START_MARKING), .retry = &reset_again },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent marking", GC_MARK, GC_PRECLEAN) },
	{ GC_STEP(PAUSE, MARK_END, "Pause Final Mark", GC_END_MARKING), .retry = &mark_again },
	{ GC_STEP(CONCURRENT, REFERENCES, "Concurrent weak references",
		  &gc_free_snapshots, GC_PROCESS_REFERENCES) },
	GC_VERIFY_STEP,
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent cleanup",
		  GC_SWEEP, &gc_select, GC_STOP_TRACKING, &gc_aim_at_next) },
	{ GC_STEP(PAUSE, RELOCATE_START, "Pause Init Evacuation",
		  &gc_flip, &gc_scan_roots), .when = gc_has_plan },
	{ GC_STEP(CONCURRENT, RELOCATE, "Concurrent evacuation",
		  &gc_tear_down, &gc_relocate), .when = gc_has_forwarding },
	{ GC_STEP(CONCURRENT, UPDATE_REFS, "Concurrent update references",
		  &gc_heal), .when = gc_has_forwarding },
	{ GC_STEP(PAUSE, UPDATE_REFS, "Pause Verify", &gc_verify), .when = verifies_updates },
	{ GC_STEP(CONCURRENT, RESET, "Concurrent cleanup",
		  &gc_free_sources, &gc_drop_forwarding), .when = gc_has_forwarding },
	{}
};

static const struct gc_step young[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent reset", GC_PREPARE_MARKING) },
	{ GC_STEP(PAUSE, MARK_START, "Pause Init Mark", GC_START_MARKING), .retry = &reset_again },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent marking", GC_MARK, GC_PRECLEAN) },
	{ GC_STEP(PAUSE, MARK_END, "Pause Final Mark", GC_END_MARKING), .retry = &mark_again },
	GC_VERIFY_STEP,
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent cleanup",
		  &gc_free_snapshots, GC_SWEEP, GC_STOP_TRACKING) },
	{}
};
/* clang-format on */

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	struct gc_terms terms = gc_quick_terms(heap, wanted);

	if (terms.young)
		return (struct gc_script){ young, terms };
	return (struct gc_script){ plat_engine.has_views ? full : gc_compacting_cycle, terms };
}

const struct gc_collector gc_shenandoah = {
	.nursery = &gc_sticky_nursery,
	.is_due = gc_is_due,
	.choose = choose,
};
