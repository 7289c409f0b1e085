// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * marksweep: never moves and never flips.
 *
 * It marks from a snapshot, or else by regreying: what is written behind the marker is scanned
 * again, first while the program runs and at last in the remark pause, together with the roots. A
 * conservative heap is marked in the second way, with its library in charge of the pauses.
 */
/* checkpatch-ignore: COMPLEX_MACRO (lists of steps) */
#include "collectors.h"

#define PRECLEAN_STEP                                                            \
	GC_STEP(GC_CONCURRENT, MARK, "Concurrent Preclean", &gc_watch_survivors, \
		&gc_mark_other_roots, &gc_mark_remembered, &gc_mark)

#define SWEEP_STEPS                                                                     \
	GC_STEP(GC_CONCURRENT, REFERENCES, "Concurrent References", &gc_free_snapshots, \
		GC_PROCESS_REFERENCES),                                                 \
		GC_VERIFY_STEP,                                                         \
		GC_STEP(GC_CONCURRENT, SWEEP, "Concurrent Sweep", &gc_sweep, &gc_unwatch)

static const struct gc_step with_snapshot[] = {
	GC_STEP(GC_CONCURRENT, PREPARE, "Concurrent Reset", &gc_prepare_marking, GC_WATCH),
	GC_STEP_IF(gc_is_retrying, GC_CONCURRENT, PREPARE, "Concurrent Reset", &gc_watch_all),
	GC_STEP(GC_PAUSE, MARK_START, "Pause Initial Mark", &gc_watch_rest, &gc_start_marking,
		&gc_mark_roots),
	GC_STEP(GC_CONCURRENT, MARK, "Concurrent Mark", &gc_copy_ahead, &gc_mark_other_roots,
		&gc_mark_remembered, &gc_mark),
	GC_STEP(GC_PAUSE, MARK_END, "Pause Remark", &gc_end_marking),
	SWEEP_STEPS,
	{}
};

static const struct gc_step with_regrey[] = {
	GC_STEP(GC_CONCURRENT, PREPARE, "Concurrent Reset", &gc_prepare_marking,
		&gc_watch_survivors),
	GC_STEP(GC_PAUSE, MARK_START, "Pause Initial Mark", &gc_start_regreying, &gc_mark_roots),
	GC_STEP(GC_CONCURRENT, MARK, "Concurrent Mark", &gc_mark_other_roots, &gc_mark_remembered,
		&gc_mark),
	PRECLEAN_STEP,
	GC_STEP(GC_PAUSE, MARK_END, "Pause Remark", &gc_regrey, &gc_end_marking),
	SWEEP_STEPS,
	{}
};

#define CLIENT_ROOTS_STEP GC_STEP(GC_CONCURRENT, MARK, "Client Roots", &gc_ask_client_roots)
#define CLIENT_FINISH_STEPS                                                              \
	GC_STEP(GC_CONCURRENT, MARK_END, "Client Remark", &gc_mark_other_roots,          \
		&gc_ask_client_finish),                                                  \
		GC_STEP(GC_CONCURRENT, SWEEP, "Concurrent Sweep", GC_PROCESS_REFERENCES, \
			&gc_sweep, &gc_unwatch)

static const struct gc_step for_client[] = {
	GC_STEP(GC_CONCURRENT, PREPARE, "Concurrent Reset", &gc_prepare_marking,
		&gc_watch_survivors, &gc_start_regreying),
	CLIENT_ROOTS_STEP,
	GC_STEP(GC_CONCURRENT, MARK, "Concurrent Mark", &gc_mark_remembered, &gc_mark),
	PRECLEAN_STEP,
	CLIENT_ROOTS_STEP,
	GC_STEP(GC_CONCURRENT, MARK, "Concurrent Preclean", &gc_mark, &gc_watch_survivors,
		&gc_mark_remembered, &gc_mark, &gc_until_caught_up),
	CLIENT_FINISH_STEPS,
	{}
};

/* Where a system call would fail on a protected page, or the program is waiting anyway. */
static const struct gc_step for_stopped_client[] = {
	GC_STEP(GC_CONCURRENT, PREPARE, "Concurrent Reset", &gc_prepare_marking,
		&gc_start_regreying),
	CLIENT_FINISH_STEPS,
	{}
};

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	if (!gc_has_flag(heap, GCHEAP_CONSERVATIVE))
		return (struct gc_script){ gc_has_flag(heap, GCHEAP_REGREY) ? with_regrey :
									      with_snapshot,
					   gc_young_will_do(heap, wanted) };
	if (!plat_serves_syscall_faults || wanted & GC_WANT_THOROUGH)
		return (struct gc_script){ for_stopped_client };
	return (struct gc_script){ for_client };
}

const struct gc_collector gc_marksweep = {
	.name = "marksweep",
	.is_due = gc_is_due,
	.choose = choose,
};
