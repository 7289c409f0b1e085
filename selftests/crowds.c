// SPDX-License-Identifier: GPL-2.0
/*
 * Many threads around one pause. The cost is counted in context switches and in probes for late
 * threads, which a convoy multiplies by the number of threads.
 */
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "fixture.h"

#define MOST_PAIRS	    500
#define SWITCHES_PER_THREAD 40
#define PROBE_EVERY_MS	    10

static pthread_barrier_t attached, released;
static atomic_int waiting;
static atomic_long probes;

/* How an engine in user space asks whether a thread exists. */
int tgkill(pid_t process, pid_t thread, int signal)
{
	probes++;
	return syscall(SYS_tgkill, process, thread, signal);
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *wait_for_a_cycle(void *unused)
{
	gch_thread *thread = attach();

	pthread_barrier_wait(&attached);
	waiting++;
	CHECK(gch_collect(thread) == 0);
	gch_detach(thread);
	return NULL;
}

static gch_thread *be_late(void)
{
	gch_thread *thread = attach();

	pthread_barrier_wait(&attached);
	pthread_barrier_wait(&released);
	return thread;
}

static void *detach_late(void *unused)
{
	gch_detach(be_late());
	return NULL;
}

static void *exit_late(void *unused)
{
	be_late();
	return NULL;
}

static void *block_late(void *unused)
{
	gch_block(be_late());
	return NULL;
}

static void *poll_late(void *unused)
{
	gch_poll(be_late());
	return NULL;
}

static long context_switches(void)
{
	struct rusage usage;

	CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
	return usage.ru_nvcsw;
}

static void meet_in_a_crowd(void *(*latecomer)(void *))
{
	static pthread_t threads[2 * MOST_PAIRS];
	int pairs = scaled(MOST_PAIRS, 100);
	long start = now_ms();

	open_heap(QUIET ",verify=0");
	gch_block(gc.thread);
	pthread_barrier_init(&attached, NULL, 2 * pairs + 1);
	pthread_barrier_init(&released, NULL, pairs + 1);
	for (int i = 0; i < 2 * pairs; i++)
		threads[i] = start_thread(i % 2 ? latecomer : wait_for_a_cycle, NULL);
	pthread_barrier_wait(&attached);
	await(NULL, &waiting, pairs);
	long before = context_switches();

	do
		usleep(300000);
	while (!on_module() && !probes);
	CHECK_EQ(0, heap_stats().cycles);
	pthread_barrier_wait(&released);
	for (int i = 0; i < 2 * pairs; i++)
		CHECK_EQ(0, pthread_join(threads[i], NULL));
	long switches = context_switches() - before;

	fprintf(stderr, "# %ld switches and %ld probes for %d threads\n", switches, probes,
		2 * pairs);
	CHECK(probes <= 2L * pairs * ((now_ms() - start) / PROBE_EVERY_MS + 1));
	CHECK(switches < 2L * pairs * SWITCHES_PER_THREAD);
	CHECK(heap_stats().pauses);
	CHECK_EQ(1, heap_stats().threads);
	gch_unblock(gc.thread);
}

TEST(late_threads_detach)
{
	meet_in_a_crowd(detach_late);
}

TEST(late_threads_exit)
{
	meet_in_a_crowd(exit_late);
}

TEST(late_threads_block)
{
	meet_in_a_crowd(block_late);
}

TEST(late_threads_poll)
{
	meet_in_a_crowd(poll_late);
}

TEST_HARNESS_MAIN
