// SPDX-License-Identifier: GPL-2.0
/* Cgroups, children that are there to be killed, and the work that they do. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "guest.h"

void require_guest(void)
{
	if (!getenv("GCHEAP_KERNEL") || access("/sys/module/gcheap", F_OK))
		FAIL("this changes the system's settings: run it under tools/gcheap-vm");
}

struct cgroup make_cgroup(const char *name)
{
	struct cgroup cgroup;

	require_guest();
	snprintf(cgroup.path, sizeof(cgroup.path), "/sys/fs/cgroup/%s.%d", name, getpid());
	CHECK(mkdir(cgroup.path, 0755) == 0);
	return cgroup;
}

void set_cgroup(const struct cgroup *cgroup, const char *file, const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), "%s/%s", cgroup->path, file);
	write_text(path, "%s", value);
}

uint64_t read_cgroup(const struct cgroup *cgroup, const char *file, const char *key)
{
	char path[128];

	snprintf(path, sizeof(path), "%s/%s", cgroup->path, file);
	return read_number(path, key);
}

void join_cgroup(const struct cgroup *cgroup)
{
	set_cgroup(cgroup, "cgroup.procs", "0");
}

void remove_cgroup(const struct cgroup *cgroup)
{
	while (read_cgroup(cgroup, "cgroup.events", "populated"))
		nap(gc.thread);
	CHECK(rmdir(cgroup->path) == 0);
}

atomic_int *shared_counter(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	return page;
}

void kill_child(pid_t child)
{
	CHECK(kill(child, SIGKILL) == 0);
	CHECK_EQ(SIGKILL, wait_for_child(child));
}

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

void await_rounds(pid_t child, atomic_int *rounds, int more)
{
	for (int goal = *rounds + more; *rounds < goal; nap(gc.thread))
		CHECK_EQ(0, waitpid(child, NULL, WNOHANG));
}
