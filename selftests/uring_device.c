// SPDX-License-Identifier: GPL-2.0
/*
 * The module's io_uring commands, given as raw SQEs: bad fields, limits, other processes, and rings
 * and processes that go away while a command waits.
 *
 * Needs: module
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "fixture.h"
#include "lib/guest.h"
#include "uring.h"

#define RING_SIZE 2048

static struct io_uring ring;

static void open_ring(unsigned int flags)
{
	CHECK_EQ(0, io_uring_queue_init(RING_SIZE, &ring, flags));
}

static struct gcheap_uring_cmd *argument_of(struct io_uring_sqe *sqe)
{
	return (void *)((char *)sqe + offsetof(struct io_uring_sqe, cmd));
}

static struct io_uring_sqe *queue(int fd, unsigned int operation, uint64_t user_data)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	CHECK(sqe);
	io_uring_prep_rw(IORING_OP_URING_CMD, sqe, fd, NULL, 0, 0);
	sqe->cmd_op = operation;
	sqe->user_data = user_data;
	return sqe;
}

static struct io_uring_sqe *command(unsigned int operation, uint64_t user_data)
{
	return queue(gch_fd(gc.heap), operation, user_data);
}

/* The caller's allowance shrinks by one for each heap that the module has not yet freed. */
static uint32_t heaps_left(void)
{
	return limits_now().heaps;
}

/* A ring is torn down in the background. */
static void await_heaps_left(uint32_t count)
{
	while (heaps_left() < count)
		nap(NULL);
}

HEAP_FIXTURE(device);
COLLECTOR(device, zgc);

TEST_F(device, fields_without_a_meaning_must_be_zero)
{
	static const unsigned int operations[] = { GCHEAP_URING_COLLECT, GCHEAP_URING_FINALIZABLE,
						   GCHEAP_URING_EVENTS, GCHEAP_URING_CANCEL };

	open_heap(QUIET);
	open_ring(0);
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		bool events = operations[i] == GCHEAP_URING_EVENTS;
		struct io_uring_sqe *sqe = command(operations[i], 1);

		sqe->len = events;
		argument_of(sqe)->reserved = 1;
		ASSERT_EQ(-EINVAL, result_for(&ring, 1));
		sqe = command(operations[i], 2);
		sqe->len = events;
		argument_of(sqe)->flags = 1U << 31;
		ASSERT_EQ(-EINVAL, result_for(&ring, 2));
		command(operations[i], 3)->len = !events;
		ASSERT_EQ(-EINVAL, result_for(&ring, 3));
	}
	argument_of(command(GCHEAP_URING_COLLECT, 4))->value = 1;
	ASSERT_EQ(-EINVAL, result_for(&ring, 4));
	command(GCHEAP_STATS, 5);
	ASSERT_EQ(-ENOTTY, result_for(&ring, 5));
	queue(open(GCHEAP_DEVICE, O_RDWR), GCHEAP_URING_COLLECT, 6);
	ASSERT_EQ(-EINVAL, result_for(&ring, 6));
	ASSERT_EQ(0, heap_stats().cycles);
}

TEST_F(device, waiting_commands_are_limited)
{
	open_heap(QUIET);
	open_ring(0);
	for (unsigned int i = 0; i < GCHEAP_URING_MAX_WAITING; i++)
		command(GCHEAP_URING_FINALIZABLE, 1);
	command(GCHEAP_URING_FINALIZABLE, 2);
	ASSERT_EQ(-EBUSY, result_for(&ring, 2));

	argument_of(command(GCHEAP_URING_CANCEL, 3))->value = 1;
	for (unsigned int i = 0; i <= GCHEAP_URING_MAX_WAITING; i++) {
		struct completion cqe = next_completion(&ring);

		ASSERT_EQ(cqe.user_data == 3 ? (int)GCHEAP_URING_MAX_WAITING : -ECANCELED, cqe.res);
	}
	command(GCHEAP_URING_COLLECT, 4);
	ASSERT_EQ(0, result_for(&ring, 4));
}

TEST_F(device, one_ring_cannot_cancel_for_another)
{
	open_heap(QUIET);
	open_ring(0);
	command(GCHEAP_URING_FINALIZABLE, 1);
	ASSERT_EQ(1, io_uring_submit(&ring));
	open_ring(0);
	argument_of(command(GCHEAP_URING_CANCEL, 2))->value = 1;
	ASSERT_EQ(-ENOENT, result_for(&ring, 2));
}

TEST_F(device, every_kind_of_ring_gets_its_events)
{
	static const unsigned int kinds[] = { 0, IORING_SETUP_SQPOLL,
					      IORING_SETUP_SQE128 | IORING_SETUP_CQE32,
					      IORING_SETUP_SINGLE_ISSUER |
						      IORING_SETUP_DEFER_TASKRUN };

	open_heap(QUIET);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(kinds); i++) {
		uint64_t next = heap_stats().next_event;
		struct gcheap_event event = {};
		struct io_uring_sqe *sqe;
		int results[2];

		open_ring(kinds[i / 2]);
		sqe = command(GCHEAP_URING_EVENTS, 0);
		sqe->flags = i % 2 ? IOSQE_ASYNC : 0;
		sqe->addr = (uintptr_t)&event;
		sqe->len = 1;
		argument_of(sqe)->value = next;
		command(GCHEAP_URING_COLLECT, 1)->flags = sqe->flags;
		gather(&ring, results, 2);
		ASSERT_EQ(1, results[0]);
		ASSERT_EQ(0, results[1]);
		ASSERT_EQ(next, event.sequence);
		ASSERT_NE('\0', event.name[0]);
		io_uring_queue_exit(&ring);
	}
}

/* An SQE's slot is the program's again once it is submitted, so this fills it with another's. */
static void check_waiting_command(unsigned int link, unsigned int flags, bool is_drained)
{
	struct gcheap_event mine = {}, another = {};
	struct io_uring_sqe *gate, *sqe;
	int ends[2], results[3];
	unsigned int count = 2;

	open_ring(0);
	CHECK(pipe(ends) == 0);
	gate = io_uring_get_sqe(&ring);
	io_uring_prep_poll_add(gate, ends[0], POLLIN);
	gate->user_data = 0;
	gate->flags = link;
	sqe = command(GCHEAP_URING_EVENTS, 1);
	sqe->addr = (uintptr_t)&mine;
	sqe->len = 1;
	sqe->flags = flags;
	/* A drain anywhere in a chain holds back its head. */
	if (is_drained) {
		sqe->flags |= IOSQE_IO_LINK;
		command(GCHEAP_URING_COLLECT, count++)->flags = IOSQE_IO_DRAIN;
	}
	CHECK_EQ(count, io_uring_submit(&ring));
	sqe->addr = (uintptr_t)&another;
	CHECK_EQ(1, write(ends[1], "", 1));
	gather(&ring, results, count);

	CHECK_EQ('\0', another.name[0]);
	CHECK(results[1] == 1 || (results[1] == -ESTALE && !flags));
	CHECK_EQ(results[1] == 1, mine.name[0] != '\0');
	io_uring_queue_exit(&ring);
}

TEST_F(device, a_command_that_waited_never_reads_a_reused_sqe)
{
	static const unsigned int flags[] = { 0, IOSQE_ASYNC, IOSQE_IO_DRAIN };

	open_heap(QUIET);
	collect();
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		check_waiting_command(IOSQE_IO_LINK, flags[i], false);
		check_waiting_command(IOSQE_IO_HARDLINK, flags[i], false);
		/* This gate is passed in one of io_uring's own threads, which goes on to the link. */
		check_waiting_command(IOSQE_IO_LINK | IOSQE_ASYNC, flags[i], false);
		check_waiting_command(0, flags[i], true);
	}
}

TEST_F(device, the_head_of_a_chain_needs_no_flag)
{
	int results[2];

	open_heap(QUIET);
	open_ring(0);
	command(GCHEAP_URING_COLLECT, 0)->flags = IOSQE_IO_LINK;
	command(GCHEAP_URING_COLLECT, 1)->flags = IOSQE_ASYNC;
	gather(&ring, results, 2);
	ASSERT_EQ(0, results[0]);
	ASSERT_EQ(0, results[1]);
	ASSERT_EQ(2, heap_stats().cycles);
}

TEST_F(device, the_library_links_a_request_on_every_kernel)
{
	static const unsigned int kinds[] = { 0, IORING_SETUP_SQE128 };

	open_heap(QUIET);
	collect();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct gcheap_event event = {};
		struct io_uring_sqe *sqe;
		int ends[2], results[2];
		gch_uring *uring;

		open_ring(kinds[i]);
		uring = gch_uring_open(gc.heap, &ring);
		ASSERT_EQ(0, pipe(ends));
		ASSERT_EQ(0, gch_uring_cancel(uring, 9, 9));
		ASSERT_EQ(-ENOENT, result_for(&ring, 9));
		sqe = io_uring_get_sqe(&ring);
		io_uring_prep_poll_add(sqe, ends[0], POLLIN);
		sqe->user_data = 0;
		sqe->flags = IOSQE_IO_LINK;
		ASSERT_EQ(0, gch_uring_events(uring, &event, 1, 0, 1));
		ASSERT_EQ(2, io_uring_submit(&ring));
		memset(ring.sq.sqes, 0, 8 * sizeof(*sqe));
		ASSERT_EQ(1, write(ends[1], "", 1));
		gather(&ring, results, 2);
		ASSERT_EQ(1, results[1]);
		ASSERT_NE('\0', event.name[0]);
		gch_uring_close(uring);
		io_uring_queue_exit(&ring);
	}
}

TEST_F(device, a_closed_ring_lets_go_of_the_heap)
{
	uint32_t before = heaps_left();

	open_heap(QUIET);
	ASSERT_LT(heaps_left(), before);
	open_ring(0);
	for (unsigned int i = 0; i < GCHEAP_URING_MAX_WAITING; i++)
		command(GCHEAP_URING_FINALIZABLE, 1);
	ASSERT_EQ(GCHEAP_URING_MAX_WAITING, io_uring_submit(&ring));
	io_uring_queue_exit(&ring);

	/* The heap lives on, and has room for a wait again once that ring is gone. */
	open_ring(0);
	for (int result = -EBUSY; result; nap(gc.thread)) {
		command(GCHEAP_URING_COLLECT, 2);
		result = result_for(&ring, 2);
		ASSERT_TRUE(result == 0 || result == -EBUSY);
	}
	close_heap();
	await_heaps_left(before);
}

/* Opens a heap, leaves a command waiting on it, sends its descriptor's number, and sleeps. */
static void be_owner(void *argument)
{
	struct node *list = NULL;
	int fd;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &list);
	list = new_list(gc.thread, 1000);
	open_ring(0);
	command(GCHEAP_URING_FINALIZABLE, 1);
	CHECK_EQ(1, io_uring_submit(&ring));
	fd = gch_fd(gc.heap);
	gch_block(gc.thread);
	CHECK_EQ(sizeof(fd), write(*(int *)argument, &fd, sizeof(fd)));
	for (;;)
		pause();
}

TEST_F(device, an_observer_outlives_the_owner)
{
	uint32_t before = heaps_left();
	struct gcheap_event events[4];
	struct io_uring_sqe *sqe;
	int ends[2], fd, results[2];
	pid_t owner;

	ASSERT_EQ(0, pipe(ends));
	owner = start_child(be_owner, &ends[1]);
	close(ends[1]);
	ASSERT_EQ(sizeof(fd), read(ends[0], &fd, sizeof(fd)));
	fd = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, owner, 0), fd, 0);
	ASSERT_GE(fd, 0);

	open_ring(0);
	sqe = queue(fd, GCHEAP_URING_EVENTS, 0);
	sqe->addr = (uintptr_t)events;
	sqe->len = ARRAY_SIZE(events);
	queue(fd, GCHEAP_URING_COLLECT, 1);
	gather(&ring, results, 2);
	ASSERT_GT(results[0], 0);
	ASSERT_STREQ("Concurrent Prepare", events[0].name);
	ASSERT_EQ(0, results[1]);

	queue(fd, GCHEAP_URING_FINALIZABLE, 2);
	ASSERT_EQ(1, io_uring_submit(&ring));
	ASSERT_EQ(0, kill(owner, SIGKILL));
	ASSERT_EQ(-ESRCH, result_for(&ring, 2));
	queue(fd, GCHEAP_URING_COLLECT, 3);
	ASSERT_EQ(-ESRCH, result_for(&ring, 3));
	ASSERT_EQ(SIGKILL, WTERMSIG(wait_for_child(owner)));
	close(fd);
	await_heaps_left(before);
}

static void wait_and_exit(void *argument)
{
	open_ring(0);
	queue(*(int *)argument, GCHEAP_URING_FINALIZABLE, 1);
	queue(*(int *)argument, GCHEAP_URING_FINALIZABLE, 1)->flags = IOSQE_ASYNC;
	CHECK_EQ(2, io_uring_submit(&ring));
}

TEST_F(device, the_owner_outlives_an_observer)
{
	uint32_t before = heaps_left();
	int fd;

	open_heap(QUIET);
	fd = dup(gch_fd(gc.heap));
	ASSERT_EQ(0, wait_for_child(start_child(wait_and_exit, &fd)));
	close(fd);
	collect();
	close_heap();
	await_heaps_left(before);
}

TEST_HARNESS_MAIN
