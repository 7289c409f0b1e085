// SPDX-License-Identifier: GPL-2.0
/*
 * Several heaps in one process, and several gch_threads on one system thread.
 */
#include <dirent.h>
#include <ucontext.h>

#include "fixture.h"

static size_t count_entries(const char *path)
{
	DIR *directory = opendir(path);
	size_t count = 0;

	CHECK(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

TEST(heaps_are_independent)
{
	struct subject heaps[NR_COLLECTORS];
	struct node *lists[NR_COLLECTORS] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++) {
		gc.collector = &all_collectors[i];
		open_heap(QUIET);
		for (size_t skipped = 0; skipped < i; skipped++)
			gc.node = GCH_DEFINE(gc.heap, struct node, next, other);
		ASSERT_EQ(0, gch_add_roots(gc.heap, &lists[i], 1));
		lists[i] = new_sparse_list(gc.thread, 1000 + i, 1);
		heaps[i] = gc;
	}
	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++) {
		struct node *foreign = lists[(i + 1) % ARRAY_SIZE(heaps)];

		gc = heaps[i];
		ASSERT_EQ(0, heap_stats().cycles);
		lists[i]->other = foreign;
		move_all();
		ASSERT_EQ(foreign, lists[i]->other);
		ASSERT_FAILS(gch_pin(gc.heap, foreign), NULL, EINVAL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++) {
		gc = heaps[i];
		check_list(lists[i], 1000 + i);
		ASSERT_EQ(gc.node, gch_type_of(lists[i]));
		close_heap();
		ASSERT_EQ(0, gch_type_of(lists[i]));
	}
}

static void use_a_heap(enum gcheap_phase phase)
{
	static struct node *list;

	open_heap(QUIET);
	/* With nothing alive there would be no relocation to hold. */
	list = new_list(gc.thread, 100);
	CHECK(gch_add_roots(gc.heap, &list, 1) == 0);
	hold_at(phase);
	gch_close(gc.heap);
	gc.heap = NULL;
	gc.thread = NULL;
}

TEST(closing_in_any_phase_leaves_nothing_behind)
{
	use_a_heap(GCHEAP_PHASE_SWEEP);
	size_t files = count_entries("/proc/self/fd");
	uint64_t size = read_number("/proc/self/status", "VmSize:");
	uint64_t threads = read_number("/proc/self/status", "Threads:");

	for (const enum gcheap_phase *phase = gc.collector->holds; *phase; phase++)
		use_a_heap(*phase);
	ASSERT_EQ(files, count_entries("/proc/self/fd"));
	ASSERT_LT(read_number("/proc/self/status", "VmSize:") * KIB, size * KIB + 256 * MIB);
	ASSERT_LT(read_number("/proc/self/status", "RssShmem:") * KIB, MIB);
	/* A thread that has been joined can stay listed for a moment. */
	WAIT_UNTIL(read_number("/proc/self/status", "Threads:") <= threads);
}

#define COROUTINES 4
#define TURNS	   6

static ucontext_t scheduler, contexts[COROUTINES];
static int finished;

/* The odd ones block while they are switched out, and the even ones do not. */
static void coroutine(int index)
{
	gch_thread *thread = attach();
	struct node *list = NULL;

	GCH_ROOTS(thread, &list);
	for (int turn = 1; turn <= TURNS; turn++) {
		push_node(thread, &list, turn);
		if (turn % COROUTINES == index)
			CHECK(gch_collect_with(thread, GCHEAP_START_MOVE_ALL) == 0);
		if (index % 2)
			gch_block(thread);
		CHECK(swapcontext(&contexts[index], &scheduler) == 0);
		if (index % 2)
			gch_unblock(thread);
		check_list(list, turn);
	}
	gch_detach(thread);
	finished++;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, coroutines_have_roots_on_stacks_of_their_own)
{
	static char stacks[COROUTINES][256 * KIB];

	open_heap(QUIET);
	for (int i = 0; i < COROUTINES; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(*stacks) };
		contexts[i].uc_link = &scheduler;
		makecontext(&contexts[i], (void (*)(void))coroutine, 1, i);
	}
	while (finished < COROUTINES) {
		for (int i = 0; i < COROUTINES; i++)
			CHECK(swapcontext(&scheduler, &contexts[i]) == 0);
		collect_young();
		churn(gc.thread, 64 * KIB);
	}
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
	ASSERT_EQ(1, heap_stats().threads);
}

TEST_HARNESS_MAIN
