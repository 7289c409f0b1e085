// SPDX-License-Identifier: GPL-2.0
/*
 * The collector's allocations fail: each in turn, and all of them during each step of a cycle.
 *
 * Needs: userfault
 */
#include "fixture.h"
#include "misuse/starve.h"

HEAP_FIXTURE(no_memory);
EVERY_COLLECTOR(no_memory);

TEST_F(no_memory, at_each_site)
{
	ASSERT_GE(starve_each_site(1), 10);
}

TEST_F(no_memory, at_each_step)
{
	starve_each_step();
}

TEST_HARNESS_MAIN
