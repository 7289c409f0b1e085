// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * With no views there is no load barrier, so what zgc and shenandoah would relocate while the program
 * runs is compacted in a pause.
 */
#include "collectors.h"

/* clang-format off */
static const struct gc_step mark_continue = {
	GC_STEP(CONCURRENT, MARK, "Concurrent Mark Continue", &gc_mark, GC_PRECLEAN)
};

const struct gc_step gc_compacting_cycle[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Prepare", &gc_clear_marks, &gc_track_survivors) },
	{ GC_STEP(PAUSE, MARK_START, "Pause Mark Start", &gc_start_marking, &gc_scan_roots) },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Mark", GC_MARK, GC_PRECLEAN) },
	{ GC_STEP(PAUSE, MARK_END, "Pause Mark End", GC_END_MARKING), .retry = &mark_continue },
	{ GC_STEP(CONCURRENT, REFERENCES, "Concurrent Process Non-Strong References",
		  GC_PROCESS_REFERENCES) },
	GC_VERIFY_STEP,
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent Select Relocation Set",
		  GC_SWEEP, &gc_select, GC_STOP_TRACKING) },
	{ GC_STEP(PAUSE, RELOCATE_START, "Pause Compact", &gc_compact, &gc_verify), .when = gc_has_plan },
	{ GC_STEP(CONCURRENT, RELOCATE, "Concurrent Free Relocation Set",
		  &gc_free_sources, &gc_end_compaction), .when = gc_has_sources },
	{}
};
/* clang-format on */
