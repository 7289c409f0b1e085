// SPDX-License-Identifier: GPL-2.0
/* The part of a plugin that uses libgcheap-uring. */
#include <err.h>
#include <stdlib.h>

#include <gcheap_uring.h>

#include "plugin.h"

/* Not static memory, which goes with the plugin. */
void leave_a_request_waiting(void)
{
	struct io_uring *ring = malloc(sizeof(*ring));
	gch_uring *uring;

	if (!ring || io_uring_queue_init(4, ring, 0))
		errx(1, "cannot make a ring");
	uring = gch_uring_open(use_and_leave_open("max=16m").heap, ring);
	if (!uring || gch_uring_finalizable(uring, 1) || io_uring_submit(ring) < 0)
		err(1, "cannot make a request");
}
