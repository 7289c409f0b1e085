/* SPDX-License-Identifier: MIT */
/* Multiplicative hashing. */
#ifndef INPROC_LINUX_HASH_H
#define INPROC_LINUX_HASH_H

#include <linux/types.h>

/* The multiplier is 2^64 divided by the golden ratio. */
static inline u32 hash_64(u64 value, unsigned int bits)
{
	return value * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

#endif
