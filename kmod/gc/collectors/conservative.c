// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The collector of a conservative heap: mark-sweep by incremental update, with the library in charge of
 * the roots and the pauses.
 */
#include "collectors.h"

/* clang-format off */
static const struct gc_step ask_again = {
	GC_STEP(CONCURRENT, MARK, "Client Roots", &gc_ask_for_roots)
};

static const struct gc_step concurrent[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Reset", GC_PREPARE_MARKING, &gc_start_marking) },
	{ GC_STEP(CONCURRENT, MARK, "Client Roots", &gc_ask_for_roots) },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Mark", GC_MARK) },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Preclean", GC_PRECLEAN) },
	{ GC_STEP(CONCURRENT, MARK, "Client Roots", &gc_ask_for_roots) },
	{ GC_STEP(CONCURRENT, MARK, "Concurrent Preclean",
		  &gc_mark, GC_PRECLEAN, &gc_until_caught_up), .retry = &ask_again },
	{ GC_STEP(CONCURRENT, MARK_END, "Client Remark", &gc_mark_other_roots, &gc_ask_to_finish) },
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent Sweep", GC_PROCESS_REFERENCES, GC_SWEEP, &gc_unprotect) },
	{}
};

/* Where a system call would fail on a protected page, or the program is waiting anyway. */
static const struct gc_step stopped[] = {
	{ GC_STEP(CONCURRENT, PREPARE, "Concurrent Reset", &gc_clear_marks, &gc_start_marking) },
	{ GC_STEP(CONCURRENT, MARK_END, "Client Remark", &gc_mark_other_roots, &gc_ask_to_finish) },
	{ GC_STEP(CONCURRENT, SWEEP, "Concurrent Sweep", GC_PROCESS_REFERENCES, GC_SWEEP) },
	{}
};
/* clang-format on */

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	bool stops = plat_engine.fails_syscalls || wanted & GC_WANT_THOROUGH;
	struct gc_terms terms = gc_terms_for(heap, wanted, false,
					     stops ? GC_STOPPED : GC_INCREMENTAL_UPDATE);

	return (struct gc_script){ terms.tracking == GC_STOPPED ? stopped : concurrent, terms };
}

const struct gc_collector gc_conservative = {
	.nursery = &gc_sticky_nursery,
	.is_due = gc_is_due,
	.choose = choose,
	.init = gc_conservative_init,
	.destroy = gc_conservative_destroy,
};
