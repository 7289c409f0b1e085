// SPDX-License-Identifier: GPL-2.0
/*
 * A heap at its cgroup's limits: the OOM killer is not called for it and finds its memory freed in
 * time, and cpu.max holds for whoever does the collector's work.
 *
 * Needs: module guest
 */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "fixture.h"
#include "lib/guest.h"

#define CHUNK (4 * MIB - PAGE)

static struct cgroup group;
static int to_parent[2];

static void set_memory_max(uint64_t bytes)
{
	char text[32];

	snprintf(text, sizeof(text), "%lu", bytes);
	set_cgroup(&group, "memory.max", text);
}

/* Pointer-free, so that the collector maps all of it and never reads it. */
static void fill_with_chunks(void ***chunks, size_t count)
{
	*chunks = gch_alloc_refs(gc.thread, count);
	CHECK(*chunks);
	for (size_t i = 0; i < count; i++) {
		void *chunk = gch_alloc_bytes(gc.thread, CHUNK);

		CHECK(chunk);
		(*chunks)[i] = chunk;
	}
}

static void touch_in_every_view(void ***chunks, size_t count)
{
	uint64_t flips = heap_stats().flips;

	while (heap_stats().flips < flips + 4) {
		move_all();
		for (size_t i = 0; i < count; i++)
			*(char *)(*chunks)[i] = 1;
	}
	for (size_t i = 0; i < count; i++) {
		char *raw = gch_pin(gc.heap, (*chunks)[i]);

		/* A pin needs a record, which may be refused. */
		CHECK(raw || errno == ENOMEM);
		if (!raw)
			continue;
		raw[0] = 1;
		raw[CHUNK - 1] = 1;
		gch_unpin(gc.heap, raw);
	}
}

HEAP_FIXTURE(flipping);
FLIPPING_COLLECTORS(flipping);

/* Tables for three more views would take 1.1 MiB, which is more than the margin and its slack. */
TEST_F(flipping, a_full_cgroup_has_room_for_the_page_tables_of_every_view)
{
	const size_t count = 48;
	void **chunks = NULL;

	group = make_cgroup("tables");
	join_cgroup(&group);
	open_heap("min=256m,max=256m,verify=0");
	GCH_ROOTS(gc.thread, &chunks);
	/* The first round also faults in the memory that the test itself needs. */
	fill_with_chunks(&chunks, 1);
	touch_in_every_view(&chunks, 1);
	fill_with_chunks(&chunks, count);
	/* A limit that is set while workers are committing ahead may be below what is charged. */
	WAIT_UNTIL(heap_stats().committed + GCHEAP_REGION_SIZE > heap_stats().capacity);
	uint64_t tables = read_number("/proc/self/status", "VmPTE:") * KIB;

	set_memory_max(read_cgroup(&group, "memory.current", "") + 128 * KIB);
	touch_in_every_view(&chunks, count);
	set_cgroup(&group, "memory.max", "max");
	ASSERT_EQ(0, read_cgroup(&group, "memory.events", "oom "));
	ASSERT_LT(read_number("/proc/self/status", "VmPTE:") * KIB, tables + count * PAGE);
}

static void touch_inherited_chunks(void *argument)
{
	uint64_t tables = read_number("/proc/self/status", "VmPTE:") * KIB;

	touch_in_every_view(argument, 8);
	CHECK(read_number("/proc/self/status", "VmPTE:") * KIB < tables + 16 * PAGE);
}

TEST_F(flipping, a_forked_heap_starts_with_its_page_tables)
{
	void **chunks = NULL;

	open_heap(QUIET ",verify=0");
	GCH_ROOTS(gc.thread, &chunks);
	fill_with_chunks(&chunks, 8);
	touch_in_every_view(&chunks, 8);
	ASSERT_EQ(0, wait_for_child(start_child(touch_inherited_chunks, &chunks)));
}

static void send_descriptor(void)
{
	int fd = gch_fd(gc.heap);

	CHECK_EQ(sizeof(fd), write(to_parent[1], &fd, sizeof(fd)));
}

/* Starts @body, which calls send_descriptor(), and returns a copy of that descriptor. */
static int start_owner(void (*body)(void *), void *argument, pid_t *owner)
{
	int fd, pidfd;

	CHECK(pipe(to_parent) == 0);
	*owner = start_child(body, argument);
	close(to_parent[1]);
	CHECK_EQ(sizeof(fd), read(to_parent[0], &fd, sizeof(fd)));
	close(to_parent[0]);
	pidfd = syscall(SYS_pidfd_open, *owner, 0);
	fd = syscall(SYS_pidfd_getfd, pidfd, fd, 0);
	CHECK(fd >= 0);
	close(pidfd);
	return fd;
}

static _Noreturn void sleep_for_ever(void)
{
	gch_block(gc.thread);
	for (;;)
		pause();
}

static void *hold_memory(void *unused)
{
	void **chunks = NULL;

	open_heap(QUIET ",verify=0");
	GCH_ROOTS(gc.thread, &chunks);
	fill_with_chunks(&chunks, 12);
	CHECK(gch_pin(gc.heap, chunks[0]));
	send_descriptor();
	sleep_for_ever();
}

/* The worst case for the OOM killer, which follows a process by its first thread. */
static void hold_in_a_second_thread(void *unused)
{
	join_cgroup(&group);
	start_thread(hold_memory, NULL);
	syscall(SYS_exit, 0);
}

static void want_memory(void *unused)
{
	join_cgroup(&group);
	CHECK(mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
}

TEST(the_oom_killer_takes_the_owner_and_no_bystander)
{
	group = make_cgroup("bystander");
	set_memory_max(72 * MIB);
	for (int round = 0; round < 4; round++) {
		int fd;

		ASSERT_EQ(0, pipe(to_parent));
		pid_t owner = start_child(hold_in_a_second_thread, NULL);

		close(to_parent[1]);
		ASSERT_EQ(sizeof(fd), read(to_parent[0], &fd, sizeof(fd)));
		ASSERT_EQ(0, wait_for_child(start_child(want_memory, NULL)));
		ASSERT_EQ(SIGKILL, wait_for_child(owner));
		await_unused_module();
	}
	remove_cgroup(&group);
}

static void hold_in_the_first_thread(void *unused)
{
	join_cgroup(&group);
	hold_memory(NULL);
}

TEST(an_observer_keeps_the_statistics_but_not_the_memory)
{
	static const int endings[] = { SIGTERM, SIGKILL };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		struct gcheap_region_info region;
		struct gcheap_list list = { .address = (uintptr_t)&region, .count = 1 };
		struct gcheap_stats stats;
		pid_t owner;

		group = make_cgroup("observed");
		int fd = start_owner(hold_in_the_first_thread, NULL, &owner);

		ASSERT_GE(read_cgroup(&group, "memory.current", ""), 48 * MIB);
		ASSERT_EQ(0, kill(owner, endings[i]));
		ASSERT_EQ(endings[i], wait_for_child(owner));
		ASSERT_LT(read_cgroup(&group, "memory.current", ""), 16 * MIB);
		ASSERT_EQ(0, ioctl(fd, GCHEAP_STATS, &stats));
		ASSERT_GE(stats.peak_committed, 48 * MIB);
		ASSERT_EQ(0, ioctl(fd, GCHEAP_REGIONS, &list));
		close(fd);
		remove_cgroup(&group);
	}
}

static void offer_work(void *helps)
{
	struct gcheap_wait wait = { .condition = GCHEAP_UNTIL_FINALIZABLE };
	struct node *list = NULL;

	join_cgroup(&group);
	open_heap(QUIET ",verify=0,workers=1");
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, scaled(1000000, 1));
	send_descriptor();
	if (!helps)
		sleep_for_ever();
	/* The library numbers threads from 1. This one stays in the kernel, and works in every cycle. */
	wait.thread = 1;
	while (ioctl(gch_fd(gc.heap), GCHEAP_WAIT, &wait) && errno == EINPROGRESS)
		;
	FAIL("the wait ended: %s", strerror(errno));
}

static uint64_t now_us(void)
{
	struct timespec time;

	CHECK(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/*
 * Asks for cycles from outside the cgroup for a second. The quota is a twentieth of a processor and
 * the bound is a half, because a guest also counts the time for which its host ran something else.
 */
static void check_throttled(bool helps)
{
	uint64_t used, start;
	pid_t owner;

	group = make_cgroup("throttle");
	int fd = start_owner(offer_work, (void *)helps, &owner);

	set_cgroup(&group, "cpu.max", "5000 100000");
	used = read_cgroup(&group, "cpu.stat", "usage_usec");
	for (start = now_us(); now_us() - start < 1000000; nap(NULL))
		CHECK(ioctl(fd, GCHEAP_START, &(struct gcheap_word){}) == 0);
	used = read_cgroup(&group, "cpu.stat", "usage_usec") - used;
	uint64_t elapsed = now_us() - start;

	set_cgroup(&group, "cpu.max", "max");
	kill_child(owner);
	printf("# used %lu of %lu microseconds\n", used, elapsed);
	CHECK(read_cgroup(&group, "cpu.stat", "nr_throttled") > 0);
	CHECK(used < elapsed / 2);
	close(fd);
	remove_cgroup(&group);
}

TEST(cpu_max_throttles_a_worker)
{
	check_throttled(false);
}

TEST(cpu_max_throttles_a_thread_that_helps)
{
	check_throttled(true);
}

TEST_HARNESS_MAIN
