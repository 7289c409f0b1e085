/* SPDX-License-Identifier: MIT */
/* Masks of bits. */
#ifndef INPROC_LINUX_BITS_H
#define INPROC_LINUX_BITS_H

#define BITS_PER_LONG	       64
#define BIT(n)		       (1UL << (n))
#define BIT_ULL(n)	       (1ULL << (n))
#define BIT_WORD(n)	       ((n) / BITS_PER_LONG)
#define BIT_MASK(n)	       BIT((n) % BITS_PER_LONG)
#define GENMASK(high, low)     ((~0UL << (low)) & (~0UL >> (BITS_PER_LONG - 1 - (high))))
#define GENMASK_ULL(high, low) ((~0ULL << (low)) & (~0ULL >> (63 - (high))))

#endif
