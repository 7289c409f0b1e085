/* SPDX-License-Identifier: MIT */
/* Single bits of a bitmap, and counting the bits of a word. */
#ifndef INPROC_LINUX_BITOPS_H
#define INPROC_LINUX_BITOPS_H

#include <linux/atomic.h>
#include <linux/bits.h>

#define BITS_TO_LONGS(bits) (((bits) + BITS_PER_LONG - 1) / BITS_PER_LONG)

#define __ffs(word)	   ((unsigned long)__builtin_ctzl(word))
#define __fls(word)	   ((unsigned long)(BITS_PER_LONG - 1 - __builtin_clzl(word)))
#define hweight_long(word) ((unsigned int)__builtin_popcountl(word))
#define hweight64(word)	   hweight_long(word)
#define hweight8(word)	   hweight_long((u8)(word))

static inline bool test_bit(unsigned long bit, const unsigned long *map)
{
	return READ_ONCE(map[BIT_WORD(bit)]) & BIT_MASK(bit);
}

static inline void __set_bit(unsigned long bit, unsigned long *map)
{
	map[BIT_WORD(bit)] |= BIT_MASK(bit);
}

static inline void __clear_bit(unsigned long bit, unsigned long *map)
{
	map[BIT_WORD(bit)] &= ~BIT_MASK(bit);
}

static inline void set_bit(unsigned long bit, unsigned long *map)
{
	__atomic_fetch_or(&map[BIT_WORD(bit)], BIT_MASK(bit), __ATOMIC_RELAXED);
}

static inline void clear_bit(unsigned long bit, unsigned long *map)
{
	__atomic_fetch_and(&map[BIT_WORD(bit)], ~BIT_MASK(bit), __ATOMIC_RELAXED);
}

static inline void change_bit(unsigned long bit, unsigned long *map)
{
	__atomic_fetch_xor(&map[BIT_WORD(bit)], BIT_MASK(bit), __ATOMIC_RELAXED);
}

static inline bool test_and_clear_bit(unsigned long bit, unsigned long *map)
{
	return __atomic_fetch_and(&map[BIT_WORD(bit)], ~BIT_MASK(bit), __ATOMIC_SEQ_CST) &
	       BIT_MASK(bit);
}

/* Compilers make a compare-and-swap loop of the builtin, and marking does this once per object. */
static inline bool test_and_set_bit(unsigned long bit, unsigned long *map)
{
	unsigned long *word = &map[BIT_WORD(bit)];
#if defined(INPROC_TSAN) || defined(INPROC_ASAN)
	return __atomic_fetch_or(word, BIT_MASK(bit), __ATOMIC_SEQ_CST) & BIT_MASK(bit);
#else
	bool was_set;

	__asm__ volatile("lock btsq %2, %0"
			 : "+m"(*word), "=@ccc"(was_set)
			 : "r"(bit % BITS_PER_LONG)
			 : "memory");
	return was_set;
#endif
}

#endif
