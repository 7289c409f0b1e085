// SPDX-License-Identifier: MIT
/* The copy of the heap that a child of fork() gets. The lock is held from before it to after. */
#include <errno.h>

#include "threads.h"

static bool frozen;
static int cancel_state;
static size_t allocated;

/* Opening and closing the copy are cancellation points, which fork() is not. */
static void before_fork(void)
{
	int saved = errno;

	GC_alloc_lock();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	frozen = gch_space_freeze(&lgc_heap.space);
	if (frozen) {
		allocated = GC_get_total_bytes();
		gch_space_seal(&lgc_heap.space);
	}
	errno = saved;
}

static void after_fork(void)
{
	pthread_setcancelstate(cancel_state, NULL);
	GC_alloc_unlock();
}

static void in_parent(void)
{
	int saved = errno;

	if (frozen)
		gch_space_thaw(&lgc_heap.space);
	after_fork();
	errno = saved;
}

static void in_child(void)
{
	int saved = errno;

	lgc_forget_other_threads();
	lgc_forget_thread_results();
	lgc_withdraw_memory();
	/* A copy starts afresh. Without views the child goes on with the marking and the counts. */
	if (gch_space_has_views(&lgc_heap.space)) {
		lgc_forget_client_objects();
		lgc_inherit_count(allocated);
	}
	lgc_inherit_heap(frozen);
	after_fork();
	errno = saved;
}

/* The first handlers run closest to the fork, so the program's own can use the heap. */
static __attribute__((constructor)) void watch_forks(void)
{
	if (pthread_atfork(before_fork, in_parent, in_child))
		lgc_die("no memory to prepare for fork()");
}

/* The collector has threads of its own, so a fork needs handling whatever the program says. */
void GC_set_handle_fork(int mode)
{
}

void GC_atfork_prepare(void)
{
}

void GC_atfork_parent(void)
{
}

void GC_atfork_child(void)
{
}
