// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel memory is back where it began after rounds of open, work and kill, and of load and unload.
 * The full check is GCHEAP_TEST_KILLS=1000 GCHEAP_TEST_RELOADS=20.
 *
 * Needs: module guest
 */
#include "fixture.h"
#include "misuse/work.h"

/* What the rest of the kernel may keep or cache meanwhile. One leaked region is more. */
#define SLACK_KIB    1536
#define SETTLE_TRIES 50

/*
 * A cgroup counts exactly what was charged to it, pages and slab objects alike, and is not
 * disturbed by other processes or by KASAN's quarantine.
 */
static struct cgroup cgroup;

static void open_work_and_kill(uint64_t rounds, uint64_t *seed)
{
	atomic_int *done = shared_counter();

	for (uint64_t i = 0; i < rounds; i++) {
		pid_t child;

		gc.collector = &all_collectors[i % NR_COLLECTORS];
		child = start_work_in(&cgroup, done);
		await_rounds(child, done, 1 + next_random(seed) % 2);
		usleep(next_random(seed) % (1000 * slowdown()));
		kill_child(child);
	}
}

static bool is_back_to(uint64_t charged, uint64_t vmalloc_kib)
{
	write_text("/proc/sys/vm/drop_caches", "2");
	write_text("/proc/sys/vm/stat_refresh", "1");
	return read_cgroup(&cgroup, "memory.stat", "kernel ") <= charged &&
	       read_number("/proc/meminfo", "VmallocUsed:") <= vmalloc_kib + SLACK_KIB &&
	       !module_users();
}

/* Heaps are freed by a work item, and tasks after a grace period. */
static void check_back_to(uint64_t charged, uint64_t vmalloc_kib)
{
	for (int tries = 0; !is_back_to(charged, vmalloc_kib); tries++) {
		if (tries == SETTLE_TRIES)
			FAIL("%lu bytes are charged, vmalloc went from %lu to %lu KiB, refcnt is %lu",
			     read_cgroup(&cgroup, "memory.stat", "kernel "), vmalloc_kib,
			     read_number("/proc/meminfo", "VmallocUsed:"), module_users());
		usleep(200000);
	}
}

static void reload_module(void)
{
	await_unused_module();
	CHECK(unload_module() == 0);
	CHECK(access(GCHEAP_DEVICE, F_OK) == -1);
	load_module();
}

FIXTURE(leaks)
{
	uint64_t seed;
	uint64_t vmalloc_kib;
};

FIXTURE_SETUP(leaks)
{
	cgroup = make_cgroup("leaks");
	self->seed = test_seed();
	self->vmalloc_kib = read_number("/proc/meminfo", "VmallocUsed:");
}

FIXTURE_TEARDOWN(leaks)
{
	check_back_to(256 * KIB, self->vmalloc_kib);
	TH_LOG("%lu bytes of kernel memory are still charged",
	       read_cgroup(&cgroup, "memory.stat", "kernel "));
	remove_cgroup(&cgroup);
}

TEST_F(leaks, none_after_kills)
{
	open_work_and_kill(setting("GCHEAP_TEST_KILLS", 12), &self->seed);
}

TEST_F(leaks, none_after_reloads)
{
	for (uint64_t left = setting("GCHEAP_TEST_RELOADS", 2); left; left--) {
		reload_module();
		open_work_and_kill(2, &self->seed);
	}
}

TEST_HARNESS_MAIN
