/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Taking completions off a ring, for the io_uring tests.
 */
#ifndef SELFTESTS_URING_H
#define SELFTESTS_URING_H

#include <gcheap_uring.h>
#include <gcheap_uring_abi.h>

#include "lib/support.h"

struct completion {
	uint64_t user_data;
	int res;
};

/** next_completion() - submit, and wait with the main thread blocked if a heap is open */
static inline struct completion next_completion(struct io_uring *ring)
{
	struct io_uring_cqe *cqe;
	struct completion copy;

	if (gc.thread)
		gch_block(gc.thread);
	do {
		int result = io_uring_submit_and_wait(ring, 1);

		CHECK(result >= 0 || result == -EINTR);
	} while (io_uring_peek_cqe(ring, &cqe));
	if (gc.thread)
		gch_unblock(gc.thread);
	copy = (struct completion){ cqe->user_data, cqe->res };
	io_uring_cqe_seen(ring, cqe);
	return copy;
}

/** result_for() - the result of the next completion, which must be that of @user_data */
static inline int result_for(struct io_uring *ring, uint64_t user_data)
{
	struct completion cqe = next_completion(ring);

	CHECK_EQ(user_data, cqe.user_data);
	return cqe.res;
}

/** gather() - take @count completions in any order, and store each result at its user_data */
static inline void gather(struct io_uring *ring, int *results, unsigned int count)
{
	uint64_t seen = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct completion cqe = next_completion(ring);

		CHECK(cqe.user_data < count && !(seen >> cqe.user_data & 1));
		seen |= 1ULL << cqe.user_data;
		results[cqe.user_data] = cqe.res;
	}
}

#endif
