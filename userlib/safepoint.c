// SPDX-License-Identifier: MIT
/* The places where a thread lets the collector in: polling, blocking and waiting for locks. */
#include "heap.h"

static uint32_t run_epoch(const struct gch_mutator *mutator)
{
	return load_acquire(&mutator->heap->space.control->run_epoch);
}

/*
 * The running gch_threads of one system thread all stop when one does, and their inline allocation
 * checks nothing. Blocked ones catch up when they are unblocked.
 */
static void sync_siblings(struct gch_mutator *mutator, uint32_t epoch)
{
	struct gch_mutator *sibling;

	pthread_mutex_lock(&gch_lock);
	LIST_FOREACH(sibling, &mutator->host->mutators, in_host) {
		if (sibling->heap == mutator->heap && !sibling->thread.record.blocked)
			gch_runs_sync(&sibling->runs, epoch);
	}
	pthread_mutex_unlock(&gch_lock);
}

int gch_safepoint(struct gch_mutator *mutator, unsigned int command, void *argument)
{
	uint32_t before = run_epoch(mutator);
	int result = gch_space_command(&mutator->heap->space, command, argument);
	uint32_t after = run_epoch(mutator);

	gch_runs_sync(&mutator->runs, after);
	if (after != before)
		sync_siblings(mutator, after);
	return result;
}

/* These commands have no way to report a failure, and going on would wreck the heap. */
static void stop_for(struct gch_mutator *mutator, unsigned int command)
{
	struct gcheap_word word = { .thread = mutator->number };

	if (gch_safepoint(mutator, command, &word))
		gch_die("a thread cannot stop at a safepoint: %m");
}

static void stress(struct gch_mutator *mutator)
{
	if (++mutator->calls < mutator->heap->stress)
		return;
	mutator->calls = 0;
	if (gch_collect_with(&mutator->thread, GCHEAP_START_MOVE_ALL))
		gch_die("%s", gch_error());
}

void gch_poll_slow(gch_thread *thread)
{
	if (thread->always_poll)
		stress(gch_mutator(thread));
	if (load_acquire(&thread->record.poll))
		stop_for(gch_mutator(thread), GCHEAP_POLL);
}

/*
 * Sets the flag and tells whether the engine must hear of it. The collector sets `active` and then
 * reads the flags, so with both sides fenced at least one sees the other's store.
 */
static bool set_blocked(struct gch_mutator *mutator, uint32_t blocked)
{
	__atomic_store_n(&mutator->thread.record.blocked, blocked, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&mutator->heap->space.control->active, __ATOMIC_SEQ_CST);
}

void gch_block(gch_thread *thread)
{
	struct gch_mutator *mutator = gch_mutator(thread);
	struct gcheap_word word = { .thread = mutator->number };

	gch_leave_runs(mutator);
	if (set_blocked(mutator, 1) &&
	    gch_space_command(&mutator->heap->space, GCHEAP_BLOCK, &word))
		gch_die("a thread cannot block: %m");
}

void gch_resume(struct gch_mutator *mutator)
{
	gch_take_runs(mutator);
	if (set_blocked(mutator, 0))
		stop_for(mutator, GCHEAP_UNBLOCK);
	else
		gch_runs_sync(&mutator->runs, run_epoch(mutator));
}

void gch_unblock(gch_thread *thread)
{
	struct gch_mutator *mutator = gch_mutator(thread);

	if (unlikely(mutator->host != &gch_this_host)) {
		int saved = errno;

		gch_adopt(mutator);
		errno = saved;
	}
	gch_resume(mutator);
	if (unlikely(thread->always_poll))
		stress(mutator);
}

int gch_mutex_lock(gch_thread *thread, pthread_mutex_t *mutex)
{
	int result;

	gch_poll(thread);
	result = pthread_mutex_trylock(mutex);
	if (result != EBUSY)
		return result;
	gch_block(thread);
	result = pthread_mutex_lock(mutex);
	gch_unblock(thread);
	return result;
}

static void unblock(void *thread)
{
	gch_unblock(thread);
}

/* A cancelled thread is unblocked too, before its frames die and its own handlers run. */
int gch_cond_wait(gch_thread *thread, pthread_cond_t *cond, pthread_mutex_t *mutex)
{
	int result;

	gch_block(thread);
	pthread_cleanup_push(unblock, thread);
	result = pthread_cond_wait(cond, mutex);
	pthread_cleanup_pop(1);
	return result;
}
