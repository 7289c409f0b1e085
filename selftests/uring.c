// SPDX-License-Identifier: GPL-2.0
/*
 * libgcheap-uring, as an event loop uses it, and the heap's descriptor in the same loop.
 */
#include <poll.h>

#include "fixture.h"
#include "uring.h"

#define NR_EVENTS 256

static struct io_uring ring;
static gch_uring *uring;

static void open_ring(void)
{
	open_heap(QUIET);
	CHECK_EQ(0, io_uring_queue_init(8, &ring, 0));
	uring = gch_uring_open(gc.heap, &ring);
	CHECK(uring);
}

static void close_ring(void)
{
	gch_uring_close(uring);
	io_uring_queue_exit(&ring);
}

static void make_finalizable(void)
{
	struct node *node = new_node(gc.thread, 7);

	CHECK(gch_finalize(gc.heap, node) == 0);
}

/* Cancels the request of user_data 0, which shows that it had not completed. */
static void check_still_waiting(void)
{
	int results[2];

	CHECK_EQ(0, gch_uring_cancel(uring, 0, 1));
	gather(&ring, results, 2);
	CHECK_EQ(-ECANCELED, results[0]);
	CHECK_EQ(1, results[1]);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, a_cycle_runs_while_the_loop_sleeps)
{
	struct node *list = NULL;
	gch_ref *weak = NULL;

	open_ring();
	GCH_ROOTS(gc.thread, &list, &weak);
	list = new_sparse_list(gc.thread, 5000, 3);
	struct node *dead = new_node(gc.thread, 0);

	weak = gch_ref_new(gc.thread, dead, GCH_WEAK);
	ASSERT_EQ(0, gch_uring_collect(uring, GCHEAP_START_MOVE_ALL, 42));
	ASSERT_EQ(0, result_for(&ring, 42));
	ASSERT_TRUE(gch_ref_cleared(gc.heap, weak));
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
	check_list(list, 5000);
	close_ring();
}

TEST_F(every, finalizable_objects_end_the_wait)
{
	int results[2];

	open_ring();
	make_finalizable();
	ASSERT_EQ(0, gch_uring_finalizable(uring, 0));
	check_still_waiting();

	ASSERT_EQ(0, gch_uring_finalizable(uring, 0));
	ASSERT_EQ(0, gch_uring_collect(uring, 0, 1));
	gather(&ring, results, 2);
	ASSERT_EQ(0, results[0]);
	ASSERT_EQ(0, results[1]);

	/* The object is still queued, so another wait ends too. */
	ASSERT_EQ(0, gch_uring_finalizable(uring, 5));
	ASSERT_EQ(0, result_for(&ring, 5));
	struct node *node = gch_next_finalized(gc.thread);

	ASSERT_NE(NULL, node);
	ASSERT_EQ(7, node->id);
	ASSERT_EQ(0, gch_uring_finalizable(uring, 0));
	check_still_waiting();
	close_ring();
}

TEST_F(every, events_stream_in_order)
{
	static struct gcheap_event streamed[NR_EVENTS], listed[NR_EVENTS];
	size_t count = 0;

	open_ring();
	ASSERT_EQ(0, gch_uring_events(uring, streamed, 2, 0, 0));
	check_still_waiting();

	ASSERT_EQ(0, gch_uring_events(uring, streamed, 2, 0, 9));
	ASSERT_GE(io_uring_submit(&ring), 0);
	collect();
	for (;;) {
		int stored = result_for(&ring, 9);

		ASSERT_TRUE(stored == 1 || stored == 2);
		count += stored;
		if (streamed[count - 1].flags & GCHEAP_EVENT_CYCLE)
			break;
		ASSERT_LE(count + 2, NR_EVENTS);
		ASSERT_EQ(0, gch_uring_events(uring, streamed + count, 2, count, 9));
	}
	ASSERT_GT(count, 1);
	ASSERT_EQ(count, read_events(0, listed, NR_EVENTS));
	ASSERT_EQ(0, memcmp(streamed, listed, count * sizeof(*listed)));
	close_ring();
}

TEST_F(every, the_descriptor_polls_in_the_ring)
{
	struct pollfd descriptor = { .events = POLLIN };
	struct io_uring_sqe *sqe;
	int results[2];

	open_ring();
	descriptor.fd = gch_fd(gc.heap);
	ASSERT_EQ(0, poll(&descriptor, 1, 0));
	sqe = io_uring_get_sqe(&ring);
	io_uring_prep_poll_add(sqe, descriptor.fd, POLLIN);
	sqe->user_data = 0;
	ASSERT_EQ(0, gch_uring_collect(uring, 0, 1));
	gather(&ring, results, 2);
	ASSERT_TRUE(results[0] > 0 && results[0] & POLLIN);
	ASSERT_EQ(0, gch_acknowledge(gc.heap));
	ASSERT_EQ(0, poll(&descriptor, 1, 0));
	close_ring();
}

HEAP_FIXTURE(one);
COLLECTOR(one, zgc);

TEST_F(one, a_cancelled_cycle_goes_on)
{
	open_ring();
	ASSERT_EQ(0, gch_hold(gc.heap, GCHEAP_PHASE_REFERENCES));
	ASSERT_EQ(0, gch_uring_collect(uring, 0, 0));
	ASSERT_GE(io_uring_submit(&ring), 0);
	while (heap_stats().pauses == 0)
		nap(gc.thread);
	check_still_waiting();
	ASSERT_EQ(0, heap_stats().cycles);
	ASSERT_EQ(0, gch_hold(gc.heap, GCHEAP_PHASE_NONE));
	while (heap_stats().cycles == 0)
		nap(gc.thread);
	close_ring();
}

TEST_F(one, cancel_takes_only_its_target)
{
	open_ring();
	ASSERT_EQ(0, gch_uring_finalizable(uring, 0));
	ASSERT_EQ(0, gch_uring_cancel(uring, 77, 3));
	ASSERT_EQ(-ENOENT, result_for(&ring, 3));
	check_still_waiting();
	ASSERT_EQ(0, gch_uring_cancel(uring, 0, 3));
	ASSERT_EQ(-ENOENT, result_for(&ring, 3));
	close_ring();
}

TEST_F(one, bad_requests_complete_with_an_error)
{
	struct gcheap_event event;

	open_ring();
	ASSERT_EQ(0, gch_uring_collect(uring, 0x100, 1));
	ASSERT_EQ(-EINVAL, result_for(&ring, 1));
	ASSERT_EQ(0, gch_uring_events(uring, &event, 0, 0, 2));
	ASSERT_EQ(-EINVAL, result_for(&ring, 2));
	ASSERT_EQ(0, gch_uring_events(uring, NULL, 1, 0, 3));
	ASSERT_GE(io_uring_submit(&ring), 0);
	collect();
	ASSERT_EQ(-EFAULT, result_for(&ring, 3));
	close_ring();
}

TEST_F(one, closing_the_heap_fails_what_waits)
{
	open_ring();
	ASSERT_EQ(0, gch_uring_finalizable(uring, 1));
	ASSERT_GE(io_uring_submit(&ring), 0);
	gch_uring_close(uring);
	close_heap();
	ASSERT_EQ(on_module() ? -ESRCH : -ECANCELED, result_for(&ring, 1));
	io_uring_queue_exit(&ring);
}

TEST_HARNESS_MAIN
