/* SPDX-License-Identifier: MIT */
/* The part of allocator.h that is empty for allocators that need no roots or safepoints. */

#define ROOTS(m, ...) ((void)(m))

static inline void safepoint(struct mutator m)
{
}
