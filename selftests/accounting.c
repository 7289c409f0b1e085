// SPDX-License-Identifier: GPL-2.0
/*
 * The heap is counted once, and is paid for in its owner's cgroup.
 *
 * Needs: module guest
 */
#include <sys/stat.h>

#include "fixture.h"

#define GROUP "/sys/fs/cgroup/gcheap-selftest"

static void join_group(const char *limit)
{
	CHECK(rmdir(GROUP) == 0 || errno == ENOENT);
	CHECK(mkdir(GROUP, 0755) == 0);
	write_text(GROUP "/memory.max", "%s", limit);
	write_text(GROUP "/cgroup.procs", "0");
}

static uint64_t resident(void)
{
	return read_number("/proc/self/status", "VmRSS:") * KIB;
}

static void touch_chain(void **chain)
{
	for (; chain; chain = chain[0])
		chain[1] = chain;
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

/* Large objects do not move, so the same frames pass through each view. */
TEST_F(flipping, the_heap_counts_once_however_many_views_it_was_touched_in)
{
	uint64_t memory = read_number("/proc/meminfo", "MemTotal:") * KIB;
	void **chain = NULL, *small = NULL;

	join_group("max");
	uint64_t rss = resident(), score = read_number("/proc/self/oom_score", "");
	uint64_t charged = read_number(GROUP "/memory.current", "");

	open_heap("min=128m,max=128m,verify=0");
	GCH_ROOTS(gc.thread, &chain, &small);
	/* A cycle with nothing to move need not flip. */
	small = gch_alloc_refs(gc.thread, 1);
	grow_chain(&chain, 8191, 32 * MIB);
	while (heap_stats().flips < 3) {
		move_all();
		touch_chain(chain);
	}
	uint64_t committed = heap_stats().committed;

	rss = resident() - rss;
	charged = read_number(GROUP "/memory.current", "") - charged;
	score = read_number("/proc/self/oom_score", "") - score;
	ASSERT_GE(committed, 32 * MIB);
	ASSERT_GE(rss, committed * 9 / 10);
	ASSERT_LE(rss, committed * 3 / 2);
	ASSERT_GE(charged, committed);
	ASSERT_LE(charged, committed * 3 / 2);
	/* The score is two thirds of a point for each thousandth of memory. */
	ASSERT_GE(score + 1, committed * 600 / memory);
	ASSERT_LE(score, committed * 1000 / memory + 1);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

static void churn_beside_live_data(const char *options)
{
	void **chain = NULL;

	join_group("32M");
	open_heap("verify=0,%s", options);
	GCH_ROOTS(gc.thread, &chain);
	CHECK_EQ(6 * MIB, grow_chain(&chain, 1023, 6 * MIB));
	for (size_t done = 0; done < 64 * MIB; done += 16 * KIB)
		CHECK(gch_alloc_refs(gc.thread, 2047));
	CHECK_EQ(6 * MIB, chain_bytes(chain));
	CHECK(heap_stats().cycles > 0);
	CHECK_EQ(0, read_number(GROUP "/memory.events", "oom_kill"));
}

TEST_F(every, garbage_is_collected_under_a_cgroups_limit)
{
	churn_beside_live_data("");
	ASSERT_LT(heap_stats().max, 32 * MIB);
}

TEST(a_max_above_the_cgroups_limit_collects_when_memory_is_refused)
{
	churn_beside_live_data("min=1g,max=1g");
	ASSERT_GT(read_number(GROUP "/memory.events", "max"), 0);
}

/* A type's masks are metadata and nothing else. */
TEST(metadata_is_charged)
{
	static const size_t refs[] = { 0, 32760 };
	const struct gch_layout layout = {
		.name = "wide", .size = 32768, .refs = refs, .nrefs = 2
	};

	join_group("max");
	open_heap(QUIET);
	uint64_t metadata = heap_stats().metadata;
	uint64_t charged = read_number(GROUP "/memory.current", "");

	while (heap_stats().metadata < metadata + 2 * MIB)
		for (int i = 0; i < 100; i++)
			CHECK(gch_define(gc.heap, &layout));
	ASSERT_EQ(0, heap_stats().used);
	ASSERT_GE(read_number(GROUP "/memory.current", ""), charged + MIB);
}

TEST(workers_run_in_the_owners_cgroup)
{
	join_group("max");
	open_heap(QUIET ",workers=3");
	ASSERT_EQ(1 + 3, count_lines(GROUP "/cgroup.threads"));
}

TEST_HARNESS_MAIN
