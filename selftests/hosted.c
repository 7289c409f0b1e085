// SPDX-License-Identifier: GPL-2.0
/*
 * The hosted engine inside a program that knows nothing of it: system calls, signals, limits and
 * sandboxes.
 *
 * Needs: hosted
 */
#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "lib/host.h"

#define SMALL  "max=16m"
#define NOBODY 65534

struct record {
	struct node *list;
	char bytes[3 * PAGE];
};

static int pipe_ends[2];

static void through_the_kernel(void *to, const void *from, size_t size)
{
	CHECK_EQ(size, write(pipe_ends[1], from, size));
	CHECK_EQ(size, read(pipe_ends[0], to, size));
}

/* Only the kernel stores the one reference to the list, so only its write can tell the marker. */
static void hand_over(struct record **records, unsigned int turn)
{
	struct record *from = records[turn % 2], *to = records[!(turn % 2)];
	struct node *nothing = NULL;

	through_the_kernel(to, from, sizeof(*to));
	through_the_kernel(&from->list, &nothing, sizeof(void *));
	check_list(to->list, 100);
	CHECK(has_pattern(to->bytes, sizeof(to->bytes), 1));
}

static void make_records(struct record **records)
{
	gch_type type = GCH_DEFINE(gc.heap, struct record, list);
	struct node *list;

	CHECK(pipe(pipe_ends) == 0 && gch_add_roots(gc.heap, records, 2) == 0);
	records[0] = gch_alloc(gc.thread, type);
	records[1] = gch_alloc(gc.thread, type);
	list = new_list(gc.thread, 100);
	records[0]->list = list;
	fill_pattern(records[0]->bytes, sizeof(records[0]->bytes), 1);
}

static unsigned int expected_tracking(void)
{
	return sees_writes() ? GCHEAP_ASYNC_PROTECTION : GCHEAP_UNTRACKED;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, system_calls_read_and_write_any_object_in_every_phase)
{
	static struct record *records[2];
	unsigned int turn = 0;

	open_with_data(QUIET);
	make_records(records);
	for (unsigned int step = 0; next_phase(&step);)
		hand_over(records, turn++);
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
}

TEST_F(every, system_calls_race_with_cycles)
{
	static struct record *records[2];

	open_with_data(SMALL);
	make_records(records);
	for (unsigned int turn = 0; heap_stats().cycles < scaled(20, 4); turn++) {
		churn(gc.thread, 16 * KIB);
		hand_over(records, turn);
	}
	ASSERT_EQ(sees_writes(), heap_stats().pages_gathered > 0);
}

TEST_F(every, a_thread_may_block_all_signals)
{
	sigset_t all;

	open_with_data(SMALL);
	sigfillset(&all);
	ASSERT_EQ(0, pthread_sigmask(SIG_BLOCK, &all, NULL));
	work_for_cycles(3);
	ASSERT_EQ(0, heap_stats().write_faults + heap_stats().heal_faults);
}

static void report_crash(int number)
{
	_exit(100 + number);
}

static void crash_after_work(void *unused)
{
	volatile char *forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	open_with_data(SMALL);
	signal(SIGBUS, report_crash);
	signal(SIGSEGV, report_crash);
	work_for_cycles(3);
	fputs("the work is done", stderr);
	*forbidden = 1;
}

TEST_F(every, a_crash_reporter_gets_only_real_crashes)
{
	struct outcome outcome = run_child(crash_after_work, NULL);

	ASSERT_STREQ("the work is done", outcome.text);
	ASSERT_EQ(100 + SIGSEGV, WEXITSTATUS(outcome.status));
}

TEST(no_handler_is_installed_and_no_signal_unblocked)
{
	static const int faults[] = { SIGBUS, SIGSEGV };
	struct sigaction action;
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		signal(faults[i], SIG_DFL);
		sigaddset(&mask, faults[i]);
	}
	pthread_sigmask(SIG_BLOCK, &mask, NULL);
	open_with_data(SMALL);
	collect();
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		sigaction(faults[i], NULL, &action);
		ASSERT_TRUE(action.sa_handler == SIG_DFL);
		ASSERT_TRUE(sigismember(&mask, faults[i]));
	}
}

static void work_without_files(void *unused)
{
	CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0 }) == 0);
	open_with_data(SMALL);
	work_for_cycles(2);
}

TEST(the_limit_on_file_sizes_does_not_apply)
{
	ASSERT_EQ(0, run_child(work_without_files, NULL).status);
}

TEST_F(every, a_sandbox_without_userfaultfd_marks_in_pauses)
{
	refuse_system_call(SYS_userfaultfd, EPERM);
	open_with_data(SMALL);
	work_for_cycles(3);
	ASSERT_EQ(GCHEAP_UNTRACKED, heap_stats().tracking);
	ASSERT_EQ(0, heap_stats().incremental_markings);
}

/* The statistics would open the descriptors, so the first cycle has to. */
TEST(an_ordinary_user_has_tracking)
{
	if (!geteuid()) {
		ASSERT_TRUE(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
		/* As after exec(). Until then the files in /proc/self stay root's. */
		ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 1));
	}
	open_with_data(QUIET);
	collect_by_workers(0);
	ASSERT_EQ(sees_writes(), heap_stats().incremental_markings > 0);
	ASSERT_EQ(GCHEAP_HOSTED, heap_stats().engine);
	ASSERT_EQ(expected_tracking(), heap_stats().tracking);
}

static uint64_t threads_now(void)
{
	return read_number("/proc/self/status", "Threads:");
}

static void start_workers_with_a_cycle(void *unused)
{
	uint64_t before = threads_now();

	collect_by_workers(0);
	CHECK_EQ(before + 2, threads_now());
}

static void *do_nothing(void *unused)
{
	return NULL;
}

static void be_a_child_with_no_workers(void *threads)
{
	/* ThreadSanitizer starts a thread of its own in a child. */
	CHECK(threads_now() <= *(uint64_t *)threads);
	start_workers_with_a_cycle(NULL);
}

TEST(workers_start_with_the_first_cycle_in_a_child_too)
{
	uint64_t threads, alone = threads_now();

	/* ThreadSanitizer starts a thread of its own with the program's first. */
	join_thread(start_thread(do_nothing, NULL));
#ifdef __SANITIZE_THREAD__
	alone++;
#endif
	WAIT_UNTIL((threads = threads_now()) <= alone);
	open_with_data("max=64m");
	ASSERT_EQ(threads, threads_now());
	start_workers_with_a_cycle(NULL);
	ASSERT_EQ(0, wait_for_child(start_child(be_a_child_with_no_workers, &threads)));
}

/* Itself and two workers. ThreadSanitizer may add one thread. */
static void go_on_with_the_cycle(void *unused)
{
	CHECK(threads_now() >= 3);
	CHECK(gch_hold(gc.heap, GCHEAP_PHASE_NONE) == 0);
	collect_by_workers(0);
}

TEST(a_child_that_inherits_a_running_cycle_has_workers_at_once)
{
	open_with_data(QUIET);
	hold_at(GCHEAP_PHASE_SWEEP);
	ASSERT_EQ(0, wait_for_child(start_child(go_on_with_the_cycle, NULL)));
}

TEST_F(every, the_program_collects_if_it_may_start_no_thread)
{
	uint64_t threads = threads_now();

	refuse_system_call(SYS_clone3, EAGAIN);
	refuse_system_call(SYS_clone, EAGAIN);
	open_with_data(SMALL);
	work_for_cycles(3);
	ASSERT_EQ(threads, threads_now());
}

TEST_HARNESS_MAIN
