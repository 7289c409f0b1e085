/* SPDX-License-Identifier: MIT */
/* Arithmetic that notices overflow. Sizes saturate, so that allocating them fails. */
#ifndef HOSTED_LINUX_OVERFLOW_H
#define HOSTED_LINUX_OVERFLOW_H

#include <linux/limits.h>
#include <linux/types.h>

#define check_add_overflow(a, b, sum)	  __builtin_add_overflow(a, b, sum)
#define check_mul_overflow(a, b, product) __builtin_mul_overflow(a, b, product)

static inline size_t size_add(size_t a, size_t b)
{
	return check_add_overflow(a, b, &a) ? SIZE_MAX : a;
}

static inline size_t array_size(size_t count, size_t size)
{
	return check_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

#define struct_size(pointer, member, count) \
	size_add(sizeof(*(pointer)), array_size(count, sizeof(*(pointer)->member)))

#endif
