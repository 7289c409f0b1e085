// SPDX-License-Identifier: GPL-2.0
/* Rounds of checked work, and a child that does them until it is killed. */
#include <sys/wait.h>

#include "work.h"

void work_one_round(uint64_t seed)
{
	static const unsigned int flags[] = { 0, GCHEAP_START_YOUNG, GCHEAP_START_MOVE_ALL,
					      GCHEAP_START_CONCURRENT };
	size_t count = 500 + next_random(&seed) % 2000, size = next_random(&seed) % (80 * KIB) + 1;
	struct node *list = NULL, **table = NULL;
	void *bytes = NULL, *pinned;

	GCH_ROOTS(gc.thread, &list, &table, &bytes);
	list = new_sparse_list(gc.thread, count, 3);
	bytes = new_bytes(gc.thread, size, count);
	pinned = gch_pin(gc.heap, bytes);
	CHECK(pinned);
	table = new_table(gc.thread, count);
	CHECK(gch_collect_with(gc.thread, flags[next_random(&seed) % 4]) == 0);
	churn(gc.thread, next_random(&seed) % (512 * KIB));
	check_list(list, count);
	check_table(table, count);
	CHECK(has_pattern(bytes, size, count) && has_pattern(pinned, size, count));
	gch_unpin(gc.heap, pinned);
}

void work_for_ever(void *rounds)
{
	open_heap("max=16m,verify=0");
	for (;;)
		work_one_round(atomic_fetch_add((atomic_int *)rounds, 1));
}

struct job {
	const struct cgroup *cgroup;
	atomic_int *rounds;
};

static void work_in_cgroup(void *argument)
{
	const struct job *job = argument;

	join_cgroup(job->cgroup);
	work_for_ever(job->rounds);
}

pid_t start_work_in(const struct cgroup *cgroup, atomic_int *rounds)
{
	return start_child(work_in_cgroup, &(struct job){ cgroup, rounds });
}

void await_rounds(pid_t child, atomic_int *rounds, int more)
{
	for (int goal = *rounds + more; *rounds < goal; nap(gc.thread))
		CHECK_EQ(0, waitpid(child, NULL, WNOHANG));
}
