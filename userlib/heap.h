/* SPDX-License-Identifier: MIT */
/* libgcheap's heaps and threads, as its own files see them. */
#ifndef GCH_HEAP_H
#define GCH_HEAP_H

#include <errno.h>
#include <sys/queue.h>

#include <gcheap_debug.h>

#include "error.h"
#include "log.h"
#include "runs.h"
#include "space.h"

LIST_HEAD(gch_mutators, gch_mutator);
LIST_HEAD(gch_heaps, gch_heap);

/* A mutator's allocation state, while none is using it. */
struct gch_spare {
	struct gch_heap *heap; /* or NULL for none; compared only, since it may have been closed */
	unsigned long closes;  /* of heaps, when it was put here */
	struct gch_run *runs;
	struct gch_array_runs **arrays;
	uint32_t nr_types;
	struct gch_runs granted;
};

/* A system thread. */
struct gch_host {
	uint32_t tid;
	bool exiting;
	struct gch_mutators mutators;
	struct gch_spare spare;
};

/* All of a gch_thread. */
struct gch_mutator {
	struct gch_thread thread;
	struct gch_array_runs **arrays; /* by type, like thread.runs */
	uint32_t nr_types;		/* the length of both */
	struct gch_runs runs;
	struct gch_heap *heap;
	uint32_t number; /* the engine's name for it */
	uint32_t calls;	 /* since the last cycle of stress=N */
	struct gch_host *host;

	LIST_ENTRY(gch_mutator) in_host;
	LIST_ENTRY(gch_mutator) in_heap;
};

struct gch_heap {
	struct gch_space space;
	uint32_t stress;
	struct gch_log log;
	uint64_t held_ticket; /* of the cycle that gch_run_to() left standing, or 0 */
	unsigned int forks;   /* that are under way, and keep the heap from closing */
	struct gch_host *freezer;
	struct gch_mutators mutators;

	LIST_ENTRY(gch_heap) link;
	ptrdiff_t unaccounted __attribute__((aligned(64))); /* written often, so kept apart */
};

/*
 * Guards every list above, gch_mutator.host, and gch_heap.forks and .freezer. Running threads take
 * it, so its holder never waits for a safepoint.
 */
extern pthread_mutex_t gch_lock;
extern struct gch_heaps gch_heaps;
extern _Thread_local struct gch_host gch_this_host;

static inline struct gch_mutator *gch_mutator(gch_thread *thread)
{
	return (struct gch_mutator *)thread;
}

/* thread.c */

/** gch_hosts_init() - once, before the first heap; returns an errno */
int gch_hosts_init(void);
/** gch_mutator_detach() - gch_detach(), with gch_lock held */
void gch_mutator_detach(struct gch_mutator *mutator);
/** gch_mutator_free() - free a thread that the engine no longer knows; needs gch_lock */
void gch_mutator_free(struct gch_mutator *mutator);
/** gch_adopt() - make @mutator the calling system thread's */
void gch_adopt(struct gch_mutator *mutator);

/* safepoint.c */

/** gch_safepoint() - give a command that can move objects, and drop the runs that it withdraws */
int gch_safepoint(struct gch_mutator *mutator, unsigned int command, void *argument);
/** gch_resume() - make a blocked thread a running one */
void gch_resume(struct gch_mutator *mutator);

/* alloc.c */

/** gch_free_runs() - free all of @mutator's allocation state */
void gch_free_runs(struct gch_mutator *mutator);

/* spare.c */

/** gch_leave_runs() - offer @mutator's allocation state to the next that runs on this system thread */
void gch_leave_runs(struct gch_mutator *mutator);
/** gch_take_runs() - take up that offer; the caller then brings the runs up to date */
void gch_take_runs(struct gch_mutator *mutator);
/** gch_free_spare() - free what is on offer on this system thread */
void gch_free_spare(void);
/** gch_expire_spares() - a heap is being closed, and another may get its address */
void gch_expire_spares(void);

/* types.c */

/** gch_define_builtins() - give the shapes of the types that every heap starts with */
void gch_define_builtins(struct gch_space *space);

/* fork.c */

/** gch_fork_init() - once, before the first heap; returns an errno */
int gch_fork_init(void);
/** gch_wait_for_forks() - until no fork() is using @heap; needs gch_lock */
void gch_wait_for_forks(struct gch_heap *heap);

#endif
