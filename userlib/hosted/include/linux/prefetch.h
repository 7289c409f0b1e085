/* SPDX-License-Identifier: MIT */
/* Hints to the cache. */
#ifndef HOSTED_LINUX_PREFETCH_H
#define HOSTED_LINUX_PREFETCH_H

#define prefetch(address)  __builtin_prefetch(address, 0)
#define prefetchw(address) __builtin_prefetch(address, 1)

#endif
