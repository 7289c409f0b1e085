/* SPDX-License-Identifier: MIT */
/* Arithmetic wider than 64 bits. */
#ifndef HOSTED_LINUX_MATH64_H
#define HOSTED_LINUX_MATH64_H

#include <linux/math.h>
#include <linux/types.h>

static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 divisor)
{
	return (__uint128_t)a * b / divisor;
}

#endif
