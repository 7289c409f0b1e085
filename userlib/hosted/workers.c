// SPDX-License-Identifier: MIT
/* The collector's threads. */
#include <signal.h>
#include <unistd.h>

#include "hosted.h"

static void *work(void *argument)
{
	struct gc_platform *platform = argument;

	pthread_setname_np(pthread_self(), "gcheap-worker");
	while (gc_worker(platform->heap))
		;
	return NULL;
}

int hosted_start_workers(struct gc_platform *platform)
{
	u32 wanted = gc_heap_config(platform->heap)->workers;
	sigset_t all_but_faults, saved;
	int error = 0;

	/* The program's signals are for the program's threads. */
	sigfillset(&all_but_faults);
	sigdelset(&all_but_faults, SIGBUS);
	sigdelset(&all_but_faults, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &all_but_faults, &saved);
	while (platform->nr_workers < wanted && !error) {
		error = pthread_create(&platform->workers[platform->nr_workers], NULL, work,
				       platform);
		platform->nr_workers += !error;
	}
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return -error;
}

void hosted_stop_workers(struct gc_platform *platform)
{
	gc_heap_kill(platform->heap);
	while (platform->nr_workers)
		pthread_join(platform->workers[--platform->nr_workers], NULL);
}

bool plat_thread_exists(u32 tid)
{
	return !tgkill(getpid(), tid, 0);
}
