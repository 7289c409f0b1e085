// SPDX-License-Identifier: MIT
/*
 * Passes allocation state from a gch_thread that blocks or detaches to the next one that runs on the
 * same system thread. Coroutines then share their grants, however many there are.
 */
#include "heap.h"

static unsigned long closes;

static void exchange(struct gch_mutator *mutator, struct gch_spare *spare)
{
	struct gch_spare old = *spare;

	spare->runs = mutator->thread.runs;
	spare->arrays = mutator->arrays;
	spare->nr_types = mutator->nr_types;
	spare->granted = mutator->runs;
	mutator->thread.runs = old.runs;
	mutator->thread.nr_runs = mutator->thread.always_poll ? 0 : old.nr_types;
	mutator->arrays = old.arrays;
	mutator->nr_types = old.nr_types;
	mutator->runs = old.granted;
}

void gch_free_spare(void)
{
	struct gch_mutator nobody = {};

	exchange(&nobody, &gch_this_host.spare);
	gch_free_runs(&nobody);
	gch_this_host.spare.heap = NULL;
}

void gch_expire_spares(void)
{
	__atomic_add_fetch(&closes, 1, __ATOMIC_RELEASE);
	gch_free_spare();
}

static struct gch_spare *valid_spare(void)
{
	struct gch_spare *spare = &gch_this_host.spare;

	if (unlikely(spare->heap && spare->closes != load_acquire(&closes)))
		gch_free_spare();
	return spare;
}

/* If the place is taken, @mutator keeps its own. */
void gch_leave_runs(struct gch_mutator *mutator)
{
	struct gch_spare *spare = valid_spare();

	if (spare->heap || !mutator->nr_types || mutator->host != &gch_this_host)
		return;
	exchange(mutator, spare);
	spare->heap = mutator->heap;
	spare->closes = load_acquire(&closes);
}

void gch_take_runs(struct gch_mutator *mutator)
{
	struct gch_spare *spare = valid_spare();

	if (spare->heap != mutator->heap)
		return;
	exchange(mutator, spare);
	spare->heap = NULL;
	if (unlikely(spare->nr_types))
		gch_free_spare();
}
