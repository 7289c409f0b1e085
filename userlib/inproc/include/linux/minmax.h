/* SPDX-License-Identifier: MIT */
/* Least and greatest, evaluating each argument once. */
/* checkpatch-ignore: SPACING (operators are arguments) */
#ifndef INPROC_LINUX_MINMAX_H
#define INPROC_LINUX_MINMAX_H

#include <linux/compiler.h>

#define inproc_pick(op, a, b, x, y)  \
	({                           \
		__auto_type x = (a); \
		__auto_type y = (b); \
		x op y ? x : y;      \
	})

#define min(a, b)		    inproc_pick(<, a, b, __UNIQUE_ID(x), __UNIQUE_ID(y))
#define max(a, b)		    inproc_pick(>, a, b, __UNIQUE_ID(x), __UNIQUE_ID(y))
#define min3(a, b, c)		    min(min(a, b), c)
#define max3(a, b, c)		    max(max(a, b), c)
#define min_t(type, a, b)	    min((type)(a), (type)(b))
#define max_t(type, a, b)	    max((type)(a), (type)(b))
#define clamp(n, low, high)	    min(max(n, low), high)
#define clamp_t(type, n, low, high) clamp((type)(n), (type)(low), (type)(high))

#define min_not_zero(a, b)                                                  \
	({                                                                  \
		__auto_type first_ = (a);                                   \
		__auto_type second_ = (b);                                  \
		first_ &&second_ ? min(first_, second_) : first_ | second_; \
	})

#define swap(a, b)                        \
	do {                              \
		typeof(a) swapped_ = (a); \
		(a) = (b);                \
		(b) = swapped_;           \
	} while (0)

#endif
