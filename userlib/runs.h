/* SPDX-License-Identifier: MIT */
/*
 * Runs of zeroed slots, cut from the holes of granted blocks. A struct gch_run starts out zeroed,
 * and belongs to one thread. To allocate when gch_run_take() has nothing:
 *
 *	while (!gch_run_advance(run)) {
 *		gch_run_request(run, type, size, &refill);
 *		give GCHEAP_REFILL;
 *		gch_runs_sync(runs, control->run_epoch);
 *		gch_run_accept(runs, run, &refill);
 *	}
 */
#ifndef GCH_RUNS_H
#define GCH_RUNS_H

#include <stdbool.h>

#include <gcheap.h>

/* The runs of one thread that hold grants. It starts out zeroed. */
struct gch_runs {
	struct gch_holes *granted;
	uint32_t epoch;
};

/** gch_run_take() - the next slot, or NULL */
static inline void *gch_run_take(struct gch_run *run)
{
	char *slot = run->cursor;

	if (slot == run->limit)
		return NULL;
	run->cursor = slot + run->size;
	return slot;
}

/** gch_run_advance() - zero the next few KiB of holes and make them the run; false if none remain */
bool gch_run_advance(struct gch_run *run);
/** gch_run_request() - fill in @refill, but for its thread, for a run that cannot advance */
int gch_run_request(struct gch_run *run, uint32_t type, size_t size, struct gcheap_refill *refill);
/** gch_run_accept() - take the grants that GCHEAP_REFILL gave; call gch_runs_sync() first */
void gch_run_accept(struct gch_runs *runs, struct gch_run *run, const struct gcheap_refill *refill);
/** gch_run_moved() - @run has been copied to this new address */
void gch_run_moved(struct gch_run *run);
/** gch_run_free() - free @run's own memory, once no gch_runs that is still in use lists it */
void gch_run_free(struct gch_run *run);

/** gch_runs_drop() - empty every run that holds grants */
void gch_runs_drop(struct gch_runs *runs);

/** gch_runs_sync() - drop the runs if their grants were withdrawn */
static inline void gch_runs_sync(struct gch_runs *runs, uint32_t epoch)
{
	if (runs->epoch != epoch) {
		runs->epoch = epoch;
		gch_runs_drop(runs);
	}
}

#endif
