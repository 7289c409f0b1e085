/* SPDX-License-Identifier: MIT */
/* Powers of two. */
#ifndef HOSTED_LINUX_LOG2_H
#define HOSTED_LINUX_LOG2_H

#include <linux/bitops.h>

#define ilog2(n) ((int)__fls(n))

static inline bool is_power_of_2(unsigned long n)
{
	return hweight_long(n) == 1;
}

static inline unsigned long roundup_pow_of_two(unsigned long n)
{
	return n <= 1 ? 1 : BIT(__fls(n - 1) + 1);
}

#endif
