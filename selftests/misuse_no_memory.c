// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel fails the allocations that are made on the module's behalf: single ones, and all of
 * them during each step of a cycle. GCHEAP_TEST_STRIDE=1 tries every single one.
 *
 * Needs: module guest debug
 */
#include "fixture.h"
#include "lib/guest.h"
#include "misuse/starve.h"

/* All modules' code lies here on x86-64, and the debug kernel has no other module. */
#define MODULES_START "0xffffffffa0000000"
#define MODULES_END   "0xffffffffff000000"

static void set_knob(const char *injector, const char *knob, const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s", injector, knob);
	write_text(path, "%s", value);
}

static void set_both(const char *knob, const char *value)
{
	set_knob("failslab", knob, value);
	set_knob("fail_page_alloc", knob, value);
}

void fail_nth(unsigned int nth)
{
	write_text("/proc/thread-self/fail-nth", "%u", nth);
}

bool nth_has_failed(void)
{
	return !read_number("/proc/thread-self/fail-nth", "");
}

void fail_share(unsigned int percent)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", percent);
	set_both("probability", text);
}

static void aim_at_module(void)
{
	require_guest();
	set_both("require-start", MODULES_START);
	set_both("require-end", MODULES_END);
	set_both("ignore-gfp-wait", "N");
	set_both("verbose", "0");
	set_both("times", "-1");
	set_knob("fail_page_alloc", "min-order", "0");
	set_knob("fail_page_alloc", "ignore-gfp-highmem", "N");
	/* No code lies here, so copies from user memory are left out of the count. */
	set_knob("fail_usercopy", "require-start", "1");
	set_knob("fail_usercopy", "require-end", "2");
}

static void stop_failing(void)
{
	fail_share(0);
	set_both("ignore-gfp-wait", "Y");
}

FIXTURE(no_memory)
{
	bool aimed;
};

FIXTURE_VARIANT(no_memory)
{
	const struct collector *collector;
};
EVERY_COLLECTOR(no_memory);

FIXTURE_SETUP(no_memory)
{
	gc.collector = variant->collector;
	aim_at_module();
	self->aimed = true;
}

/* In the parent, so that a test that aborts does not starve the next. */
FIXTURE_TEARDOWN_PARENT(no_memory)
{
	if (self->aimed)
		stop_failing();
}

TEST_F(no_memory, at_each_site)
{
	ASSERT_GE(starve_each_site(setting("GCHEAP_TEST_STRIDE", 17) ?: 1), 2);
}

TEST_F(no_memory, at_each_step)
{
	starve_each_step();
}

TEST_HARNESS_MAIN
