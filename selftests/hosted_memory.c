// SPDX-License-Identifier: GPL-2.0
/*
 * The hosted engine's heap is ordinary memory: to RSS, mlockall(), fork() and the limit on mappings.
 *
 * Needs: hosted plain
 */
#include <sys/resource.h>

#include "fixture.h"
#include "lib/host.h"

#define LIVE (64 * MIB)

/* With the tables, and the stacks of two workers if they are locked. */
#define OVERHEAD (24 * MIB)

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, rss_counts_the_heap_once)
{
	uint64_t before = status_bytes("VmRSS:");

	open_heap("max=256m,verify=0");
	fill_heap(LIVE);
	move_all();
	check_filling(LIVE);
	ASSERT_GE(status_bytes("RssAnon:"), LIVE);
	ASSERT_LE(status_bytes("VmRSS:") - before, heap_stats().peak_committed + OVERHEAD);
}

static bool may_lock_memory(void)
{
	struct rlimit limit;

	return !geteuid() ||
	       (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur == RLIM_INFINITY);
}

NEEDS(may_lock_memory, "*.mlockall_*");

static bool is_zero(const uint64_t *words, size_t bytes)
{
	return !words[0] && !memcmp(words, words + 1, bytes - sizeof(*words));
}

/* A large object in fresh regions is not cleared, so it shows what a release left behind. */
static void check_release(void)
{
	uint64_t peak;
	void *bytes;

	CHECK(new_bytes(gc.thread, LIVE, 1));
	peak = status_bytes("VmRSS:");
	while (heap_stats().committed > LIVE / 4) {
		collect();
		nap(gc.thread);
	}
	CHECK(status_bytes("VmRSS:") < peak - LIVE / 2);
	bytes = gch_alloc_bytes(gc.thread, LIVE);
	CHECK(bytes && is_zero(bytes, LIVE));
}

static void run_locked(bool before)
{
	uint64_t rss;

	CHECK(mlockall(MCL_CURRENT | (before ? MCL_FUTURE : 0)) == 0);
	rss = status_bytes("VmRSS:");
	open_with_data("max=128m");
	CHECK(before || mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	CHECK(status_bytes("VmRSS:") - rss < OVERHEAD);
	work_for_cycles(3);
	CHECK(read_number("/proc/self/smaps_rollup", "Locked:") * KIB >= heap_stats().committed);
}

TEST_F(every, mlockall_before_opening_locks_only_what_is_used)
{
	run_locked(true);
}

TEST_F(every, mlockall_after_opening_does_the_same)
{
	run_locked(false);
}

TEST(released_regions_leave_rss_and_come_back_as_zeros)
{
	open_with_data("max=128m");
	check_release();
}

TEST(mlockall_does_not_keep_released_regions)
{
	run_locked(true);
	check_release();
}

static uint64_t page_faults(void)
{
	struct rusage usage;

	CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
	return usage.ru_minflt + usage.ru_majflt;
}

static void share_the_heap(void *parents)
{
	check_filling(LIVE);
	CHECK(read_number("/proc/self/smaps_rollup", "Private_Dirty:") * KIB < LIVE / 16);
	CHECK(page_faults() < LIVE / PAGE / 16);
	CHECK(heap_stats().cycles >= ((struct gcheap_stats *)parents)->cycles);
	CHECK(heap_stats().next_event >= ((struct gcheap_stats *)parents)->next_event);
}

TEST_F(every, fork_copies_no_object)
{
	open_heap("max=256m,verify=0");
	fill_heap(LIVE);
	collect();
	struct gcheap_stats stats = heap_stats();
	uint64_t faults = page_faults();

	ASSERT_EQ(0, wait_for_child(start_child(share_the_heap, &stats)));
	ASSERT_LT(page_faults() - faults, LIVE / PAGE / 16);
}

/* Every other page of an area, until the kernel refuses; then @spare are given back. */
static void use_up_mappings(size_t spare)
{
	size_t most = read_number("/proc/sys/vm/max_map_count", ""), page = 0;
	char *area = mmap(NULL, (most + 2) * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(area != MAP_FAILED);
	while (!mprotect(area + page * PAGE, PAGE, PROT_READ))
		page += 2;
	CHECK(page > spare && munmap(area, spare * PAGE) == 0);
}

TEST_F(every, stress_survives_the_limit_on_mappings)
{
	static void *kept[400];

	open_with_data("max=256m,verify=0,stress=100000");
	ASSERT_EQ(0, gch_add_roots(gc.heap, kept, ARRAY_SIZE(kept)));
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		kept[i] = new_bytes(gc.thread, 2 * GCHEAP_BLOCK_SIZE - 64, i);
	collect();
	use_up_mappings(64);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i += 2)
		kept[i] = NULL;
	/* Long enough for what was freed to be handed out again. */
	for (size_t i = 0; i < 40; i++) {
		collect();
		kept[2 * i] = new_bytes(gc.thread, 2 * GCHEAP_BLOCK_SIZE - 64, 2 * i);
	}
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		CHECK(!kept[i] || has_pattern(kept[i], 2 * GCHEAP_BLOCK_SIZE - 64, i));
	change_data();
}

TEST_HARNESS_MAIN
