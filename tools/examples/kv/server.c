// SPDX-License-Identifier: MIT
/*
 * kv [PORT]: a key-value server on 127.0.0.1 whose data lives in a gcheap. One io_uring carries its
 * sockets, its signals, the cycles that clients ask for, and the events from which it logs each
 * cycle. protocol.c lists the commands.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <gcheap_uring.h>

#include "protocol.h"

#define DEFAULT_PORT 7379
/* A completion leads to at most two submissions, so a batch of them never fills the ring. */
#define BATCH	  32
#define RING_SIZE (2 * BATCH)
#define NR_EVENTS 64

/* Any other user_data is a client's address. */
enum {
	ACCEPTED = 1,
	SIGNALLED,
	EVENTS_READ
};

/*
 * A client is a pinned heap object. The pin keeps it alive, and gives it an address that the kernel
 * can hold across cycles. It has exactly one request under way.
 */
struct client {
	int fd;
	enum {
		RECEIVING,
		SENDING,
		COLLECTING
	} doing;
	enum next_step next;
	size_t received, replied, sent;
	char input[LINE_SIZE];
	char output[2 * REPLY_SIZE];
};

static struct io_uring ring;
static gch_uring *collector;
static struct store store;
static int listener;
static bool accepting;
static struct gcheap_event events[NR_EVENTS];

static void check(int result, const char *action)
{
	if (result < 0)
		errx(1, "cannot %s: %s", action, strerror(-result));
}

static struct io_uring_sqe *new_sqe(uint64_t user_data)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	if (!sqe)
		errx(1, "the submission queue is full");
	sqe->user_data = user_data;
	return sqe;
}

static void accept_next(void)
{
	if (!accepting)
		io_uring_prep_accept(new_sqe(ACCEPTED), listener, NULL, NULL, SOCK_CLOEXEC);
	accepting = true;
}

static void drop(struct client *client)
{
	close(client->fd);
	gch_unpin(store.heap, client);
	accept_next();
}

static void reply(struct client *client, const char *text)
{
	client->replied += sprintf(client->output + client->replied, "%s\n", text);
}

/* Answers whole lines for as long as there is room for the replies. */
static void answer_lines(struct client *client)
{
	char *line = client->input, *end = line + client->received;

	while (client->next == NEXT_COMMAND && client->replied <= REPLY_SIZE) {
		char *newline = memchr(line, '\n', end - line);
		char *text = client->output + client->replied;

		if (!newline && end - line == LINE_SIZE) {
			reply(client, "ERROR the line is too long");
			client->next = NEXT_CLOSE;
		}
		if (!newline)
			break;
		*newline = '\0';
		client->next = answer(&store, line, text);
		client->replied += strlen(text);
		line = newline + 1;
	}
	client->received = end - line;
	memmove(client->input, line, client->received);
}

static void proceed(struct client *client)
{
	uint64_t id = (uintptr_t)client;

	if (client->sent == client->replied) {
		client->sent = 0;
		client->replied = 0;
		answer_lines(client);
	}
	if (client->replied) {
		client->doing = SENDING;
		io_uring_prep_send(new_sqe(id), client->fd, client->output + client->sent,
				   client->replied - client->sent, MSG_NOSIGNAL);
	} else if (client->next == NEXT_COLLECT) {
		client->doing = COLLECTING;
		check(gch_uring_collect(collector, 0, id), "start a cycle");
	} else if (client->next == NEXT_COMMAND) {
		client->doing = RECEIVING;
		io_uring_prep_recv(new_sqe(id), client->fd, client->input + client->received,
				   LINE_SIZE - client->received, 0);
	} else {
		drop(client);
	}
}

static void on_client(struct client *client, int result)
{
	if (client->doing == COLLECTING) {
		reply(client, result ? "ERROR the cycle could not be run" : "OK");
		client->next = NEXT_COMMAND;
	} else if (client->doing == RECEIVING && !result && client->received) {
		client->input[client->received++] = '\n'; /* the last line need not have one */
	} else if (result <= 0) {
		drop(client);
		return;
	} else if (client->doing == SENDING) {
		client->sent += result;
	} else {
		client->received += result;
	}
	proceed(client);
}

static void on_accept(int fd)
{
	struct client *client;

	accepting = false;
	if (fd == -EMFILE) {
		warnx("out of descriptors: new clients wait until one leaves");
		return;
	}
	accept_next();
	if (fd < 0) {
		warnx("cannot accept a client: %s", strerror(-fd));
		return;
	}
	client = gch_alloc_bytes(store.thread, sizeof(*client));
	if (client)
		client = gch_pin(store.heap, client);
	if (!client) {
		warnx("turning a client away: %s", gch_error());
		close(fd);
		return;
	}
	client->fd = fd;
	proceed(client);
}

static void read_events(uint64_t first)
{
	check(gch_uring_events(collector, events, NR_EVENTS, first, EVENTS_READ), "ask for events");
}

static void on_events(int count)
{
	check(count, "read events");
	for (const struct gcheap_event *event = events; event < events + count; event++) {
		if (event->flags & GCHEAP_EVENT_CYCLE)
			printf("cycle %u: %lluK->%lluK in %.3f ms\n", event->cycle,
			       event->used_before >> 10, event->used_after >> 10,
			       (double)event->duration_ns / 1e6);
	}
	read_events(events[count - 1].sequence + 1);
}

/* Cycles go on while the server sleeps, because its thread is blocked. */
static void wait_for_work(void)
{
	int result;

	gch_block(store.thread);
	result = io_uring_submit_and_wait(&ring, 1);
	gch_unblock(store.thread);
	if (result != -EINTR)
		check(result, "submit");
}

static void serve(void)
{
	for (;;) {
		struct io_uring_cqe *cqe;

		wait_for_work();
		for (int i = 0; i < BATCH && !io_uring_peek_cqe(&ring, &cqe); i++) {
			struct io_uring_cqe done = *cqe;

			io_uring_cqe_seen(&ring, cqe);
			if (done.user_data == SIGNALLED)
				return;
			if (done.user_data == ACCEPTED)
				on_accept(done.res);
			else if (done.user_data == EVENTS_READ)
				on_events(done.res);
			else
				on_client(io_uring_cqe_get_data(&done), done.res);
		}
	}
}

static void listen_on(uint16_t port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, {} };
	socklen_t size = sizeof(address);
	int on = 1;

	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		err(1, "cannot listen on 127.0.0.1:%u", port);
	printf("listening on 127.0.0.1:%u\n", ntohs(address.sin_port));
	accept_next();
}

static void watch_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(1, "cannot watch for signals");
	io_uring_prep_poll_add(new_sqe(SIGNALLED), fd, POLLIN);
}

static uint16_t port_from(int argc, char **argv)
{
	char *end = NULL;
	long port = argc == 2 ? strtol(argv[1], &end, 10) : DEFAULT_PORT;

	if (argc > 2 || port < 0 || port > UINT16_MAX || (end && (*end || end == argv[1])))
		errx(2, "usage: kv [PORT]   (1 to 65535, or 0 for a free one; default %d)",
		     DEFAULT_PORT);
	return port;
}

int main(int argc, char **argv)
{
	uint16_t port = port_from(argc, argv);
	gch_thread *thread;
	gch_heap *heap;

	setlinebuf(stdout);
	check(io_uring_queue_init(RING_SIZE, &ring, 0), "set up io_uring");
	watch_signals();
	heap = gch_open(NULL);
	thread = heap ? gch_attach(heap) : NULL;
	if (!thread || !store_init(&store, heap, thread))
		errx(1, "%s", gch_error());
	collector = gch_uring_open(heap, &ring);
	if (!collector)
		err(1, "cannot tie the heap to the ring");
	read_events(0);
	listen_on(port);

	serve();

	gch_uring_close(collector);
	io_uring_queue_exit(&ring);
	gch_close(heap);
	return 0;
}
