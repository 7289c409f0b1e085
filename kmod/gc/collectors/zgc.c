// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * zgc: marks and relocates while the program runs, and remaps lazily.
 *
 * Marking takes place in mapped0 or mapped1, and relocation in remapped. What a relocation leaves
 * stale is healed by the program's faults, or else by the next full marking, which flips to do so.
 * When nothing is stale, a cycle that starts by itself stays in its view and saves the flip.
 */
#include "collectors.h"

static bool flips(struct gc_heap *heap)
{
	return heap->next_view != GC_NO_VIEW;
}

static bool should_flip(struct gc_heap *heap)
{
	return !heap->schedule.cycle->young &&
	       (gc_colours(heap).view == GCHEAP_REMAPPED || gc_wanted(heap, GC_WANT_THOROUGH));
}

static bool has_just_flipped(struct gc_heap *heap)
{
	return heap->old_view != GC_NO_VIEW;
}

static bool has_not_begun(struct gc_heap *heap)
{
	return !gc_is_marking(heap) && gc_is_undecided(heap);
}

static const struct gc_step cycle[] = {
	GC_QUICK_YOUNG_STEPS("Concurrent Prepare", "Pause Mark Start", "Concurrent Mark",
			     "Concurrent Mark Continue", "Pause Mark End"),

	GC_STEP_IF(should_flip, GC_CONCURRENT, PREPARE, "Concurrent Prepare", &gc_prepare_marking,
		   &gc_aim_at_mapped),
	GC_STEP_IF(flips, GC_PAUSE, MARK_START, "Pause Mark Start", &gc_start_marking, &gc_flip),

	GC_STEP_IF(has_not_begun, GC_CONCURRENT, PREPARE, "Concurrent Prepare", &gc_prepare_marking,
		   GC_WATCH),
	GC_STEP_IF(gc_is_retrying, GC_CONCURRENT, PREPARE, "Concurrent Prepare", &gc_watch_all),
	GC_STEP_IF(has_not_begun, GC_PAUSE, MARK_START, "Pause Mark Start", &gc_watch_rest,
		   &gc_start_marking, &gc_mark_roots),

	GC_STEP_IF(gc_is_undecided, GC_CONCURRENT, MARK, "Concurrent Mark", &gc_tear_down, &gc_heal,
		   &gc_copy_ahead, &gc_mark_other_roots, &gc_mark_remembered, &gc_mark),
	GC_STEP_IF(gc_is_retrying, GC_CONCURRENT, MARK, "Concurrent Mark Continue", &gc_mark),
	GC_STEP_IF(gc_is_undecided, GC_PAUSE, MARK_END, "Pause Mark End", &gc_end_marking),
	GC_STEP(GC_CONCURRENT, MARK_FREE, "Concurrent Mark Free", &gc_free_snapshots),
	GC_STEP(GC_CONCURRENT, REFERENCES, "Concurrent Process Non-Strong References",
		GC_PROCESS_REFERENCES),
	GC_STEP(GC_CONCURRENT, RESET, "Concurrent Reset Relocation Set", &gc_drop_forwarding),
	GC_VERIFY_STEP,
	GC_STEP(GC_CONCURRENT, SWEEP, "Concurrent Select Relocation Set", &gc_sweep, &gc_select,
		&gc_unwatch, &gc_aim_at_remapped),
	GC_STEP_IF(gc_has_plan, GC_PAUSE, RELOCATE_START, "Pause Relocate Start", &gc_flip),
	GC_STEP_IF(has_just_flipped, GC_CONCURRENT, RELOCATE, "Concurrent Relocate", &gc_tear_down,
		   &gc_relocate, &gc_free_sources),
	{}
};

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	return (struct gc_script){ cycle, gc_young_will_do(heap, wanted) };
}

const struct gc_collector gc_zgc = {
	.name = "zgc",
	.moves = true,
	.is_due = gc_is_due,
	.choose = choose,
};
