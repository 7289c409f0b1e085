// SPDX-License-Identifier: GPL-2.0
/*
 * A process sees no other's bytes, and runs out of memory alone.
 *
 * Needs: module guest
 */
#include <sys/mman.h>
#include <sys/wait.h>

#include "fixture.h"
#include "misuse/bare.h"
#include "misuse/work.h"

#define SECRET	     0x5ec2e75ec2e75ec2
#define SECRET_BYTES (24 * MIB)
#define CGROUP_LIMIT (48 * MIB)

HEAP_FIXTURE(isolation);
EVERY_COLLECTOR(isolation);

static void fill_with_secret(uint64_t *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = SECRET;
}

/* Leaves the secret in freed heap frames and in freed small pages. */
static void spread_secret(void *unused)
{
	void *plain = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);
	void *bytes;

	CHECK(plain != MAP_FAILED);
	fill_with_secret(plain, 4 * MIB);
	open_heap("max=64m");
	bytes = gch_alloc_bytes(gc.thread, SECRET_BYTES);
	CHECK(bytes);
	fill_with_secret(bytes, SECRET_BYTES);
	close_heap();
}

static size_t pages_seen;

/* The list has small numbers and heap addresses, and nothing else was ever stored. */
static void inspect_page(void *page)
{
	const __u64 *words = page;

	for (size_t i = 0; i < PAGE / sizeof(*words); i++)
		if (words[i] > bare.nodes &&
		    words[i] - bare.config.base >= GCHEAP_RAW * bare_span())
			FAIL("the heap holds %#llx at %p", words[i], &words[i]);
	pages_seen++;
}

/* Takes blocks without zeroing them, which is the thread's job. */
static void take_blocks(void)
{
	bare.memory->argument.refill =
		(struct gcheap_refill){ bare.thread, GCHEAP_TYPE_BYTES, PAGE,
					address_of(bare.memory->scratch.grants),
					GCHEAP_MAX_GRANTS };
	CHECK_EQ(0, bare_give(GCHEAP_REFILL));
	for (size_t i = 0; i < bare.memory->argument.refill.count; i++)
		for (size_t at = 0; at < GCHEAP_BLOCK_SIZE; at += PAGE)
			inspect_page((char *)bare.memory->scratch.grants[i].address + at);
}

TEST_F(isolation, new_memory_holds_nothing)
{
	char *first;

	ASSERT_EQ(0, wait_for_child(start_child(spread_secret, NULL)));
	bare_open_filled("");
	while (pages_seen < 8 * MIB / PAGE)
		take_blocks();
	/* The rest of a region that objects were copied to is new memory too. */
	bare_check();
	first = (char *)(bare.memory->roots[0] & -GCHEAP_REGION_SIZE);
	pages_seen = 0;
	for (size_t at = 0; at < GCHEAP_REGION_SIZE; at += PAGE)
		survives(inspect_page, first + at);
	ASSERT_GT(pages_seen, 0);
}

static struct cgroup cgroup;

/* With max above the cgroup's limit, it is the kernel that has to refuse. */
static void exhaust_cgroup(void *unused)
{
	void **chain = NULL;
	size_t size;

	join_cgroup(&cgroup);
	open_heap("max=512m,verify=0");
	GCH_ROOTS(gc.thread, &chain);
	size = grow_chain(&chain, MIB / 2 / sizeof(*chain), SIZE_MAX);
	CHECK(size > CGROUP_LIMIT / 4 && size < CGROUP_LIMIT);
	chain = NULL;
	work_one_round(1);
}

static void stay_small(void *joined)
{
	join_cgroup(&cgroup);
	++*(atomic_int *)joined;
	for (;;)
		pause();
}

TEST_F(isolation, a_full_cgroup_fails_the_process_that_filled_it)
{
	atomic_int *joined = shared_counter();
	pid_t neighbour;
	int status;

	cgroup = make_cgroup("limited");
	set_cgroup(&cgroup, "memory.max", "48M");
	neighbour = start_child(stay_small, joined);
	await(NULL, joined, 1);
	status = wait_for_child(start_child(exhaust_cgroup, NULL));
	ASSERT_TRUE(status == 0 || status == SIGKILL) TH_LOG("status %#x", status);
	ASSERT_GT(read_cgroup(&cgroup, "memory.events", "max"), 0);
	ASSERT_EQ(status == SIGKILL, read_cgroup(&cgroup, "memory.events", "oom_kill "));
	kill_child(neighbour);
	remove_cgroup(&cgroup);
}

TEST_F(isolation, the_owners_cgroup_holds_workers_and_memory)
{
	atomic_int *rounds = shared_counter();
	pid_t child;

	cgroup = make_cgroup("charged");
	child = start_work_in(&cgroup, rounds);
	await_rounds(child, rounds, 3);
	ASSERT_EQ(3, read_cgroup(&cgroup, "pids.current", ""));
	ASSERT_GE(read_cgroup(&cgroup, "memory.stat", "kernel "), GCHEAP_REGION_SIZE);
	kill_child(child);
	remove_cgroup(&cgroup);
}

TEST_HARNESS_MAIN
