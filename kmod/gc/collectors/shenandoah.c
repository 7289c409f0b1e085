// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * shenandoah: marks without a flip, evacuates while the program runs, and then updates every
 * reference before the cycle ends. So a cycle flips at most once, and leaves nothing stale.
 *
 * The namesake's forwarding word has no counterpart, since no program would read it. The shared
 * forwarding sends each access to the object's new place.
 */
#include "collectors.h"

static const struct gc_step cycle[] = {
	GC_QUICK_YOUNG_STEPS("Concurrent reset", "Pause Init Mark", "Concurrent marking",
			     "Concurrent marking", "Pause Final Mark"),

	GC_STEP_IF(gc_is_undecided, GC_CONCURRENT, PREPARE, "Concurrent reset", &gc_prepare_marking,
		   GC_WATCH),
	GC_STEP_IF(gc_is_retrying, GC_CONCURRENT, PREPARE, "Concurrent reset", &gc_watch_all),
	GC_STEP_IF(gc_is_undecided, GC_PAUSE, MARK_START, "Pause Init Mark", &gc_watch_rest,
		   &gc_start_marking, &gc_mark_roots),
	GC_STEP_IF(gc_is_undecided, GC_CONCURRENT, MARK, "Concurrent marking", &gc_copy_ahead,
		   &gc_mark_other_roots, &gc_mark_remembered, &gc_mark),
	GC_STEP_IF(gc_is_undecided, GC_PAUSE, MARK_END, "Pause Final Mark", &gc_end_marking),
	GC_STEP(GC_CONCURRENT, REFERENCES, "Concurrent weak references", &gc_free_snapshots,
		GC_PROCESS_REFERENCES),
	GC_VERIFY_STEP,
	GC_STEP(GC_CONCURRENT, SWEEP, "Concurrent cleanup", &gc_sweep, &gc_select, &gc_unwatch,
		&gc_aim_at_next),
	GC_STEP_IF(gc_has_plan, GC_PAUSE, RELOCATE_START, "Pause Init Evacuation", &gc_flip),
	GC_STEP_IF(gc_has_forwarding, GC_CONCURRENT, RELOCATE, "Concurrent evacuation",
		   &gc_tear_down, &gc_relocate),
	GC_STEP_IF(gc_has_forwarding, GC_PAUSE, UPDATE_REFS, "Pause Init Update Refs", NULL),
	GC_STEP_IF(gc_has_forwarding, GC_CONCURRENT, UPDATE_REFS, "Concurrent update references",
		   &gc_heal),
	GC_STEP_IF(gc_has_forwarding, GC_PAUSE, UPDATE_REFS, "Pause Final Update Refs", &gc_verify),
	GC_STEP_IF(gc_has_forwarding, GC_CONCURRENT, RESET, "Concurrent cleanup", &gc_free_sources,
		   &gc_drop_forwarding),
	{}
};

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	return (struct gc_script){ cycle, gc_young_will_do(heap, wanted) };
}

const struct gc_collector gc_shenandoah = {
	.name = "shenandoah",
	.moves = true,
	.is_due = gc_is_due,
	.choose = choose,
};
