// SPDX-License-Identifier: MIT
/*
 * The io_uring commands on an engine in user space. A thread waits for each request, and its result
 * reaches the program's ring as a message from a small ring of our own.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

#include <gcheap_debug.h>

#include "../resident.h"
#include "relay.h"

/* A completion orders what was stored before it, but ThreadSanitizer cannot see the kernel. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define publish_to(ring) __tsan_release((ring)->cq.ktail)
#else
#define publish_to(ring) ((void)(ring))
#endif

/* How long the thread of a cancelled request may linger. No completion waits for this. */
#define WAIT_SLICE_NS 100000000

struct waiter {
	LIST_ENTRY(waiter) link;
	struct gch_relay *relay;
	struct gch_request request;
	struct gcheap_wait wait;
	bool completed;
};

/**
 * struct gch_relay - one heap's way to one ring
 * @heap: the heap
 * @ring: the program's
 * @lock: covers the rest, and the waiters' buffers
 * @emptied: signalled when the last waiter goes
 * @sender: posts the completions
 * @waiters: one for each thread
 * @waiting: how many of them are not completed
 */
struct gch_relay {
	gch_heap *heap;
	struct io_uring *ring;
	pthread_mutex_t lock;
	pthread_cond_t emptied;
	struct io_uring sender;
	LIST_HEAD(, waiter) waiters;
	unsigned int waiting;
};

static int command(struct gch_relay *relay, unsigned int number, void *argument)
{
	return gch_command(relay->heap, number, argument) ? -errno : 0;
}

static int post(struct gch_relay *relay, uint64_t user_data, int result)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&relay->sender);
	struct io_uring_cqe *cqe;
	int error;

	if (!sqe)
		return -EBUSY;
	publish_to(relay->ring);
	io_uring_prep_msg_ring(sqe, relay->ring->ring_fd, result, user_data, 0);
	error = io_uring_submit(&relay->sender);
	if (error < 0)
		return error;
	do
		error = io_uring_wait_cqe(&relay->sender, &cqe);
	while (error == -EINTR);
	if (error)
		return error;
	error = cqe->res;
	io_uring_cqe_seen(&relay->sender, cqe);
	return error < 0 ? error : 0;
}

static void complete(struct waiter *waiter, int result)
{
	waiter->completed = true;
	waiter->relay->waiting--;
	post(waiter->relay, waiter->request.user_data, result);
}

/* The result of a request whose condition holds. */
static int result_of(struct gch_relay *relay, const struct gch_request *request)
{
	struct gcheap_list list = { .address = (uintptr_t)request->events,
				    .next = request->argument.value,
				    .count = request->count };

	if (request->operation != GCHEAP_URING_EVENTS)
		return 0;
	return command(relay, GCHEAP_EVENTS, &list) ?: (int)list.count;
}

static void *wait_and_complete(void *argument)
{
	struct waiter *waiter = argument;
	struct gch_relay *relay = waiter->relay;

	pthread_mutex_lock(&relay->lock);
	while (!waiter->completed) {
		int error;

		pthread_mutex_unlock(&relay->lock);
		error = command(relay, GCHEAP_WAIT, &waiter->wait);
		pthread_mutex_lock(&relay->lock);
		if (error != -ETIME && !waiter->completed)
			complete(waiter, error ?: result_of(relay, &waiter->request));
	}
	LIST_REMOVE(waiter, link);
	free(waiter);
	if (LIST_EMPTY(&relay->waiters))
		pthread_cond_signal(&relay->emptied);
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

/* The thread takes none of the program's signals, but for the faults of its own accesses. */
static int start_thread(struct waiter *waiter)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t blocked;
	int error;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	error = pthread_attr_setsigmask_np(&attributes, &blocked) ?:
			pthread_create(&thread, &attributes, wait_and_complete, waiter);
	pthread_attr_destroy(&attributes);
	return -error;
}

static int await(struct gch_relay *relay, const struct gch_request *request, uint32_t condition,
		 uint64_t value)
{
	struct waiter *waiter;
	int error;

	if (relay->waiting == GCHEAP_URING_MAX_WAITING)
		return post(relay, request->user_data, -EBUSY);
	waiter = malloc(sizeof(*waiter));
	if (!waiter)
		return -ENOMEM;
	*waiter = (struct waiter){
		.relay = relay,
		.request = *request,
		.wait = { .value = value, .timeout_ns = WAIT_SLICE_NS, .condition = condition },
	};
	error = start_thread(waiter);
	if (error) {
		free(waiter);
		return error;
	}
	LIST_INSERT_HEAD(&relay->waiters, waiter, link);
	relay->waiting++;
	return 0;
}

/* Cancels the requests of *@user_data, or with NULL all of them, and returns how many. */
static int cancel(struct gch_relay *relay, const __u64 *user_data)
{
	int count = 0;

	for (struct waiter *waiter = LIST_FIRST(&relay->waiters); waiter;
	     waiter = LIST_NEXT(waiter, link)) {
		if (waiter->completed || (user_data && waiter->request.user_data != *user_data))
			continue;
		complete(waiter, -ECANCELED);
		count++;
	}
	return count;
}

static int issue(struct gch_relay *relay, const struct gch_request *request)
{
	struct gcheap_word start = { .flags = request->argument.flags };
	int result = -EINVAL;

	switch (request->operation) {
	case GCHEAP_URING_COLLECT:
		result = command(relay, GCHEAP_START, &start);
		if (!result)
			return await(relay, request, GCHEAP_UNTIL_CYCLE, start.value);
		break;
	case GCHEAP_URING_FINALIZABLE:
		return await(relay, request, GCHEAP_UNTIL_FINALIZABLE, 0);
	case GCHEAP_URING_EVENTS:
		if (request->count)
			return await(relay, request, GCHEAP_UNTIL_EVENT, request->argument.value);
		break;
	case GCHEAP_URING_CANCEL:
		result = cancel(relay, &request->argument.value) ?: -ENOENT;
		break;
	default:
		break;
	}
	return post(relay, request->user_data, result);
}

int gch_relay_issue(struct gch_relay *relay, const struct gch_request *request)
{
	int error;

	pthread_mutex_lock(&relay->lock);
	error = issue(relay, request);
	pthread_mutex_unlock(&relay->lock);
	return error;
}

struct gch_relay *gch_relay_open(gch_heap *heap, struct io_uring *ring)
{
	struct gch_relay *relay = calloc(1, sizeof(*relay));
	int error = relay ? io_uring_queue_init(1, &relay->sender, 0) : -ENOMEM;

	if (error) {
		free(relay);
		errno = -error;
		return NULL;
	}
	relay->heap = heap;
	relay->ring = ring;
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->emptied, NULL);
	return relay;
}

void gch_relay_close(struct gch_relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	cancel(relay, NULL);
	while (!LIST_EMPTY(&relay->waiters))
		pthread_cond_wait(&relay->emptied, &relay->lock);
	pthread_mutex_unlock(&relay->lock);
	io_uring_queue_exit(&relay->sender);
	pthread_cond_destroy(&relay->emptied);
	pthread_mutex_destroy(&relay->lock);
	free(relay);
}
