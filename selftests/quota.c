// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on one user. These tests change the module's parameters and the device's mode.
 *
 * Needs: module guest
 */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "fixture.h"
#include "lib/guest.h"

#define PARAMETERS "/sys/module/gcheap/parameters/"
#define USER	   54321

static const char *const parameters[] = { PARAMETERS "user_heaps", PARAMETERS "user_workers",
					  PARAMETERS "user_memory_mb" };

static void become(uid_t uid)
{
	CHECK(setresgid(uid, uid, uid) == 0 && setresuid(uid, uid, uid) == 0);
	/* Changing user took away the right to write this process's own files in /proc. */
	CHECK(prctl(PR_SET_DUMPABLE, 1) == 0);
}

static void check_refused(const char *options, int error)
{
	CHECK(!gch_open(options));
	CHECK_EQ(error, errno);
}

/* Only root can put the settings back, so each test's user is a child. */
FIXTURE(quota)
{
	uint64_t saved[ARRAY_SIZE(parameters)];
	struct stat device;
};

FIXTURE_SETUP(quota)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		self->saved[i] = read_number(parameters[i], "");
	ASSERT_EQ(0, stat(GCHEAP_DEVICE, &self->device));
	ASSERT_EQ(0, chmod(GCHEAP_DEVICE, 0666));
}

FIXTURE_TEARDOWN(quota)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		write_text(parameters[i], "%lu", self->saved[i]);
	CHECK(chmod(GCHEAP_DEVICE, self->device.st_mode) == 0);
}

#define ASSERT_CHILD_PASSES(body) ASSERT_EQ(0, wait_for_child(start_child(body, NULL)))

static void see_defaults(void *unused)
{
	struct sysinfo machine;

	CHECK(sysinfo(&machine) == 0);
	become(USER);
	CHECK_EQ(machine.totalram * machine.mem_unit / 2, limits_now().memory);
}

TEST_F(quota, a_user_may_have_half_of_the_machine)
{
	ASSERT_CHILD_PASSES(see_defaults);
}

static void run_out_of_heaps(void *unused)
{
	gch_heap *second;

	become(USER);
	CHECK(gch_open("max=4m"));
	second = gch_open("max=4m");
	CHECK(second);
	CHECK_EQ(0, limits_now().heaps);
	check_refused("max=4m", EMFILE);
	gch_close(second);
	CHECK_EQ(1, limits_now().heaps);
	CHECK(gch_open("max=4m"));
}

TEST_F(quota, heaps_are_limited_and_come_back)
{
	write_text(PARAMETERS "user_heaps", "2");
	ASSERT_CHILD_PASSES(run_out_of_heaps);
}

static void run_out_of_workers(void *unused)
{
	become(USER + 1);
	CHECK(gch_open("max=4m,workers=3"));
	CHECK_EQ(2, limits_now().workers);
	check_refused("max=4m,workers=3", EAGAIN);
	CHECK(gch_open("max=4m,workers=2"));
}

TEST_F(quota, workers_are_limited)
{
	write_text(PARAMETERS "user_workers", "5");
	ASSERT_CHILD_PASSES(run_out_of_workers);
}

/* Allocates live megabytes until the heap refuses one. */
static size_t fill_heap(void)
{
	void **chunks = NULL;
	size_t count;

	GCH_ROOTS(gc.thread, &chunks);
	chunks = gch_alloc_refs(gc.thread, 64);
	CHECK(chunks);
	for (count = 0; count < 64; count++) {
		void *chunk = gch_alloc_bytes(gc.thread, MIB - PAGE);

		if (!chunk)
			break;
		chunks[count] = chunk;
	}
	return count;
}

static void run_out_of_memory(void *unused)
{
	size_t filled;
	gch_heap *other;

	become(USER + 2);
	open_heap("max=24m");
	other = gch_open("max=24m");
	CHECK(other);
	CHECK(gch_pin(other, gch_alloc_bytes(gch_attach(other), 16 * MIB)));

	/* Each heap would fit, but both together do not. Dropping the data makes room again. */
	filled = fill_heap();
	CHECK_EQ(ENOMEM, errno);
	CHECK(filled >= 4 && filled < 16);
	CHECK(gch_alloc_bytes(gc.thread, MIB));
	gch_close(other);
	CHECK(fill_heap() >= 16);
	close_heap();
	CHECK_EQ(32 * MIB, limits_now().memory);
}

TEST_F(quota, memory_is_shared_by_a_users_heaps)
{
	write_text(PARAMETERS "user_memory_mb", "32");
	ASSERT_CHILD_PASSES(run_out_of_memory);
}

static void be_root_of_a_namespace(void *unused)
{
	become(USER + 3);
	CHECK(unshare(CLONE_NEWUSER) == 0);
	write_text("/proc/self/uid_map", "0 %d 1", USER + 3);
	CHECK_EQ(0, getuid());
	CHECK(gch_open("max=4m"));
	check_refused("max=4m", EMFILE);
}

TEST_F(quota, only_the_machines_root_is_exempt)
{
	write_text(PARAMETERS "user_heaps", "1");
	write_text(PARAMETERS "user_memory_mb", "8");
	ASSERT_CHILD_PASSES(be_root_of_a_namespace);
	ASSERT_NE(NULL, gch_open("max=4m"));
	open_heap("max=24m");
	ASSERT_GE(fill_heap(), 16);
}

TEST_HARNESS_MAIN
