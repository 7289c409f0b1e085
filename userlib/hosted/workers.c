// SPDX-License-Identifier: MIT
/* The collector's threads. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hosted.h"

#define DIRECTORY_OWN_LINKS 2

/* Of all heaps. It never counts a thread that does not exist. */
static atomic_t all_workers;

/*
 * Whether only workers keep the process alive. A main thread that has ended has no executable, and
 * is still among the tasks. This opens no file, since the program may count on the next descriptor.
 */
static bool program_has_left(void)
{
	struct stat tasks;
	char letter;

	return readlink("/proc/self/exe", &letter, 1) < 0 && errno == ENOENT &&
	       !stat("/proc/self/task", &tasks) &&
	       tasks.st_nlink - DIRECTORY_OWN_LINKS == 1 + atomic_read(&all_workers);
}

/* Does what the C library does when a process's last thread ends. */
static void end_process(void)
{
	static bool ending;

	if (!xchg(&ending, true))
		exit(0);
}

static void *work(void *argument)
{
	struct gc_platform *platform = argument;

	pthread_setname_np(pthread_self(), "gcheap-worker");
	atomic_inc_return(&platform->nr_started);
	while (gc_worker(platform->heap))
		if (program_has_left())
			end_process();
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
	atomic_add(platform->nr_workers, &all_workers);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return -error;
}

void hosted_await_workers(struct gc_platform *platform)
{
	while (atomic_read_acquire(&platform->nr_started) < (int)platform->nr_workers)
		sched_yield();
}

void hosted_forget_workers(struct gc_platform *platform)
{
	atomic_sub(platform->nr_workers, &all_workers);
}

void hosted_stop_workers(struct gc_platform *platform)
{
	hosted_forget_workers(platform);
	gc_heap_kill(platform->heap);
	while (platform->nr_workers)
		pthread_join(platform->workers[--platform->nr_workers], NULL);
}

bool plat_signal_if_throttled(void)
{
	return false;
}

bool plat_thread_exists(u32 tid)
{
	return !tgkill(getpid(), tid, 0);
}
