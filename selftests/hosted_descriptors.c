// SPDX-License-Identifier: GPL-2.0
/*
 * The hosted engine in a program that takes all descriptors for its own, as a daemon does.
 *
 * Needs: hosted
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "lib/host.h"

#define FIRST_FD 3
#define END_FD	 80 /* past any that the library has */

static bool is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

static int count_open(int first, int end)
{
	int count = 0;

	for (int fd = first; fd < end; fd++)
		count += is_open(fd);
	return count;
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

static void check_tracking(void)
{
	uint64_t gathered = heap_stats().pages_gathered;

	work_for_cycles(3);
	CHECK_EQ(sees_writes() ? GCHEAP_ASYNC_PROTECTION : GCHEAP_UNTRACKED, heap_stats().tracking);
	CHECK_EQ(sees_writes(), heap_stats().pages_gathered > gathered);
}

TEST(a_heap_that_has_not_collected_has_none)
{
	int before = count_open(0, END_FD);

	open_with_data("max=64m");
	ASSERT_EQ(before, count_open(0, END_FD));
	collect();
	ASSERT_GE(gch_fd(gc.heap), FIRST_FD);
	close_heap();
	ASSERT_EQ(before, count_open(0, END_FD));
}

static void work_without_standard_descriptors(void *unused)
{
	closefrom(0);
	open_with_data("max=16m,log=/dev/null,record=/dev/null");
	CHECK(gch_fd(gc.heap) >= FIRST_FD);
	work_for_cycles(1);
	CHECK_EQ(0, count_open(0, FIRST_FD));
	check_tracking();
}

TEST(closed_standard_descriptors_stay_free)
{
	ASSERT_EQ(0, run_child(work_without_standard_descriptors, NULL).status);
}

/* Each is as like one of the library's as a program's own can be. */
static int open_file(void)
{
	return memfd_create("the program's", MFD_CLOEXEC);
}

static int open_eventfd(void)
{
	return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static int open_pagemap(void)
{
	return open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

static void take_all_descriptors(int (*open_one)(void))
{
	closefrom(FIRST_FD);
	for (int fd = FIRST_FD; fd < END_FD; fd++)
		CHECK_EQ(fd, open_one());
}

static void check_untouched(int (*open_one)(void))
{
	for (int fd = FIRST_FD; fd < END_FD; fd++) {
		struct stat status;

		CHECK(fstat(fd, &status) == 0);
		CHECK_EQ(0, status.st_size);
		CHECK_EQ(0, fcntl(fd, F_GETSIG));
		CHECK(open_one != open_eventfd || !is_readable(fd));
	}
}

static void check_in_child(void *open_one)
{
	change_data();
	collect();
	check_untouched(open_one);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, closefrom_in_any_phase_loses_no_write)
{
	open_with_data(QUIET);
	for (unsigned int step = 0; next_phase(&step);) {
		change_data();
		take_all_descriptors(open_file);
		change_data();
		check_untouched(open_file);
	}
	check_tracking();
	check_untouched(open_file);
}

TEST(reused_numbers_are_neither_used_nor_closed)
{
	static int (*const kinds[])(void) = { open_file, open_eventfd, open_pagemap };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		closefrom(FIRST_FD);
		open_with_data("max=16m,log=/dev/null,record=/dev/null");
		ASSERT_LT(gch_fd(gc.heap), END_FD);
		ASSERT_EQ(0, heap_stats().cycles);
		take_all_descriptors(kinds[i]);
		ASSERT_EQ(0, wait_for_child(start_child(check_in_child, kinds[i])));
		check_tracking();
		close_heap();
		check_untouched(kinds[i]);
	}
}

TEST(a_closed_heap_descriptor_is_made_again_and_is_no_other_heaps)
{
	gch_heap *other = gch_open("max=16m");
	int lost = gch_fd(other);

	close(lost);
	open_with_data(QUIET);
	ASSERT_EQ(lost, gch_fd(gc.heap));
	ASSERT_NE(lost, gch_fd(other));
	collect();
	close(gch_fd(gc.heap));
	WAIT_UNTIL(is_readable(gch_fd(gc.heap)));
	ASSERT_FALSE(is_readable(gch_fd(other)));
	gch_close(other);
}

/* How many of the process's descriptors are for the pagemap of process @pid. */
static int count_pagemaps(pid_t pid)
{
	char pattern[64];
	int count = 0;

	snprintf(pattern, sizeof(pattern), "/proc/%d/*pagemap", pid);
	for (int fd = 0; fd < END_FD; fd++) {
		char link[64], path[128] = {};

		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		count += readlink(link, path, sizeof(path) - 1) > 0 && !fnmatch(pattern, path, 0);
	}
	return count;
}

static void track_own_pages(void *unused)
{
	CHECK_EQ(GCHEAP_ASYNC_PROTECTION, heap_stats().tracking);
	CHECK_EQ(0, count_pagemaps(getppid()));
	CHECK_EQ(1, count_pagemaps(getpid()));
}

/* Through the parent's pagemap, a child would clear the parent's pages. */
TEST(a_child_tracks_its_own_pages_even_without_forks_handlers)
{
	pid_t child;

	open_with_data("max=64m");
	track_own_pages(NULL);
	ASSERT_EQ(0, wait_for_child(start_child(track_own_pages, NULL)));
	child = _Fork();
	if (!child) {
		track_own_pages(NULL);
		syscall(SYS_exit_group, 0);
	}
	ASSERT_EQ(0, wait_for_child(child));
}

NEEDS(sees_writes, "global.a_child_tracks_*");

TEST(tracking_waits_for_descriptors_to_be_had)
{
	struct rlimit usual;

	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &usual));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }));
	/* With no descriptor, the search for the device fails before it can find that there is none. */
	open_with_data("max=16m,engine=hosted");
	work_for_cycles(2);
	ASSERT_EQ(GCHEAP_UNTRACKED, heap_stats().tracking);
	ASSERT_FAILS(gch_fd(gc.heap), -1, EMFILE);
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &usual));
	check_tracking();
}

TEST_HARNESS_MAIN
