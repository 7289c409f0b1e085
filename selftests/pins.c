// SPDX-License-Identifier: GPL-2.0
/*
 * Pinned objects, and system calls on the heap's memory in every phase.
 */
#include <liburing.h>
#include <sys/socket.h>

#include "fixture.h"

#define SIZE (2 * PAGE + 100)

static void *unpin_elsewhere(void *raw)
{
	gch_unpin(gc.heap, raw);
	return NULL;
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, a_pin_is_a_lasting_address_that_keeps_its_object)
{
	struct node *holder = NULL, *raw;
	gch_ref *weak = NULL;

	open_heap(QUIET);
	GCH_ROOTS(gc.thread, &holder, &weak);
	struct node *list = new_sparse_list(gc.thread, 2000, 2);

	raw = gch_pin(gc.heap, list);
	ASSERT_EQ(has_views() ? GCHEAP_RAW : GCHEAP_MAPPED0, gch_colour(gc.heap, raw));
	ASSERT_EQ(!has_views(), raw == list);
	ASSERT_EQ(raw, gch_pin(gc.heap, &list->value));
	weak = gch_ref_new(gc.thread, list, GCH_WEAK);
	holder = new_node(gc.thread, 0);
	holder->other = raw;
	for (unsigned int step = 0; next_phase(&step);)
		raw->value++;
	ASSERT_EQ(raw, holder->other);
	/* Without views, a pin's address is a reference like any other. */
	if (!has_views())
		holder->other = NULL;

	gch_unpin(gc.heap, raw);
	move_all();
	list = gch_ref_get(gc.heap, weak);
	check_list(list, 2000);
	ASSERT_EQ(raw->value, list->value);
	ASSERT_GE(list->value, 4);
	ASSERT_EQ(offset_of(raw), offset_of(list));

	join_thread(start_thread(unpin_elsewhere, raw));
	collect();
	ASSERT_TRUE(gch_ref_cleared(gc.heap, weak));
}

TEST_F(every, an_object_can_be_pinned_in_any_phase)
{
	char *objects[GCHEAP_NR_PHASES] = { 0 }, *raw[GCHEAP_NR_PHASES];
	struct node *movable = NULL;
	unsigned int count = 0;

	open_heap(QUIET);
	/* The userfault engine relocates no pointer-free object, so this gives it something to do. */
	GCH_ROOTS(gc.thread, &movable);
	movable = new_list(gc.thread, 100);
	ASSERT_EQ(0, gch_add_roots(gc.heap, objects, GCHEAP_NR_PHASES));
	for (size_t i = 0; i < GCHEAP_NR_PHASES; i++)
		objects[i] = new_bytes(gc.thread, 16 << i, i);
	for (unsigned int step = 0; next_phase(&step); count++) {
		raw[count] = gch_pin(gc.heap, objects[count]);
		ASSERT_TRUE(has_pattern(raw[count], 16 << count, count));
		fill_pattern(raw[count], 16 << count, count + 1);
		ASSERT_TRUE(has_pattern(objects[count], 16 << count, count + 1));
		objects[count] = NULL;
	}
	move_all();
	for (size_t i = 0; i < count; i++)
		new_bytes(gc.thread, 16 << i, 99);
	while (count--)
		CHECK(has_pattern(raw[count], 16 << count, count + 1));
	check_list(movable, 100);
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
}

static struct io_uring ring;
static int sockets[2];

static ssize_t by_read(void *buffer)
{
	return read(sockets[1], buffer, SIZE);
}

static ssize_t by_recv(void *buffer)
{
	return recv(sockets[1], buffer, SIZE, MSG_WAITALL);
}

static ssize_t by_ring(void *buffer)
{
	struct io_uring_cqe *completion;

	io_uring_prep_read(io_uring_get_sqe(&ring), sockets[1], buffer, SIZE, 0);
	CHECK_EQ(1, io_uring_submit(&ring));
	CHECK_EQ(0, io_uring_wait_cqe(&ring, &completion));
	ssize_t result = completion->res;

	io_uring_cqe_seen(&ring, completion);
	return result;
}

/* Only the kernel touches @buffer, so it is the kernel that meets the barrier. */
static void receive_into(void *buffer, ssize_t (*receive)(void *), uint64_t seed)
{
	char outside[SIZE];

	fill_pattern(outside, SIZE, seed);
	CHECK_EQ(SIZE, write(sockets[0], outside, SIZE));
	CHECK_EQ(SIZE, receive(buffer));
}

static void check_by_write(const void *buffer, uint64_t seed)
{
	char outside[SIZE];

	CHECK_EQ(SIZE, write(sockets[0], buffer, SIZE));
	CHECK_EQ(SIZE, by_recv(outside));
	CHECK(has_pattern(outside, SIZE, seed));
}

struct record {
	struct node *list;
	char bytes[SIZE];
};

/* The userfault engine serves only pointer-free objects and pinned ones. */
static void *buffer_in(struct record *record)
{
	bool needs_a_pin = engine_under_test() == GCHEAP_USERFAULT;

	return (needs_a_pin ? (struct record *)gch_pin(gc.heap, record) : record)->bytes;
}

TEST_F(every, system_calls_work_on_heap_buffers_in_every_phase)
{
	static ssize_t (*const receivers[])(void *) = { by_read, by_recv, by_ring };
	struct record *records[3] = { 0 };
	char *bytes[3] = { 0 };

	open_heap(QUIET);
	gch_type type = GCH_DEFINE(gc.heap, struct record, list);

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	ASSERT_EQ(0, io_uring_queue_init(4, &ring, 0));
	ASSERT_EQ(0, gch_add_roots(gc.heap, records, 3));
	ASSERT_EQ(0, gch_add_roots(gc.heap, bytes, 3));
	for (int i = 0; i < 3; i++) {
		bytes[i] = new_bytes(gc.thread, SIZE, 0);
		records[i] = gch_alloc(gc.thread, type);
		struct node *list = new_list(gc.thread, 10);

		records[i]->list = list;
		fill_pattern(records[i]->bytes, SIZE, 0);
	}
	for (unsigned int step = 0; next_phase(&step);) {
		for (int i = 0; i < 3; i++) {
			if (i == step % 3) {
				check_by_write(bytes[i], step - 1);
				check_by_write(buffer_in(records[i]), step - 1);
			}
			receive_into(bytes[i], receivers[i], step);
			receive_into(buffer_in(records[i]), receivers[i], step);
		}
	}
	for (int i = 0; i < 3; i++)
		check_list(records[i]->list, 10);
	ASSERT_EQ(gc.collector->moves, heap_stats().bytes_moved > 0);
}

TEST(only_objects_can_be_pinned)
{
	int outside;

	open_heap(QUIET);
	ASSERT_FAILS(gch_pin(gc.heap, NULL), NULL, EINVAL);
	ASSERT_FAILS(gch_pin(gc.heap, &outside), NULL, EINVAL);
	char *object = gch_alloc_bytes(gc.thread, 1);

	ASSERT_FAILS(gch_pin(gc.heap, object + 32 * MIB), NULL, EINVAL);
}

TEST_HARNESS_MAIN
