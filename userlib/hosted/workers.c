// SPDX-License-Identifier: MIT
/* The collector's threads. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hosted.h"

/* Of all heaps. It never counts a thread that does not exist. */
static atomic_t all_workers;

/* Whether the main thread has ended, and only workers are keeping the process alive. */
static bool program_has_left(void)
{
	int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
	char status[4096] = "";
	const char *threads;
	long size;

	if (fd < 0)
		return false;
	size = read(fd, status, sizeof(status) - 1);
	close(fd);
	threads = strstr(status, "\nThreads:");
	return size > 0 && threads && strstr(status, "\nState:\tZ") &&
	       strtol(strchr(threads, ':') + 1, NULL, 10) == 1 + atomic_read(&all_workers);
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

bool plat_thread_exists(u32 tid)
{
	return !tgkill(getpid(), tid, 0);
}
