// SPDX-License-Identifier: GPL-2.0
/*
 * What a heap costs as it grows, settles and shrinks, and what it does with very large data.
 */
#include "fixture.h"

#define LINK_SLOTS (GCHEAP_BLOCK_SIZE / sizeof(void *) - 1)

/* The default collector gets the full size, and the others a share. */
static size_t big(size_t full, size_t least)
{
	return scaled(RUNS_UNDER(zgc) ? full : full / 8, least);
}

static void churn_blocks(size_t bytes)
{
	for (size_t done = 0; done < bytes; done += GCHEAP_BLOCK_SIZE)
		CHECK(gch_alloc_refs(gc.thread, LINK_SLOTS));
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, steady_allocation_takes_no_faults)
{
	open_heap("min=8m,max=16m,verify=0");
	while (heap_stats().cycles < 3)
		churn(gc.thread, MIB);
	struct gcheap_stats before = heap_stats();

	churn(gc.thread, scaled(256 * MIB, 24 * MIB));
	struct gcheap_stats after = heap_stats();

	ASSERT_GT(after.cycles, before.cycles);
	ASSERT_EQ(before.faults, after.faults);
}

TEST_F(every, scattered_writes_add_no_mappings)
{
	size_t pages = big(80000, 1000), slots = PAGE / sizeof(void *);
	void **array = NULL;

	open_heap("max=1g,verify=0");
	GCH_ROOTS(gc.thread, &array);
	array = gch_alloc_refs(gc.thread, pages * slots);
	ASSERT_NE(NULL, array);
	collect();
	if (gc.collector->holds[0])
		hold_at(GCHEAP_PHASE_MARK);
	size_t mappings = count_lines("/proc/self/maps");
	uint64_t faults = heap_stats().faults;

	for (size_t page = 0; page < pages; page += 2)
		array[page * slots] = array;
	/* In user space, the collector's own tables may take a few. */
	ASSERT_LE(count_lines("/proc/self/maps"), mappings + (on_module() ? 0 : 100));
	/* Without views, writes are counted when they are gathered. */
	if (!has_views() && gc.collector->holds[0])
		finish_cycle();
	else if (!has_views())
		collect_young();
	ASSERT_GT(heap_stats().faults, faults);
}

#define FORK_EVERY 1000

/* A fork gives the marker two objects to push, on a stack that holds one. */
TEST_F(every, a_long_list_is_marked_with_a_tiny_stack)
{
	size_t count = big(10000000, 20000);
	struct node *list = NULL, *node = NULL;

	open_heap("min=1g,max=1g,verify=0,mark_stack=1");
	GCH_ROOTS(gc.thread, &list, &node);
	list = new_list(gc.thread, count);
	for (node = list; node; node = node->next) {
		struct node *branch = node->id % FORK_EVERY ? NULL : new_list(gc.thread, 2);

		node->other = branch;
	}
	collect();
	struct gcheap_stats stats = heap_stats();

	ASSERT_GT(stats.mark_overflows, 0);
	ASSERT_EQ(count + count / FORK_EVERY * 2, census_of(gc.node));
	ASSERT_LT(stats.metadata, 8 * MIB + stats.committed / 16);
	check_list(list, count);
}

TEST_F(every, the_heap_follows_the_live_data_in_few_cycles)
{
	size_t live = big(512 * MIB, 24 * MIB) / MIB * MIB;
	void **chain = NULL;

	open_heap("verify=0");
	GCH_ROOTS(gc.thread, &chain);
	churn_blocks(big(1024 * MIB, 48 * MIB));
	struct gcheap_stats small = heap_stats();

	ASSERT_LT(small.peak_committed, 200 * MIB);
	ASSERT_EQ(live, grow_chain(&chain, LINK_SLOTS, live));
	struct gcheap_stats grown = heap_stats();

	ASSERT_LE(grown.cycles - grown.young_cycles, small.cycles - small.young_cycles + 12);
	ASSERT_LT(grown.peak_committed, 200 * MIB + 2 * live);
	ASSERT_EQ(live, chain_bytes(chain));
}

TEST_F(every, a_load_that_oscillates_does_not_thrash)
{
	size_t committed = 0, recommitted = 0, rounds = scaled(20, 4);
	void **chain = NULL;

	open_heap("max=256m,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	for (size_t i = 0; i < rounds; i++) {
		grow_chain(&chain, LINK_SLOTS, 12 * MIB);
		chain = NULL;
		committed = heap_stats().committed;
		collect();
		struct gcheap_stats stats = heap_stats();

		recommitted += committed > stats.committed ? committed - stats.committed : 0;
	}
	ASSERT_LE(recommitted, heap_stats().peak_committed);
	ASSERT_LE(heap_stats().cycles, 6 * rounds);
}

static uint64_t full_cycles(void)
{
	struct gcheap_stats stats = heap_stats();

	return stats.cycles - stats.young_cycles;
}

static void spike_then_idle(void *unused)
{
	size_t spike = big(2048 * MIB, 40 * MIB) / (4 * MIB) * (4 * MIB);
	void **chain = NULL;

	open_heap("max=4g,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	CHECK_EQ(spike, grow_chain(&chain, 4 * MIB / sizeof(void *) - 1, spike));
	struct gcheap_stats busy = heap_stats();

	CHECK(busy.committed >= spike);
	chain = NULL;
	gch_block(gc.thread);
	WAIT_UNTIL(full_cycles() > busy.cycles - busy.young_cycles);
	/* A cycle that had begun before the chain died may have been the first. */
	WAIT_UNTIL(heap_stats().used < spike ||
		   full_cycles() > busy.cycles - busy.young_cycles + 2);
	CHECK(heap_stats().used < spike);
	WAIT_UNTIL(heap_stats().committed <= 32 * MIB);
	gch_unblock(gc.thread);
	CHECK(read_number("/proc/self/status", "RssShmem:") * KIB < 72 * MIB);
	churn_blocks(4 * MIB);
}

TEST(memory_goes_back_when_the_program_is_idle)
{
	side_by_side(spike_then_idle);
}

static void spike_then_trickle(void *unused)
{
	void **chain = NULL;

	open_heap("max=4g,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	grow_chain(&chain, LINK_SLOTS, 16 * MIB);
	collect();
	grow_chain(&chain, 64 * MIB / sizeof(void *) - 1, 64 * MIB);
	if (!RUNS_UNDER(generational))
		collect();
	uint64_t before = heap_stats().bytes_allocated;

	chain = NULL;
	while (heap_stats().committed > 48 * MIB) {
		churn(gc.thread, KIB / 2);
		nap(gc.thread);
	}
	/* Allocation alone would start no cycle so soon. */
	CHECK(heap_stats().bytes_allocated - before < 64 * MIB);
}

TEST(memory_goes_back_under_a_light_load)
{
	side_by_side(spike_then_trickle);
}

HEAP_FIXTURE(evacuating);
EVACUATING_COLLECTORS(evacuating);

TEST_F(evacuating, a_light_load_is_not_taken_for_idleness)
{
	void **chain = NULL;

	open_heap("max=4g,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	grow_chain(&chain, 4 * MIB / sizeof(void *) - 1, 40 * MIB);
	collect();
	uint64_t first = heap_stats().next_event, cycles = heap_stats().cycles;

	while (heap_stats().cycles == cycles) {
		new_node(gc.thread, 0);
		nap(gc.thread);
	}
	ASSERT_EQ(0, count_events(first, "Pause Full") + count_events(first, "Pause Full (Major)"));
}

static atomic_int stage;
static atomic_ulong probes_while_allocating, probes_while_marking;
static size_t array_size;

enum {
	PROBING = 1,
	DONE
};

/* The array's memory is committed first, and counts as used only once it is ready. */
static bool is_allocating(const struct gcheap_stats *stats)
{
	return stats->used < array_size && stats->committed > stats->used + array_size / 4;
}

/* Each large object takes a system call, and the heap's locks. */
static void *probe(void *unused)
{
	gch_thread *thread = attach();

	for (stage = PROBING; stage < DONE; nap(thread)) {
		struct gcheap_stats before = heap_stats();

		CHECK(gch_alloc_bytes(thread, 2 * GCHEAP_BLOCK_SIZE));
		struct gcheap_stats after = heap_stats();

		probes_while_allocating += !after.cycles && is_allocating(&before) &&
					   is_allocating(&after);
		probes_while_marking += before.phase == GCHEAP_PHASE_MARK &&
					after.phase == GCHEAP_PHASE_MARK;
	}
	gch_detach(thread);
	return NULL;
}

static void make_and_mark_a_huge_array(void)
{
	void **array = NULL;

	GCH_ROOTS(gc.thread, &array);
	stage = 0;
	pthread_t prober = start_thread(probe, NULL);

	await(gc.thread, &stage, PROBING);
	array = gch_alloc_refs(gc.thread, array_size / sizeof(void *));
	CHECK(array);
	CHECK(gch_collect_with(gc.thread, GCHEAP_START_CONCURRENT) == 0);
	stage = DONE;
	join_thread(prober);
}

HEAP_FIXTURE(concurrent);
CONCURRENT_COLLECTORS(concurrent);

/* The scheduler decides when the prober runs, so it gets many chances. */
#define ATTEMPTS 40

TEST_F(concurrent, a_huge_array_holds_no_other_thread_up)
{
	array_size = scaled(512 * MIB, 32 * MIB) / (RUNS_UNDER(zgc) ? 1 : 2);
	for (int i = 0; i < ATTEMPTS && !(probes_while_allocating && probes_while_marking); i++) {
		open_heap("min=2g,max=2g,verify=0");
		make_and_mark_a_huge_array();
		close_heap();
	}
	ASSERT_TRUE(probes_while_allocating > 0);
	ASSERT_TRUE(probes_while_marking > 0);
}

NEEDS(sees_writes, "every.scattered_writes_*");
NEEDS(sees_writes, "concurrent.a_huge_array_*");

TEST_HARNESS_MAIN
