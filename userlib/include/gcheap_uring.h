/* SPDX-License-Identifier: MIT */
/*
 * Waiting for a heap from an io_uring event loop. pkg-config gcheap-uring.
 *
 * Each request gives one completion on the caller's ring, with its @user_data, after the next
 * io_uring_submit(). A negative `res` is an errno. As in liburing, the calls return 0 or a negative
 * errno, which is -EBUSY if the submission queue is full. None of them moves objects.
 *
 * Wait for completions between gch_block() and gch_unblock(), or the cycle waits for you.
 */
#ifndef GCHEAP_URING_H
#define GCHEAP_URING_H

#include <liburing.h>

#include <gcheap.h>
#include <gcheap_abi.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct gch_uring gch_uring;

/** gch_uring_open() - tie @heap to @ring, for one thread at a time; NULL with errno on error */
gch_uring *gch_uring_open(gch_heap *heap, struct io_uring *ring);

/**
 * gch_uring_close() - undo gch_uring_open(), before the heap or the ring is closed
 * @uring: may be NULL
 *
 * Requests that still wait fail, at the latest when the heap is closed. Their buffers must last
 * until then.
 */
void gch_uring_close(gch_uring *uring);

/** gch_uring_collect() - start a cycle; `res` is 0 at its end. @flags are 0 or GCHEAP_START's. */
int gch_uring_collect(gch_uring *uring, unsigned int flags, uint64_t user_data);

/** gch_uring_finalizable() - `res` is 0 once gch_next_finalized() has something to give */
int gch_uring_finalizable(gch_uring *uring, uint64_t user_data);

/**
 * gch_uring_events() - wait for phase events; `res` is how many were stored, at least one
 * @uring: the heap and ring
 * @events: the buffer, outside the heap or pinned
 * @count: its length
 * @first: the sequence number to start at. If that event is overwritten, a later one comes first.
 * @user_data: for the completion
 */
int gch_uring_events(gch_uring *uring, struct gcheap_event *events, unsigned int count,
		     uint64_t first, uint64_t user_data);

/** gch_uring_cancel() - fail requests of @target with -ECANCELED; `res`: how many, or -ENOENT */
int gch_uring_cancel(gch_uring *uring, uint64_t target, uint64_t user_data);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
