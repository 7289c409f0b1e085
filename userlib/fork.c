// SPDX-License-Identifier: MIT
/*
 * Gives the child of a fork() its own copy of each heap.
 *
 * Freezing waits for the other threads, and they may need gch_lock to get to a safepoint. So the
 * lock is taken only once the heaps stand still, and until then gch_heap.forks keeps each one open.
 *
 * The heaps stop one after the other, so another thread that is unblocked in two of them stands
 * still in the first and never reaches the second. Blocking it there on its behalf would let that
 * heap move objects under it, so the program has to.
 */
#include <unistd.h>

#include "heap.h"

static pthread_cond_t fork_ended = PTHREAD_COND_INITIALIZER;
/* Opening and closing a copy are cancellation points, which fork() is not. */
static __thread int cancel_state;

void gch_wait_for_forks(struct gch_heap *heap)
{
	while (heap->forks)
		pthread_cond_wait(&fork_ended, &gch_lock);
}

static void let_go(struct gch_heap *heap)
{
	heap->forks--;
	pthread_cond_broadcast(&fork_ended);
}

static void before_fork(void)
{
	struct gch_heap *heap;
	int saved = errno;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&gch_lock);
	LIST_FOREACH(heap, &gch_heaps, link) {
		bool frozen;

		heap->forks++;
		pthread_mutex_unlock(&gch_lock);
		frozen = gch_space_freeze(&heap->space);
		pthread_mutex_lock(&gch_lock);
		if (frozen)
			heap->freezer = &gch_this_host;
		else
			let_go(heap);
	}
	/* Not before: a thread that gives a command may hold the lock. */
	LIST_FOREACH(heap, &gch_heaps, link) {
		if (heap->freezer == &gch_this_host)
			gch_space_seal(&heap->space);
	}
	errno = saved;
}

static void in_parent(void)
{
	struct gch_heap *heap;
	int saved = errno;

	LIST_FOREACH(heap, &gch_heaps, link) {
		if (heap->freezer != &gch_this_host)
			continue;
		heap->freezer = NULL;
		gch_space_thaw(&heap->space);
		let_go(heap);
	}
	pthread_mutex_unlock(&gch_lock);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

/* The copy knows only the forking thread's gch_threads, under the numbers that they had. */
static void keep_own_threads(struct gch_heap *heap)
{
	struct gch_mutator *mutator, *next;

	for (mutator = LIST_FIRST(&heap->mutators); mutator; mutator = next) {
		next = LIST_NEXT(mutator, in_heap);
		if (mutator->host == &gch_this_host) {
			mutator->thread.record.tid = gch_this_host.tid;
			gch_runs_drop(&mutator->runs);
		} else {
			gch_mutator_free(mutator);
		}
	}
}

static void in_child(void)
{
	struct gch_heap *heap;
	int saved = errno;

	if (gch_this_host.tid)
		gch_this_host.tid = (uint32_t)gettid();
	pthread_cond_init(&fork_ended, NULL);
	/* The lost threads' lists lie in their stacks, which the first new thread may be given. */
	LIST_FOREACH(heap, &gch_heaps, link)
		keep_own_threads(heap);
	LIST_FOREACH(heap, &gch_heaps, link) {
		gch_space_inherit(&heap->space, heap->freezer == &gch_this_host);
		gch_log_inherit(&heap->log);
		heap->freezer = NULL;
		heap->forks = 0;
		heap->held_ticket = 0;
	}
	pthread_mutex_unlock(&gch_lock);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

int gch_fork_init(void)
{
	return pthread_atfork(before_fork, in_parent, in_child);
}
