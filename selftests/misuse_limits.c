// SPDX-License-Identifier: GPL-2.0
/*
 * The limits of one heap can be reached, and the next request is refused. No collector has a say in
 * them. Pins and finalizers are in misuse_limits_inproc.c, and the limits of one user in quota.c.
 */
#include <sys/mman.h>

#include "fixture.h"
#include "misuse/bare.h"

HEAP_FIXTURE(limits);
COLLECTOR(limits, marksweep);

static void *map_zeroes(size_t size)
{
	void *zeroes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	CHECK(zeroes != MAP_FAILED);
	return zeroes;
}

static int define_plain_type(void)
{
	bare.memory->argument.layout = (struct gcheap_layout){ .size = 16 };
	return bare_give(GCHEAP_DEFINE);
}

TEST_F(limits, types)
{
	bare_open_filled("");
	for (uint32_t type = bare.node + 1; type < GCHEAP_MAX_TYPES; type++)
		ASSERT_EQ(0, define_plain_type());
	ASSERT_EQ(E2BIG, define_plain_type());
	bare_check();
}

TEST_F(limits, references_of_a_type)
{
	const size_t size = GCHEAP_MAX_TYPE_REFS * sizeof(__u64);
	__u64 *offsets = map_zeroes(size);

	for (uint32_t i = 0; i < GCHEAP_MAX_TYPE_REFS; i++)
		offsets[i] = i * sizeof(__u64);
	bare_open_filled("");
	bare.memory->argument.layout = (struct gcheap_layout){
		.size = size,
		.elem_size = size,
		.refs = address_of(offsets),
		.elem_refs = address_of(offsets),
		.nrefs = GCHEAP_MAX_TYPE_REFS,
		.nelem_refs = GCHEAP_MAX_TYPE_REFS,
	};
	ASSERT_EQ(0, bare_give(GCHEAP_DEFINE));
	bare.memory->argument.layout.nelem_refs++;
	ASSERT_EQ(E2BIG, bare_give(GCHEAP_DEFINE));
	bare_check();
}

TEST_F(limits, threads)
{
	struct gcheap_thread *records = map_zeroes((GCHEAP_MAX_THREADS + 1) * sizeof(*records));
	uint32_t attached = 1, tid = gettid();
	int error;

	bare_open_filled("");
	do {
		records[attached] = (struct gcheap_thread){ .blocked = 1, .tid = tid };
		error = bare_word(GCHEAP_ATTACH, address_of(&records[attached]), 0, 0);
	} while (!error && ++attached <= GCHEAP_MAX_THREADS);
	ASSERT_EQ(E2BIG, error);
	ASSERT_EQ(GCHEAP_MAX_THREADS, attached);
	bare_check();
}

TEST_F(limits, root_sets)
{
	__u64 *slots = map_zeroes((GCHEAP_MAX_ROOT_SETS + 1) * sizeof(*slots));

	bare_open_filled("");
	for (uint32_t i = 0; i < GCHEAP_MAX_ROOT_SETS; i++)
		ASSERT_EQ(0, bare_add_roots(address_of(&slots[i]), 1));
	ASSERT_EQ(E2BIG, bare_add_roots(address_of(&slots[GCHEAP_MAX_ROOT_SETS]), 1));
	bare_check();
}

TEST_F(limits, global_roots)
{
	__u64 *slots = map_zeroes((GCHEAP_MAX_ROOTS + 1) * sizeof(*slots));

	bare_open_filled("");
	ASSERT_EQ(E2BIG, bare_add_roots(address_of(slots), GCHEAP_MAX_ROOTS + 1));
	ASSERT_EQ(0, bare_add_roots(address_of(slots), GCHEAP_MAX_ROOTS));
	ASSERT_EQ(E2BIG, bare_add_roots(address_of(&slots[GCHEAP_MAX_ROOTS]), 1));
	ASSERT_EQ(0, bare_word(GCHEAP_REMOVE_ROOTS, address_of(slots), 0, 0));
	ASSERT_EQ(0, bare_add_roots(address_of(&slots[GCHEAP_MAX_ROOTS]), 1));
	bare_check();
}

TEST_F(limits, workers)
{
	bare_open_filled("workers=64");
	bare_check();
	ASSERT_GT(read_number("/proc/self/status", "Threads:"), GCHEAP_MAX_WORKERS);
}

TEST_HARNESS_MAIN
