// SPDX-License-Identifier: MIT
/* Stopping the other threads with a signal. They wait on a futex, so resuming needs no signal. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "threads.h"

static int suspend_signal = SIGPWR;
static int restart_signal = SIGXCPU;
static GC_on_thread_event_proc on_thread_event;

static atomic_uint still_running; /* of the threads that were asked to stop */
static atomic_uint resumptions;

LGC_LOCKED_SETTING(GC_on_thread_event_proc, on_thread_event, on_thread_event);

void GC_set_suspend_signal(int number)
{
	if (!GC_is_init_called())
		suspend_signal = number;
}

int GC_get_suspend_signal(void)
{
	return suspend_signal;
}

void GC_set_thr_restart_signal(int number)
{
	if (!GC_is_init_called())
		restart_signal = number;
}

int GC_get_thr_restart_signal(void)
{
	return restart_signal;
}

static void futex(atomic_uint *word, int operation, unsigned int value)
{
	int saved = errno;

	syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
	errno = saved;
}

static void *stand_still(void *unused)
{
	unsigned int round = resumptions;

	if (atomic_fetch_sub(&still_running, 1) == 1)
		futex(&still_running, FUTEX_WAKE_PRIVATE, 1);
	while (resumptions == round)
		futex(&resumptions, FUTEX_WAIT_PRIVATE, round);
	return NULL;
}

/* The kernel has put the interrupted registers on the stack. A busy thread signals itself later. */
static void handle_stop_signal(int number)
{
	struct lgc_thread *self = lgc_self;

	if (!self->busy && atomic_exchange(&self->stop_wanted, false))
		lgc_with_registers_saved(stand_still, NULL);
}

void lgc_install_stop_handler(void)
{
	struct sigaction action = { .sa_handler = handle_stop_signal, .sa_flags = SA_RESTART };

	/* sigfillset() would let in the C library's signal that cancels a thread. */
	memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
	if (sigaction(suspend_signal, &action, NULL))
		lgc_die("cannot use signal %d to stop threads: %m", suspend_signal);
}

static bool is_to_stop(const struct lgc_thread *thread)
{
	return thread != lgc_self && !thread->blocking;
}

static void announce_threads(GC_EventType event)
{
	struct lgc_thread *thread;

	lgc_for_each_thread(thread)
		if (on_thread_event && is_to_stop(thread))
			on_thread_event(event, (void *)thread->id);
}

void lgc_stop_world(void)
{
	struct lgc_thread *thread;
	unsigned int running;

	lgc_announce(GC_EVENT_PRE_STOP_WORLD);
	lgc_for_each_thread(thread) {
		if (!is_to_stop(thread))
			continue;
		still_running++;
		thread->stop_wanted = true;
		if (pthread_kill(thread->id, suspend_signal))
			lgc_die("cannot stop a registered thread with signal %d", suspend_signal);
	}
	while ((running = still_running))
		futex(&still_running, FUTEX_WAIT_PRIVATE, running);
	announce_threads(GC_EVENT_THREAD_SUSPENDED);
	lgc_announce(GC_EVENT_POST_STOP_WORLD);
}

void lgc_start_world(void)
{
	lgc_announce(GC_EVENT_PRE_START_WORLD);
	announce_threads(GC_EVENT_THREAD_UNSUSPENDED);
	resumptions++;
	if (lgc_threads && (lgc_threads != lgc_self || lgc_threads->next))
		futex(&resumptions, FUTEX_WAKE_PRIVATE, INT_MAX);
	lgc_announce(GC_EVENT_POST_START_WORLD);
}

void GC_stop_world_external(void)
{
	GC_alloc_lock();
	lgc_stop_world();
}

void GC_start_world_external(void)
{
	lgc_start_world();
	GC_alloc_unlock();
}
