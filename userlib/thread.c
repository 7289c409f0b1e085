// SPDX-License-Identifier: MIT
/* Attaches and detaches threads, and keeps track of the system thread that each belongs to. */
#include <stdlib.h>
#include <unistd.h>

#include "heap.h"

_Thread_local struct gch_host gch_this_host;

static pthread_key_t exit_key;

void gch_mutator_free(struct gch_mutator *mutator)
{
	LIST_REMOVE(mutator, in_host);
	LIST_REMOVE(mutator, in_heap);
	gch_free_runs(mutator);
	free(mutator);
}

/* Leaving a block writes through its frame's link, which must not reach the freed record. */
static void cut_frames_loose(struct gcheap_thread *record)
{
	struct gcheap_frame *frame = (struct gcheap_frame *)record->frames;

	while (frame && frame->library == (uintptr_t)&record->frames) {
		frame->library = (uintptr_t)&frame->previous;
		frame = (struct gcheap_frame *)frame->previous;
	}
}

void gch_mutator_detach(struct gch_mutator *mutator)
{
	struct gch_space *space = &mutator->heap->space;
	struct gcheap_word word = { .thread = mutator->number };

	if (space->device && gch_space_command(space, GCHEAP_DETACH, &word))
		gch_die("cannot detach a thread: %m");
	cut_frames_loose(&mutator->thread.record);
	gch_mutator_free(mutator);
}

void gch_detach(gch_thread *thread)
{
	if (!thread)
		return;
	pthread_mutex_lock(&gch_lock);
	gch_leave_runs(gch_mutator(thread));
	gch_mutator_detach(gch_mutator(thread));
	pthread_mutex_unlock(&gch_lock);
}

/*
 * The first round drops the frames, which died with the stack. Detaching waits for the second, so
 * that the program's own destructors can still use their gch_thread, or detach it.
 */
static void on_host_exit(void *argument)
{
	struct gch_host *host = argument;
	bool last_round = host->exiting || pthread_setspecific(exit_key, host);
	struct gch_mutator *mutator, *next;

	pthread_mutex_lock(&gch_lock);
	for (mutator = LIST_FIRST(&host->mutators); mutator; mutator = next) {
		next = LIST_NEXT(mutator, in_host);
		store_release(&mutator->thread.record.frames, 0);
		if (last_round)
			gch_mutator_detach(mutator);
	}
	pthread_mutex_unlock(&gch_lock);
	gch_free_spare();
	host->exiting = true;
	if (last_round)
		host->tid = 0;
}

int gch_hosts_init(void)
{
	return pthread_key_create(&exit_key, on_host_exit);
}

void gch_adopt(struct gch_mutator *mutator)
{
	struct gch_host *host = &gch_this_host;

	if (!host->tid) {
		host->tid = (uint32_t)gettid();
		if (pthread_setspecific(exit_key, host))
			gch_die("no memory to watch for a thread's exit");
	}
	if (mutator->heap->space.engine->prepare_thread)
		mutator->heap->space.engine->prepare_thread();
	pthread_mutex_lock(&gch_lock);
	if (mutator->host)
		LIST_REMOVE(mutator, in_host);
	else
		LIST_INSERT_HEAD(&mutator->heap->mutators, mutator, in_heap);
	LIST_INSERT_HEAD(&host->mutators, mutator, in_host);
	mutator->host = host;
	store_release(&mutator->thread.record.tid, host->tid);
	pthread_mutex_unlock(&gch_lock);
}

static int enrol(struct gch_mutator *mutator)
{
	struct gcheap_word word = { .value = (uintptr_t)&mutator->thread.record };

	if (!gch_space_command(&mutator->heap->space, GCHEAP_ATTACH, &word)) {
		mutator->number = (uint32_t)word.value;
		return 0;
	}
	if (errno == E2BIG)
		return gch_fail(errno, "a heap has at most %u threads", GCHEAP_MAX_THREADS);
	return gch_fail(errno, "cannot attach a thread: %m");
}

gch_thread *gch_attach(gch_heap *heap)
{
	struct gch_mutator *mutator;

	if (!heap) {
		gch_fail(EINVAL, "%s: the heap is NULL", __func__);
		return NULL;
	}
	mutator = calloc(1, sizeof(*mutator));
	if (!mutator) {
		gch_fail(ENOMEM, "no memory for another thread");
		return NULL;
	}
	mutator->heap = heap;
	mutator->thread.always_poll = heap->stress != 0;
	mutator->thread.record.blocked = 1;
	gch_adopt(mutator);
	if (enrol(mutator)) {
		pthread_mutex_lock(&gch_lock);
		gch_mutator_free(mutator);
		pthread_mutex_unlock(&gch_lock);
		return NULL;
	}
	gch_resume(mutator);
	return &mutator->thread;
}
