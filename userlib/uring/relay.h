/* SPDX-License-Identifier: MIT */
/*
 * The io_uring commands for an engine that has no driver to give them to.
 */
#ifndef GCH_RELAY_H
#define GCH_RELAY_H

#include <gcheap_uring.h>
#include <gcheap_uring_abi.h>

/* The fields of an SQE that gcheap_uring_abi.h gives a meaning. */
struct gch_request {
	uint32_t operation;
	uint32_t count;
	struct gcheap_event *events;
	struct gcheap_uring_cmd argument;
	uint64_t user_data;
};

struct gch_relay;

/** gch_relay_open() - a relay from @heap to @ring, or NULL with errno */
struct gch_relay *gch_relay_open(gch_heap *heap, struct io_uring *ring);
/** gch_relay_close() - cancel every request, and wait for the relay's threads */
void gch_relay_close(struct gch_relay *relay);
/** gch_relay_issue() - begin @request at once; returns 0, or a negative errno for no completion */
int gch_relay_issue(struct gch_relay *relay, const struct gch_request *request);

#endif
