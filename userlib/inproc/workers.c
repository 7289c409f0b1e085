// SPDX-License-Identifier: MIT
/* The collector's threads, which a heap has only from the time that it first needs them. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inproc.h"

#define DIRECTORY_OWN_LINKS 2

/* Of all heaps. It never counts a thread that does not exist. */
static atomic_t all_workers;
static _Thread_local bool is_worker;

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

static bool work_a_while(struct gc_platform *platform)
{
	bool alive;

	inproc_enter(&platform->gate);
	alive = gc_worker(platform->heap);
	inproc_leave();
	return alive;
}

static void *work(void *argument)
{
	struct gc_platform *platform = argument;
	struct inproc_workers *workers = &platform->workers;

	is_worker = true;
	pthread_setname_np(pthread_self(), "gcheap-worker");
	/* The thread that happened to start this one may be tied to one processor. */
	sched_setaffinity(0, sizeof(workers->cpus), &workers->cpus);
	atomic_inc_return(&workers->started);
	while (work_a_while(platform))
		if (program_has_left())
			end_process();
	return NULL;
}

bool inproc_is_worker(void)
{
	return is_worker;
}

void inproc_init_workers(struct inproc_workers *workers)
{
	mutex_init(&workers->lock);
	sched_getaffinity(0, sizeof(workers->cpus), &workers->cpus);
}

void inproc_start_workers(struct gc_platform *platform)
{
	struct inproc_workers *workers = &platform->workers;
	sigset_t all_but_faults, saved;
	u32 count = 0;

	if (READ_ONCE(workers->count))
		return;
	guard(mutex)(&workers->lock);
	if (workers->count)
		return;
	/* The program's signals are for the program's threads. */
	sigfillset(&all_but_faults);
	sigdelset(&all_but_faults, SIGBUS);
	sigdelset(&all_but_faults, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &all_but_faults, &saved);
	while (count < gc_heap_config(platform->heap)->workers &&
	       !pthread_create(&workers->threads[count], NULL, work, platform))
		count++;
	WRITE_ONCE(workers->count, count);
	atomic_add(count, &all_workers);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

void inproc_await_workers(struct gc_platform *platform)
{
	struct inproc_workers *workers = &platform->workers;

	guard(mutex)(&workers->lock);
	while (atomic_read_acquire(&workers->started) < (int)workers->count)
		sched_yield();
}

void inproc_forget_workers(struct gc_platform *platform)
{
	atomic_sub(platform->workers.count, &all_workers);
	platform->workers.count = 0;
	atomic_set(&platform->workers.started, 0);
}

void inproc_stop_workers(struct gc_platform *platform)
{
	struct inproc_workers *workers = &platform->workers;

	if (!platform->heap)
		return;
	atomic_sub(workers->count, &all_workers);
	gc_heap_kill(platform->heap);
	while (workers->count)
		pthread_join(workers->threads[--workers->count], NULL);
}

bool plat_signal_if_throttled(void)
{
	return false;
}

bool plat_thread_exists(u32 tid)
{
	return !tgkill(getpid(), tid, 0);
}
