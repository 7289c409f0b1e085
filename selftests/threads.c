// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that sleep, spin, wait for locks, are stopped or go away, and coroutines.
 */
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <time.h>

#include "fixture.h"
#include "shadow/shadow.h"

static atomic_int stage;
static int fds[2];

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

static void *sleep_in_poll(void *unused)
{
	gch_thread *thread = attach();
	struct node *list = new_list(thread, 10);

	GCH_ROOTS(thread, &list);
	errno = EXDEV;
	gch_block(thread);
	stage++;
	CHECK_EQ(1, poll(&(struct pollfd){ .fd = fds[0], .events = POLLIN }, 1, -1));
	gch_unblock(thread);
	CHECK_EQ(EXDEV, errno);
	check_list(list, 10);
	gch_detach(thread);
	return NULL;
}

static void *sleep_in_short_naps(void *unused)
{
	gch_thread *thread = attach();

	for (stage++; stage < 3;) {
		errno = EXDEV;
		gch_block(thread);
		CHECK_EQ(0, nanosleep(&(struct timespec){ .tv_nsec = 3000000 }, NULL));
		gch_unblock(thread);
		CHECK_EQ(EXDEV, errno);
	}
	gch_detach(thread);
	return NULL;
}

TEST_F(every, cycles_interrupt_no_sleep_and_keep_errno)
{
	size_t cycles = scaled(1000, 25) / (RUNS_UNDER(zgc) ? 1 : 5);

	open_heap(QUIET ",verify=0");
	ASSERT_EQ(0, pipe(fds));
	pthread_t poller = start_thread(sleep_in_poll, NULL);
	pthread_t napper = start_thread(sleep_in_short_naps, NULL);

	await(gc.thread, &stage, 2);
	for (size_t i = 0; i < cycles; i++)
		move_all();
	ASSERT_GE(heap_stats().cycles, cycles);
	stage++;
	ASSERT_EQ(1, write(fds[1], "", 1));
	join_thread(poller);
	join_thread(napper);
}

static void *work_with_signals_masked(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	gch_thread *thread = attach();
	struct node *list = new_sparse_list(thread, 1000, 1);

	GCH_ROOTS(thread, &list);
	for (int i = 0; i < 2; i++) {
		CHECK(gch_collect_with(thread, GCHEAP_START_MOVE_ALL) == 0);
		check_list(list, 1000);
		list->value++;
	}
	pthread_exit(NULL);
}

static void *leave_attached_and_blocked(void *unused)
{
	gch_thread *thread = attach();

	new_node(thread, 1);
	gch_block(thread);
	return NULL;
}

TEST_F(every, a_thread_may_mask_its_signals_and_exit_without_detaching)
{
	open_heap(QUIET);
	join_thread(start_thread(work_with_signals_masked, NULL));
	join_thread(start_thread(leave_attached_and_blocked, NULL));
	collect();
	ASSERT_EQ(1, heap_stats().threads);
	ASSERT_EQ(0, census_of(gc.node));
}

#define LEAST_STOPS 2

/* The collector stays busy until the parent, which counts in shared memory, has had its turns. */
static void mutate_for_a_while(void *stops)
{
	open_heap("max=64m,verify=0");
	CHECK_EQ(1, write(fds[1], "", 1));
	run_shadow(test_seed(), 2, scaled(60, 12));
	while (*(atomic_int *)stops < LEAST_STOPS)
		move_all();
}

/* Returns false once the child has ended instead. */
static bool has_stopped(pid_t child, int *status)
{
	CHECK_EQ(child, waitpid(child, status, WUNTRACED));
	return WIFSTOPPED(*status);
}

static bool stop_and_continue(pid_t child, int *status)
{
	CHECK(kill(child, SIGSTOP) == 0);
	if (!has_stopped(child, status))
		return false;
	usleep(2000);
	return kill(child, SIGCONT) == 0;
}

/* Stops only the main thread. A signal that it was about to get is passed on. */
static bool trace_and_detach(pid_t child, int *status)
{
	if (ptrace(PTRACE_SEIZE, child, NULL, NULL) || ptrace(PTRACE_INTERRUPT, child, NULL, NULL))
		return has_stopped(child, status);
	if (!has_stopped(child, status))
		return false;
	usleep(5000);
	long pending = *status >> 16 ? 0 : WSTOPSIG(*status);

	return !ptrace(PTRACE_DETACH, child, NULL, pending) || has_stopped(child, status);
}

TEST_F(every, a_process_may_be_stopped_and_a_thread_traced)
{
	atomic_int *stops = shared_counter();
	char started;
	int status;

	ASSERT_EQ(0, pipe(fds));
	pid_t child = start_child(mutate_for_a_while, stops);

	close(fds[1]);
	ASSERT_EQ(1, read(fds[0], &started, 1));
	while (*stops % 2 ? trace_and_detach(child, &status) : stop_and_continue(child, &status))
		usleep(500 * ++*stops);
	ASSERT_EQ(0, status);
	ASSERT_GE(atomic_load(stops), LEAST_STOPS);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool released;

static void *wait_politely(void *unused)
{
	gch_thread *thread = attach();
	struct node *list = new_list(thread, 10);

	GCH_ROOTS(thread, &list);
	stage++;
	CHECK_EQ(0, gch_mutex_lock(thread, &mutex));
	check_list(list, 10);
	for (stage++; !released;)
		CHECK_EQ(0, gch_cond_wait(thread, &changed, &mutex));
	pthread_mutex_unlock(&mutex);
	check_list(list, 10);
	gch_detach(thread);
	return NULL;
}

TEST_F(every, waiting_for_a_mutex_or_a_condition_holds_no_cycle_up)
{
	open_heap(QUIET);
	ASSERT_EQ(0, gch_mutex_lock(gc.thread, &mutex));
	pthread_t waiter = start_thread(wait_politely, NULL);

	await(gc.thread, &stage, 1);
	move_all();
	pthread_mutex_unlock(&mutex);
	await(gc.thread, &stage, 2);
	ASSERT_EQ(0, gch_mutex_lock(gc.thread, &mutex));
	move_all();
	released = true;
	pthread_cond_signal(&changed);
	pthread_mutex_unlock(&mutex);
	join_thread(waiter);
	ASSERT_EQ(2, heap_stats().cycles);
}

TEST(the_pthread_wrappers_return_what_pthreads_does)
{
	pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

	open_heap(QUIET);
	ASSERT_EQ(0, gch_mutex_lock(gc.thread, &checked));
#ifndef __SANITIZE_THREAD__ /* which takes this misuse for a bug */
	ASSERT_EQ(EDEADLK, gch_mutex_lock(gc.thread, &checked));
	pthread_mutex_unlock(&checked);
	ASSERT_EQ(EPERM, gch_cond_wait(gc.thread, &changed, &checked));
#endif
}

/* To the collector, waiting for a plain mutex is the same as spinning. */
static void *never_poll(void *unused)
{
	prctl(PR_SET_NAME, "sluggard");
	attach();
	stage++;
	pthread_mutex_lock(&mutex);
	return NULL;
}

static void allocate_beside_a_sluggard(void *unused)
{
	CHECK(dup2(fds[1], STDERR_FILENO) >= 0);
	open_heap("min=16m,max=16m");
	pthread_mutex_lock(&mutex);
	start_thread(never_poll, NULL);
	await(gc.thread, &stage, 1);
	request_cycle(0);
	while (!heap_stats().backoffs)
		nap(gc.thread);
	churn(gc.thread, MIB);
	fprintf(stderr, "ran on\n");
	for (;;)
		CHECK(gch_alloc_refs(gc.thread, 4000));
}

static void kill_a_process_that_waits_for_a_sluggard(void *unused)
{
	bool ran_on = false, named = false;
	char line[512];

	CHECK(pipe(fds) == 0);
	pid_t child = start_child(allocate_beside_a_sluggard, NULL);
	FILE *messages = fdopen(fds[0], "r");

	close(fds[1]);
	while (!(ran_on && named) && fgets(line, sizeof(line), messages)) {
		fputs(line, stderr);
		named |= ran_on && strstr(line, "sluggard");
		ran_on |= !strcmp(line, "ran on\n");
	}
	kill_child(child);
	CHECK(ran_on && named);
}

TEST(a_thread_that_never_polls_is_named_and_the_others_wait_killably)
{
	side_by_side(kill_a_process_that_waits_for_a_sluggard);
}

/* Reads the parent's root in every phase, and stores a result there. */
static void *work_on_a_job(void *argument)
{
	gch_thread *thread = attach(), *parent = gc.thread;
	struct node **shared = argument;

	await(thread, &stage, 1);
	gc.thread = thread;
	for (unsigned int step = 0; next_phase(&step);) {
		check_list(*shared, 100);
		struct node *result = new_list(thread, 100);

		*shared = result;
	}
	churn(thread, MIB / 4);
	gc.thread = parent;
	gch_detach(thread);
	return NULL;
}

TEST_F(every, others_may_use_the_roots_of_a_blocked_thread)
{
	struct node *job = NULL;

	open_heap(QUIET);
	gch_thread *parent = gc.thread;

	GCH_ROOTS(parent, &job);
	job = new_list(parent, 100);
	pthread_t worker = start_thread(work_on_a_job, &job);

	gch_block(parent);
	stage++;
	ASSERT_EQ(0, pthread_join(worker, NULL));
	gch_unblock(parent);
	check_list(job, 100);
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
}

TEST_F(every, many_blocked_threads_keep_their_roots)
{
	static struct sleeper {
		gch_thread *thread;
		struct node *node;
		struct {
			struct gcheap_frame header;
			void *slot;
		} frame;
	} sleepers[1000];
	size_t count = scaled(ARRAY_SIZE(sleepers), 50);

	open_heap(QUIET);
	for (struct sleeper *s = sleepers; s < sleepers + count; s++) {
		s->thread = attach();
		s->node = new_node(s->thread, s - sleepers);
		s->frame.header.count = 1;
		s->frame.slot = &s->node;
		gch_roots_restore(s->thread, (gch_mark)&s->frame);
		gch_block(s->thread);
	}
	collect_young();
	move_all();
	move_all();
	ASSERT_EQ(count + 1, heap_stats().threads);
	ASSERT_EQ(count, census_of(gc.node));
	for (struct sleeper *s = sleepers; s < sleepers + count; s++) {
		gch_unblock(s->thread);
		ASSERT_EQ(s - sleepers, s->node->id);
		gch_detach(s->thread);
	}
}

TEST_HARNESS_MAIN
