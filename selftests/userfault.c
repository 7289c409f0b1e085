// SPDX-License-Identifier: GPL-2.0
/*
 * What is particular to the userfault engine: it takes SIGBUS, and it needs userfaultfd but no
 * privilege.
 *
 * Needs: userfault
 */
#include <grp.h>
#include <setjmp.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "lib/host.h"

#define NOBODY 65534

static struct node *list;
static sigjmp_buf escape;
static void *volatile fault_address;
static volatile sig_atomic_t handled;

static void open_with_a_list(void)
{
	open_heap(QUIET);
	CHECK(gch_add_roots(gc.heap, &list, 1) == 0);
	list = new_sparse_list(gc.thread, 1000, 1);
}

static void take_barrier_faults(void)
{
	uint64_t faults = heap_stats().faults;

	hold_at(GCHEAP_PHASE_RELOCATE);
	check_list(list, 1000);
	finish_cycle();
	CHECK(heap_stats().faults > faults);
}

static volatile char *map_past_a_files_end(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

	CHECK(page != MAP_FAILED);
	return page;
}

static void note_fault(int number, siginfo_t *info, void *context)
{
	fault_address = info->si_addr;
	handled++;
	siglongjmp(escape, 1);
}

TEST(the_programs_handlers_get_its_own_faults_and_none_of_the_barriers)
{
	struct sigaction action = { .sa_sigaction = note_fault, .sa_flags = SA_SIGINFO };
	volatile char *past_the_end = map_past_a_files_end();
	volatile char *forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	sigaction(SIGBUS, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	open_with_a_list();
	take_barrier_faults();
	ASSERT_EQ(0, handled);
	if (!sigsetjmp(escape, 1))
		(void)*past_the_end;
	ASSERT_EQ(past_the_end, fault_address);
	if (!sigsetjmp(escape, 1))
		(void)*forbidden;
	ASSERT_EQ(forbidden, fault_address);
	take_barrier_faults();
	ASSERT_EQ(2, handled);
}

static void die_of_sigbus(void *unused)
{
	signal(SIGBUS, SIG_DFL);
	open_with_a_list();
	(void)*map_past_a_files_end();
}

TEST(without_a_handler_a_real_sigbus_kills)
{
	ASSERT_EQ(SIGBUS, WTERMSIG(run_child(die_of_sigbus, NULL).status));
}

#ifndef __SANITIZE_THREAD__ /* which runs handlers with every signal blocked */
static void read_the_list(int number)
{
	check_list(list, 1000); /* NOLINT(bugprone-signal-handler): only a failure prints */
	handled++;
}

TEST(a_signal_handler_may_meet_the_barrier)
{
	open_with_a_list();
	signal(SIGUSR1, read_the_list);
	hold_at(GCHEAP_PHASE_RELOCATE);
	raise(SIGUSR1);
	ASSERT_EQ(1, handled);
	ASSERT_GT(heap_stats().heal_faults, 0);
}
#endif

TEST(a_forbidden_userfaultfd_is_named)
{
	refuse_system_call(SYS_userfaultfd, EPERM);
	ASSERT_FAILS(gch_open(NULL), NULL, EPERM);
	ASSERT_CONTAINS(gch_error(), "userfaultfd");
}

/* The first heap loads the engine, from a directory that the other user may not be able to read. */
static void become_an_ordinary_user(void)
{
	open_heap(QUIET);
	close_heap();
	if (!geteuid())
		CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, an_ordinary_user_can_read_and_write_in_every_phase)
{
	char *bytes = NULL;
	int fds[2];

	become_an_ordinary_user();
	open_with_a_list();
	GCH_ROOTS(gc.thread, &bytes);
	bytes = new_bytes(gc.thread, 3 * PAGE, 1);
	struct node *raw = gch_pin(gc.heap, list);

	ASSERT_EQ(0, pipe(fds));
	for (unsigned int step = 0; next_phase(&step);) {
		ASSERT_EQ(3 * PAGE, write(fds[1], bytes, 3 * PAGE));
		ASSERT_EQ(3 * PAGE, read(fds[0], bytes, 3 * PAGE));
		ASSERT_EQ(8, write(fds[1], &raw->id, 8));
		ASSERT_EQ(8, read(fds[0], &raw->value, 8));
		ASSERT_EQ(1000, list->value);
		list->value = 0;
	}
	ASSERT_TRUE(has_pattern(bytes, 3 * PAGE, 1));
}

TEST_HARNESS_MAIN
