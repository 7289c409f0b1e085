/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The collectors, and the steps that more than one of them has.
 */
/* checkpatch-ignore: COMPLEX_MACRO (lists of steps) */
#ifndef GC_COLLECTORS_H
#define GC_COLLECTORS_H

#include "../pacing.h"
#include "../tracing.h"

extern const struct gc_collector gc_zgc, gc_shenandoah, gc_g1, gc_generational, gc_marksweep;

#define GC_VERIFY_STEP GC_STEP_IF(gc_is_verifying, GC_PAUSE, VERIFY, "Pause Verify", &gc_verify)

static inline bool gc_is_young_by_itself(struct gc_heap *heap)
{
	return heap->schedule.cycle->young && !gc_wanted(heap, GC_WANT_YOUNG);
}

/*
 * A snapshot has to protect every new page, though nearly all hold only garbage. So a young cycle
 * first tries regreying, which protects only pages with survivors. If that does not end in a short
 * pause, the marking is still undecided, and the steps after these take a snapshot.
 */
#define GC_QUICK_YOUNG_STEPS(prepare, start, mark, again, end)                                  \
	GC_STEP_IF(gc_is_young_by_itself, GC_CONCURRENT, PREPARE, prepare, &gc_prepare_marking, \
		   &gc_watch_survivors),                                                        \
		GC_STEP_IF(gc_is_young_by_itself, GC_PAUSE, MARK_START, start,                  \
			   &gc_start_regreying, &gc_mark_roots),                                \
		GC_STEP_IF(gc_is_regreying, GC_CONCURRENT, MARK, mark, &gc_mark_other_roots,    \
			   &gc_mark_remembered, &gc_mark),                                      \
		GC_STEP_IF(gc_is_regreying, GC_CONCURRENT, MARK, again, &gc_mark,               \
			   &gc_watch_survivors, &gc_mark_remembered, &gc_mark,                  \
			   &gc_give_up_regreying),                                              \
		GC_STEP_IF(gc_is_regreying, GC_PAUSE, MARK_END, end, &gc_regrey, &gc_end_marking)

/* The parts of an evacuation pause. */
#define GC_EVACUATION_STEPS                                                     \
	GC_STEP(GC_PART, EVACUATE, "Root Scanning", &gc_evacuate_roots),        \
		GC_STEP(GC_PART, EVACUATE, "Update RS", &gc_update_remembered), \
		GC_STEP(GC_PART, EVACUATE, "Scan RS", &gc_scan_remembered),     \
		GC_STEP(GC_PART, EVACUATE, "Object Copy", &gc_trace_survivors,  \
			&gc_copy_survivors),                                    \
		GC_STEP(GC_PART, EVACUATE, "Termination", &gc_end_evacuation, &gc_verify)

/* The parts of a pause that marks and compacts a heap with an eden, and leaves all of it old. */
#define GC_FULL_STEPS                                                                       \
	GC_STEP(GC_PART, MARK, "Mark Live Objects", &gc_tenure_all, &gc_prepare_marking,    \
		&gc_start_regreying, &gc_mark_roots, &gc_mark_other_roots, &gc_mark,        \
		&gc_end_marking),                                                           \
		GC_STEP(GC_PART, REFERENCES, "Reference Processing", GC_PROCESS_REFERENCES, \
			&gc_verify),                                                        \
		GC_STEP(GC_PART, SWEEP, "Prepare Compaction", &gc_sweep, &gc_select),       \
		GC_STEP_IF(gc_has_plan, GC_PART, RELOCATE, "Compact Heap", &gc_compact,     \
			   &gc_free_sources, &gc_end_compaction, &gc_verify),               \
		GC_STEP(GC_PART, RESET, "Reset Remembered Sets", &gc_watch_old)

#endif
