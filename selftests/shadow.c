// SPDX-License-Identifier: GPL-2.0
/*
 * The shadow-graph test of shadow/, under each collector, and proof that it can fail.
 * GCHEAP_TEST_SEED, GCHEAP_TEST_THREADS and GCHEAP_TEST_CYCLES set up a run.
 */
#include "fixture.h"
#include "shadow/shadow.h"

#define SMALL_HEAP "min=8m,max=128m"

static uint64_t cycles(void)
{
	return setting("GCHEAP_TEST_CYCLES", scaled(200, 24));
}

static int long_limit(void)
{
	return time_limit() + cycles() * slowdown() / 20;
}

static struct gcheap_stats run(const char *options)
{
	struct shadow_totals *totals = &world.totals;
	struct gcheap_stats stats;

	open_heap(SMALL_HEAP ",%s", options);
	run_shadow(test_seed(), setting("GCHEAP_TEST_THREADS", 4), cycles());
	stats = heap_stats();
	fprintf(stderr,
		"# %llu cycles (%llu young, %lu holds), %llu faults, %llu KiB moved; objects: %lu made, %lu compared, %lu finalized, %lu revived; %lu references cleared\n",
		stats.cycles, stats.young_cycles, totals->held, stats.faults,
		stats.bytes_moved / KIB, totals->objects, totals->compared, totals->finalized,
		totals->revived, totals->cleared);
	fprintf(stderr, "# %llu incremental markings, %llu fallbacks, %llu pages copied ahead\n",
		stats.incremental_markings, stats.fallbacks, stats.pages_copied_ahead);
	CHECK(stats.cycles >= cycles());
	CHECK_EQ(0, paths_not_taken());
	CHECK(totals->compared && totals->finalized && totals->cleared);
	CHECK_EQ(sees_writes(), writes_seen() != 0);
	CHECK_EQ(gc.collector->moves, stats.bytes_moved != 0);
	CHECK_EQ(gc.collector->flips, stats.flips != 0);
	return stats;
}

HEAP_FIXTURE(shadow);
EVERY_COLLECTOR(shadow);

/* The verifier's pauses would hide races, so this one runs as programs do. */
TEST_F_TIMEOUT(shadow, by_default, long_limit())
{
	run("verify=0");
}

TEST_F_TIMEOUT(shadow, verified_with_a_tiny_mark_stack, long_limit())
{
	ASSERT_GT(run("mark_stack=1").mark_overflows, 0);
}

HEAP_FIXTURE(sticky);
STICKY_COLLECTORS(sticky);

TEST_F_TIMEOUT(sticky, young_on, long_limit())
{
	ASSERT_GT(run("young=on").young_cycles, 0);
}

TEST_F_TIMEOUT(sticky, young_off, long_limit())
{
	ASSERT_EQ(0, run("young=off").young_cycles);
}

/* These two run without the verifier, so that it is the mutator that notices. */
static void run_intact(void *unused)
{
	open_heap(SMALL_HEAP ",verify=0");
	run_shadow(test_seed(), 4, 12);
}

static void run_sabotaged(void *mechanism)
{
	/* A sanitizer's handler would turn the signal into an exit status. */
	signal(SIGSEGV, SIG_DFL);
	open_heap(SMALL_HEAP ",verify=0,sabotage=%s", (char *)mechanism);
	run_shadow(test_seed(), 4, UINT32_MAX);
}

static bool ended_by(const struct outcome *outcome, int signal, const char *message)
{
	return WIFSIGNALED(outcome->status) && WTERMSIG(outcome->status) == signal &&
	       strstr(outcome->text, message);
}

/* The same run has to pass with the mechanism, and without it to fail on the heap's contents. */
static void check_that_it_is_missed(char *mechanism)
{
	CHECK_EQ(0, wait_for_child(start_child(run_intact, NULL)));
	struct outcome outcome = run_child(run_sabotaged, mechanism);

	if (!ended_by(&outcome, SIGABRT, DAMAGE_MESSAGE) &&
	    !ended_by(&outcome, SIGSEGV, "stale pointer"))
		FAIL("status %#x is not for damage to the heap: %s", outcome.status, outcome.text);
}

HEAP_FIXTURE(healing);
FLIPPING_COLLECTORS(healing);

TEST_F(healing, is_missed)
{
	check_that_it_is_missed("heal");
}

HEAP_FIXTURE(snapshots);
FLIPPING_COLLECTORS(snapshots);
COLLECTOR(snapshots, marksweep);

TEST_F(snapshots, are_missed)
{
	check_that_it_is_missed("snapshot");
}

/* Without views, these have no other way to see a write. */
HEAP_FIXTURE(gathering);
EVERY_COLLECTOR(gathering);

TEST_F(gathering, is_missed)
{
	check_that_it_is_missed("gather");
}

NEEDS(has_views, "healing.*");
NEEDS(has_views, "snapshots.*");
NEEDS(has_no_views, "gathering.*");
NEEDS(sees_writes, "gathering.*");
NEEDS(sees_writes, "sticky.young_on");

TEST_HARNESS_MAIN
