// SPDX-License-Identifier: GPL-2.0
/*
 * Pinned bytes with the calls that hold on to pages: O_DIRECT, fixed buffers, vmsplice and futexes.
 *
 * Needs: module guest
 */
#include <fcntl.h>
#include <liburing.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "lib/guest.h"

#define SIZE (4 * PAGE)

static char *object, *raw;

/* Returns a page-aligned part of a small object, which would move if it were not pinned. */
static size_t pin_a_buffer(void)
{
	open_heap(QUIET);
	CHECK(gch_add_roots(gc.heap, &object, 1) == 0);
	object = gch_alloc_bytes(gc.thread, SIZE + PAGE);
	raw = gch_pin(gc.heap, object);
	CHECK(raw);
	size_t skipped = -(uintptr_t)raw % PAGE;

	raw += skipped;
	return skipped;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

static ssize_t read_fixed(struct io_uring *ring, int fd)
{
	struct io_uring_cqe *completion;

	io_uring_prep_read_fixed(io_uring_get_sqe(ring), fd, raw, SIZE, 0, 0);
	CHECK_EQ(1, io_uring_submit(ring));
	CHECK_EQ(0, io_uring_wait_cqe(ring, &completion));
	ssize_t result = completion->res;

	io_uring_cqe_seen(ring, completion);
	return result;
}

TEST_F(every, direct_io_and_fixed_buffers_reach_the_object_in_every_phase)
{
	int disk = open(guest_path("GCHEAP_SCRATCH"), O_RDWR | O_DIRECT);
	size_t skipped = pin_a_buffer();
	struct node *movable = NULL;
	struct io_uring ring;

	/* A cycle with nothing to move would skip its last phases. */
	GCH_ROOTS(gc.thread, &movable);
	movable = new_list(gc.thread, 100);
	ASSERT_GE(disk, 0);
	ASSERT_EQ(0, io_uring_queue_init(4, &ring, 0));
	ASSERT_EQ(0, io_uring_register_buffers(&ring, &(struct iovec){ raw, SIZE }, 1));
	for (unsigned int step = 0; next_phase(&step);) {
		fill_pattern(object + skipped, SIZE, step);
		gch_block(gc.thread);
		ASSERT_EQ(SIZE, pwrite(disk, raw, SIZE, 0));
		memset(raw, 0, SIZE);
		ASSERT_EQ(SIZE, step % 2 ? pread(disk, raw, SIZE, 0) : read_fixed(&ring, disk));
		gch_unblock(gc.thread);
		ASSERT_TRUE(has_pattern(object + skipped, SIZE, step));
	}
	io_uring_queue_exit(&ring);
}

static void *wait_on_futex(void *word)
{
	CHECK_EQ(0, syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL, NULL, 0));
	return NULL;
}

TEST_F(every, a_futex_waiter_is_found_across_cycles)
{
	pin_a_buffer();
	pthread_t waiter = start_thread(wait_on_futex, raw);

	/* Moving the waiter to the next word shows that it is asleep. */
	while (syscall(SYS_futex, raw, FUTEX_CMP_REQUEUE, 0, 1, raw + 4, 0) != 1)
		nap(gc.thread);
	move_all();
	move_all();
	ASSERT_EQ(1, syscall(SYS_futex, raw + 4, FUTEX_WAKE, 1, NULL, NULL, 0));
	join_thread(waiter);
}

/* The pages of the three views would be written behind the barrier's back. */
TEST(only_pinned_bytes_can_be_held_by_the_kernel)
{
	size_t skipped = pin_a_buffer();
	char received[SIZE];
	int fds[2];

	ASSERT_EQ(0, pipe(fds));
	fill_pattern(raw, SIZE, 1);
	ASSERT_FAILS(vmsplice(fds[1], &(struct iovec){ object + skipped, SIZE }, 1, 0), -1, EFAULT);
	ASSERT_EQ(SIZE, vmsplice(fds[1], &(struct iovec){ raw, SIZE }, 1, 0));
	move_all();
	ASSERT_EQ(SIZE, read(fds[0], received, SIZE));
	ASSERT_TRUE(has_pattern(received, SIZE, 1));
}

TEST_HARNESS_MAIN
