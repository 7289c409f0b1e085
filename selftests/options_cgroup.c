// SPDX-License-Identifier: GPL-2.0
/*
 * A size that is given as a percentage follows the limit of the process's cgroup.
 *
 * Needs: module guest
 */
#include "fixture.h"
#include "lib/guest.h"

static void open_inside(void *cgroup)
{
	join_cgroup(cgroup);
	open_heap("max=50%%");
	CHECK_EQ(200 * MIB, heap_stats().max);
}

TEST(a_percentage_is_of_the_limit)
{
	struct cgroup cgroup = make_cgroup("share");

	set_cgroup(&cgroup, "memory.max", "400M");
	EXPECT_EQ(0, wait_for_child(start_child(open_inside, &cgroup)));
	remove_cgroup(&cgroup);
}

TEST_HARNESS_MAIN
