// SPDX-License-Identifier: MIT
/*
 * gcheapctl log: streams a heap's events through io_uring, and prints or saves them.
 */
#include <errno.h>
#include <inttypes.h>
#include <liburing.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include <gcheap_uring_abi.h>

#include "clock.h"
#include "command.h"
#include "heap.h"
#include "json.h"
#include "names.h"
#include "saved.h"

#define BATCH 1024
/* A heap keeps 512 events, so a batch of this size leaves room for the rate to rise. */
#define WANTED_BATCH	  64
#define LONGEST_GATHER_NS (NS_PER_SECOND / 10)

struct stream {
	const struct settings *settings;
	struct heap heap;
	const char *engine, *tracking;
	FILE *saved;
	uint64_t next; /* sequence number */
	uint64_t start_ns;
	uint64_t delivered;
	uint64_t dropped;
};

static void print_event(const struct stream *stream, const struct gcheap_event *event)
{
	double seconds = (double)(int64_t)(event->start_ns - stream->start_ns) / NS_PER_SECOND;

	printf("%9.3f GC(%u) %s", seconds, event->cycle,
	       event_kind(event) == KIND_PART ? "  " : "");
	put_text(stdout, event->name, sizeof(event->name));
	if (event_kind(event) == KIND_STALL) {
		printf(" %s within %s\n", amount(NANOSECONDS, event->stalled_ns).s,
		       amount(NANOSECONDS, event->duration_ns).s);
		return;
	}
	printf("%s %s -> %s (%s) %s\n",
	       young_suffix(event->name, event->flags & GCHEAP_EVENT_YOUNG),
	       amount(BYTES, event->used_before).s, amount(BYTES, event->used_after).s,
	       amount(BYTES, event->committed).s, amount(NANOSECONDS, event->duration_ns).s);
}

static void print_json(const struct stream *stream, const struct gcheap_event *event,
		       uint64_t dropped)
{
	json_open(NULL, '{');
	JSON_MEMBER(event, sequence);
	json_integer("dropped", dropped);
	json_string("engine", stream->engine);
	json_string("tracking", stream->tracking);
	JSON_MEMBER(event, cycle);
	json_name("name", event->name, sizeof(event->name));
	json_string("kind", kind_name(event_kind(event)));
	json_boolean("young", event->flags & GCHEAP_EVENT_YOUNG);
	JSON_MEMBER(event, start_ns);
	JSON_MEMBER(event, duration_ns);
	if (event_kind(event) == KIND_STALL)
		JSON_MEMBER(event, stalled_ns);
	else
		JSON_MEMBER(event, used_before);
	JSON_MEMBER(event, used_after);
	JSON_MEMBER(event, committed);
	JSON_MEMBER(event, faults);
	JSON_MEMBER(event, fault_ns);
	JSON_MEMBER(event, bytes_moved);
	json_close('}');
}

static void deliver(struct stream *stream, const struct gcheap_event *event)
{
	/* With --all, what was overwritten before we came was not ours to drop. */
	bool oldest_kept = stream->settings->all && !stream->delivered;
	uint64_t dropped = oldest_kept ? 0 : event->sequence - stream->next;

	stream->next = event->sequence + 1;
	stream->dropped += dropped;
	stream->delivered++;
	if (stream->saved)
		fwrite(event, sizeof(*event), 1, stream->saved);
	if (stream->settings->json) {
		print_json(stream, event, dropped);
	} else if (!stream->saved) {
		if (dropped)
			printf("%9s %" PRIu64 " events dropped\n", "...", dropped);
		print_event(stream, event);
	}
}

static bool has_enough(const struct stream *stream)
{
	return stream->settings->count && stream->delivered == stream->settings->count;
}

static void deliver_batch(struct stream *stream, const struct gcheap_event *batch, size_t count)
{
	for (size_t i = 0; i < count && !has_enough(stream); i++)
		deliver(stream, &batch[i]);
	if (stream->saved)
		flush_or_die(stream->saved, stream->settings->save);
	flush_or_die(stdout, "the output");
}

/* liburing 2.3 cannot prepare a command, and its SQE's cmd is an array of no length. */
static void request_batch(struct io_uring *ring, const struct stream *stream,
			  struct gcheap_event *batch)
{
	struct gcheap_uring_cmd command = { .value = stream->next };
	struct io_uring_sqe *sqe = io_uring_get_sqe(ring);
	int submitted;

	io_uring_prep_rw(IORING_OP_URING_CMD, sqe, stream->heap.fd, batch, BATCH, 0);
	sqe->cmd_op = GCHEAP_URING_EVENTS;
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &command, sizeof(command));
	submitted = io_uring_submit(ring);
	if (submitted < 0)
		die("cannot submit to io_uring: %s", strerror(-submitted));
}

/* The time limit catches a signal that came just before the wait. Returns 0 when all is over. */
static size_t await_batch(struct io_uring *ring, const struct stream *stream)
{
	struct __kernel_timespec limit = { .tv_sec = 1 };
	struct io_uring_cqe *cqe;
	int result;

	while ((result = io_uring_wait_cqe_timeout(ring, &cqe, &limit))) {
		if (result != -ETIME && result != -EINTR)
			die("cannot wait for io_uring: %s", strerror(-result));
		if (stop_requested())
			return 0;
	}
	result = cqe->res;
	io_uring_cqe_seen(ring, cqe);
	if (result >= 0 || result == -ESRCH)
		return result < 0 ? 0 : result;
	errno = -result;
	heap_failed(&stream->heap, "follow");
}

/*
 * Wake-ups are nearly all that watching costs, so the next batch is left to gather, for as long as
 * the rate of the last one allows. Returns the time of that last one.
 */
static uint64_t let_gather(size_t count, uint64_t since_ns)
{
	uint64_t now = now_ns();

	sleep_until(now + MIN((now - since_ns) * WANTED_BATCH / count, LONGEST_GATHER_NS));
	return now;
}

static void follow(struct stream *stream, struct io_uring *ring)
{
	/* A request that was left waiting can still fill this after the return. */
	static struct gcheap_event batch[BATCH];
	uint64_t previous_ns = now_ns();

	while (!stop_requested()) {
		size_t count;

		request_batch(ring, stream, batch);
		count = await_batch(ring, stream);
		deliver_batch(stream, batch, count);
		if (!count || has_enough(stream))
			break;
		previous_ns = let_gather(count, previous_ns);
	}
}

/* Reads the events that came between the last batch and the end. */
static void drain(struct stream *stream)
{
	uint64_t end = heap_stats(&stream->heap).next_event;
	struct gcheap_event batch[BATCH];

	while (stream->next < end && !has_enough(stream)) {
		struct gcheap_list list = { .address = (uintptr_t)batch,
					    .next = stream->next,
					    .count = BATCH };

		if (ioctl(stream->heap.fd, GCHEAP_EVENTS, &list))
			heap_failed(&stream->heap, "read");
		deliver_batch(stream, batch, list.count);
	}
}

static int run_log(const struct settings *settings)
{
	struct stream stream = { .settings = settings, .heap = open_heap(settings->operands[0]) };
	struct gcheap_stats stats = heap_stats(&stream.heap);
	struct io_uring ring;
	int error = io_uring_queue_init(1, &ring, 0);

	if (error)
		die("cannot use io_uring: %s (see kernel.io_uring_disabled)", strerror(-error));
	catch_stop_signals();
	stream.next = settings->all ? 0 : stats.next_event;
	stream.engine = engine_name(stats.engine);
	stream.tracking = tracking_name(stats.tracking);
	stream.start_ns = now_ns();
	if (settings->save)
		stream.saved = create_log(settings->save, &stats, stream.heap.pid, stream.start_ns);
	else if (!settings->json)
		print_setup(&stats);
	follow(&stream, &ring);
	io_uring_queue_exit(&ring);
	drain(&stream);
	if (stream.saved && fclose(stream.saved))
		die("cannot write %s: %m", settings->save);
	say("%" PRIu64 " events, %" PRIu64 " dropped", stream.delivered, stream.dropped);
	return EXIT_SUCCESS;
}

const struct command log_command = {
	.name = "log",
	.operands = ONE_HEAP,
	.summary = "print a line as each phase ends, until interrupted or the heap is gone",
	.flags = {
		{ "all", 'a', NULL, "begin with the past events that the heap still has" },
		{ "count", 'n', "N", "stop after N events" },
		{ "save", 's', "FILE", "write a log for report, in place of the lines" },
	},
	.run = run_log,
};
