// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: O_DIRECT on the objects that are given addresses in the raw view.
 * Needs: module guest plain
 */
#include <fcntl.h>

#include "lib/guest.h"
#include "libgc/probe.h"

#define SIZE (16 * PAGE)

static int open_disk(void)
{
	int disk = open(guest_path("GCHEAP_SCRATCH"), O_RDWR | O_DIRECT);

	CHECK(disk >= 0);
	return disk;
}

static void write_and_read_back(char *buffer, size_t size)
{
	int disk = open_disk();

	for (uint64_t seed = 0; seed < 3; seed++) {
		fill_pattern(buffer, size, seed);
		CHECK_EQ(size, pwrite(disk, buffer, size, 0));
		memset(buffer, 0, size);
		CHECK_EQ(size, pread(disk, buffer, size, 0));
		GC_gcollect();
		litter(256 * KIB);
		CHECK(has_pattern(buffer, size, seed));
	}
	close(disk);
}

TEST(large_pointer_free_objects_take_direct_io)
{
	write_and_read_back(GC_malloc_atomic(SIZE), SIZE);
	write_and_read_back(GC_malloc_atomic_uncollectable(SIZE), SIZE);
}

TEST(aligned_objects_take_direct_io)
{
	write_and_read_back(GC_memalign(512, 512), 512);
	write_and_read_back(GC_memalign(PAGE, SIZE), SIZE);
}

TEST(other_objects_are_refused)
{
	ASSERT_FAILS(pread(open_disk(), GC_malloc(SIZE), SIZE, 0), -1, EFAULT);
}

TEST_HARNESS_MAIN
