// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * marksweep: never moves and never flips.
 *
 * It marks from a snapshot, or else by incremental update: what is written behind the marker is
 * scanned again, first while the program runs and at last in the remark pause, together with the
 * roots. Young and full cycles have the same steps.
 */
#include "collectors.h"

/* clang-format off */
static const struct gc_step reset_again = {
	GC_STEP(CONCURRENT, PREPARE, "Concurrent Reset", &gc_protect_all)
};

static const struct gc_step mark_continue = {
	GC_STEP(CONCURRENT, MARK, "Concurrent Mark Continue", &gc_mark, GC_PRECLEAN)
};

static const struct gc_step cycle[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Reset", GC_PREPARE_MARKING) },
	{ GC_STEP(PAUSE, MARK_START, "Pause Initial Mark", GC_START_MARKING), .retry = &reset_again },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Mark", GC_MARK) },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Preclean", GC_PRECLEAN), .when = gc_is_updating },
	{ GC_STEP(PAUSE, MARK_END, "Pause Remark", GC_END_MARKING), .retry = &mark_continue },
	{ GC_STEP(CONCURRENT, REFERENCES, "Concurrent References",
		  &gc_free_snapshots, GC_PROCESS_REFERENCES) },
	GC_VERIFY_STEP,
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent Sweep", GC_SWEEP, GC_STOP_TRACKING) },
	{}
};
/* clang-format on */

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	u8 tracking = gc_has_flag(heap, GCHEAP_REGREY) ? GC_INCREMENTAL_UPDATE : GC_SNAPSHOT;

	return (struct gc_script){ cycle, gc_sticky_terms(heap, wanted, tracking) };
}

const struct gc_collector gc_marksweep = {
	.nursery = &gc_sticky_nursery,
	.is_due = gc_is_due,
	.choose = choose,
};
