// SPDX-License-Identifier: MIT
/*
 * libgcheap-uring: turns each request into an SQE for the module, or hands it to the relay.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "relay.h"

struct gch_uring {
	struct io_uring *ring;
	int fd;
	struct gch_relay *relay; /* without the module */
};

gch_uring *gch_uring_open(gch_heap *heap, struct io_uring *ring)
{
	int fd = gch_fd(heap);
	struct stat status;
	gch_uring *uring;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	uring = malloc(sizeof(*uring));
	if (!uring)
		return NULL;
	*uring = (gch_uring){ .ring = ring, .fd = fd };
	if (S_ISCHR(status.st_mode))
		return uring;
	uring->relay = gch_relay_open(heap, ring);
	if (uring->relay)
		return uring;
	free(uring);
	return NULL;
}

void gch_uring_close(gch_uring *uring)
{
	if (uring && uring->relay)
		gch_relay_close(uring->relay);
	free(uring);
}

/* Whether the next SQE will wait for the one before it. A chain ends with its submission. */
static bool is_in_a_chain(const struct io_uring *ring)
{
	const struct io_uring_sq *queue = &ring->sq;
	unsigned int last = (queue->sqe_tail - 1) & *queue->kring_mask;

	if (!io_uring_sq_ready(ring))
		return false;
	if (ring->flags & IORING_SETUP_SQE128)
		last *= 2;
	return queue->sqes[last].flags & (IOSQE_IO_LINK | IOSQE_IO_HARDLINK);
}

static int issue(gch_uring *uring, struct gch_request request)
{
	struct io_uring_sqe *sqe;
	bool waits;

	if (uring->relay)
		return gch_relay_issue(uring->relay, &request);
	waits = is_in_a_chain(uring->ring);
	sqe = io_uring_get_sqe(uring->ring);
	if (!sqe)
		return -EBUSY;
	io_uring_prep_rw(IORING_OP_URING_CMD, sqe, uring->fd, request.events, request.count, 0);
	/* Makes every kernel copy the SQE. Others do without, so that they are issued in order. */
	sqe->flags = waits ? IOSQE_ASYNC : 0;
	sqe->cmd_op = request.operation;
	sqe->user_data = request.user_data;
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &request.argument,
	       sizeof(request.argument));
	return 0;
}

int gch_uring_collect(gch_uring *uring, unsigned int flags, uint64_t user_data)
{
	return issue(uring, (struct gch_request){ .operation = GCHEAP_URING_COLLECT,
						  .argument.flags = flags,
						  .user_data = user_data });
}

int gch_uring_finalizable(gch_uring *uring, uint64_t user_data)
{
	return issue(uring, (struct gch_request){ .operation = GCHEAP_URING_FINALIZABLE,
						  .user_data = user_data });
}

int gch_uring_events(gch_uring *uring, struct gcheap_event *events, unsigned int count,
		     uint64_t first, uint64_t user_data)
{
	return issue(uring, (struct gch_request){ .operation = GCHEAP_URING_EVENTS,
						  .events = events,
						  .count = count,
						  .argument.value = first,
						  .user_data = user_data });
}

int gch_uring_cancel(gch_uring *uring, uint64_t target, uint64_t user_data)
{
	return issue(uring, (struct gch_request){ .operation = GCHEAP_URING_CANCEL,
						  .argument.value = target,
						  .user_data = user_data });
}
