// SPDX-License-Identifier: GPL-2.0
/*
 * The hosted engine where the system has to be changed for it: with swap, in a tight cgroup, and
 * dumping core. Also the choice between it and the module.
 *
 * Needs: module guest
 */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/swap.h>

#include "fixture.h"
#include "lib/guest.h"
#include "lib/host.h"

#define NOBODY	  65534
#define SWAP_SIZE (32 * MIB)
#define LIVE	  (48 * MIB)

/* The environment has the last word on the engine. */
static void leave_the_module(void)
{
	require_guest();
	if (on_module())
		CHECK(setenv("GCHEAP_OPTIONS", "engine=hosted", 1) == 0);
	fit_collectors_to_the_engine();
}

static void turn_swap_on(void)
{
	const uint32_t version_and_last_page[] = { 1, SWAP_SIZE / PAGE - 1 };
	const char *path = guest_path("GCHEAP_SCRATCH");
	int disk = open(path, O_WRONLY | O_SYNC);
	char header[PAGE] = {};

	memcpy(header + KIB, version_and_last_page, sizeof(version_and_last_page));
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the signature ends the page */
	memcpy(header + PAGE - 10, "SWAPSPACE2", 10);
	CHECK_EQ(PAGE, write(disk, header, PAGE));
	close(disk);
	CHECK(swapon(path, 0) == 0);
}

struct record {
	struct node *list;
	char bytes[3 * PAGE];
};

static void swap_out(const struct record *record)
{
	uintptr_t start = (uintptr_t)record / PAGE * PAGE;

	CHECK(madvise((void *)start, sizeof(*record) + PAGE, MADV_PAGEOUT) == 0);
}

/* The kernel's write brings a protected page back in, and the page leaves again as a written one. */
static void hand_over_while_swapped(void *unused)
{
	static struct record *records[2];
	struct node *list;
	uint64_t swapped = 0;
	int fds[2];

	open_with_data(QUIET);
	gch_type type = GCH_DEFINE(gc.heap, struct record, list);

	CHECK(pipe(fds) == 0 && gch_add_roots(gc.heap, records, 2) == 0);
	records[0] = gch_alloc(gc.thread, type);
	records[1] = gch_alloc(gc.thread, type);
	list = new_list(gc.thread, 100);
	records[1]->list = list;
	fill_pattern(records[1]->bytes, sizeof(records[1]->bytes), 1);
	for (unsigned int step = 0; next_phase(&step);) {
		struct record *from = records[step % 2], *to = records[!(step % 2)];

		swap_out(from);
		swap_out(to);
		swapped += status_bytes("VmSwap:");
		CHECK_EQ(sizeof(*from), write(fds[1], from, sizeof(*from)));
		CHECK_EQ(sizeof(*to), read(fds[0], to, sizeof(*to)));
		from->list = NULL;
		check_list(to->list, 100);
		CHECK(has_pattern(to->bytes, sizeof(to->bytes), 1));
		swap_out(to);
	}
	CHECK(swapped);
	CHECK_EQ(GCHEAP_ASYNC_PROTECTION, heap_stats().tracking);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, system_calls_work_on_objects_that_are_swapped_out)
{
	leave_the_module();
	turn_swap_on();
	int status = wait_for_child(start_child(hand_over_while_swapped, NULL));

	ASSERT_EQ(0, swapoff(guest_path("GCHEAP_SCRATCH")));
	ASSERT_EQ(0, status);
}

static void read_the_heap(void *unused)
{
	check_filling(LIVE);
	new_list(gc.thread, 1000);
}

static void fork_in(void *cgroup)
{
	join_cgroup(cgroup);
	open_heap("collector=marksweep,max=64m,verify=0");
	fill_heap(LIVE);
	CHECK_EQ(0, wait_for_child(start_child(read_the_heap, NULL)));
	check_filling(LIVE);
}

TEST(fork_needs_no_room_for_a_copy)
{
	struct cgroup cgroup = make_cgroup("fork");

	leave_the_module();
	set_cgroup(&cgroup, "memory.max", "80M");
	int status = wait_for_child(start_child(fork_in, &cgroup));
	uint64_t hits = read_cgroup(&cgroup, "memory.events", "max ");

	remove_cgroup(&cgroup);
	ASSERT_EQ(0, status);
	ASSERT_EQ(0, hits);
}

static void dump_core(void *unused)
{
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) == 0);
	CHECK(chdir("/run") == 0);
	open_with_data("max=1g");
	CHECK(gch_pin(gc.heap, new_bytes(gc.thread, PAGE, 77)));
	collect();
	abort();
}

TEST(a_core_has_the_objects_and_not_the_reservation)
{
	char expected[PAGE];
	struct stat status;
	pid_t child;

	leave_the_module();
	write_text("/proc/sys/kernel/core_pattern", "core");
	child = fork();
	if (!child)
		dump_core(NULL);
	ASSERT_TRUE(WCOREDUMP(wait_for_child(child)));
	int fd = open("/run/core", O_RDONLY);

	ASSERT_TRUE(fd >= 0 && !unlink("/run/core") && !fstat(fd, &status));
	ASSERT_LT(status.st_size, 128 * MIB);
	fill_pattern(expected, PAGE, 77);
	ASSERT_NE(NULL, memmem(mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0),
			       status.st_size, expected, PAGE));
}

/* The debug kernel is built with few features. */
static bool kernel_dumps_core(void)
{
	return !access("/proc/sys/kernel/core_pattern", F_OK);
}

NEEDS(kernel_dumps_core, "global.a_core_*");

static void be_refused_the_device(void *unused)
{
	CHECK(setuid(NOBODY) == 0);
	CHECK(!gch_open("engine=kernel") && errno == EACCES);
	open_heap(QUIET);
	CHECK_EQ(GCHEAP_HOSTED, heap_stats().engine);
}

TEST(the_default_is_the_module_for_those_who_may_use_it)
{
	struct stat usual;

	require_guest();
	unsetenv("GCHEAP_OPTIONS");
	ASSERT_TRUE(!stat(GCHEAP_DEVICE, &usual) && !chmod(GCHEAP_DEVICE, 0600));
	int status = wait_for_child(start_child(be_refused_the_device, NULL));

	ASSERT_EQ(0, chmod(GCHEAP_DEVICE, usual.st_mode & ALLPERMS));
	ASSERT_EQ(0, status);
	open_heap(QUIET);
	ASSERT_EQ(GCHEAP_KERNEL, heap_stats().engine);
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0 }));
	ASSERT_FAILS(gch_open(NULL), NULL, EMFILE);
	ASSERT_CONTAINS(gch_error(), GCHEAP_DEVICE);
}

TEST_HARNESS_MAIN
