/* SPDX-License-Identifier: MIT */
/* Whole bitmaps, and searching them. */
#ifndef INPROC_LINUX_BITMAP_H
#define INPROC_LINUX_BITMAP_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/string.h>

#define DECLARE_BITMAP(name, bits) unsigned long name[BITS_TO_LONGS(bits)]

#define BITMAP_LAST_WORD_MASK(bits) (~0UL >> (-(bits) & (BITS_PER_LONG - 1)))

#define bitmap_size(bits)	    (BITS_TO_LONGS(bits) * sizeof(long))
#define bitmap_zero(map, bits)	    ((void)memset(map, 0, bitmap_size(bits)))
#define bitmap_copy(to, from, bits) ((void)memcpy(to, from, bitmap_size(bits)))

/* The bits from @start up to @end that lie in the same word as @start. */
static inline unsigned long inproc_word_mask(unsigned long start, unsigned long end)
{
	unsigned long last = min(end - 1, start | (BITS_PER_LONG - 1));

	return GENMASK(last % BITS_PER_LONG, start % BITS_PER_LONG);
}

#define inproc_next_word(bit) (((bit) | (BITS_PER_LONG - 1)) + 1)

static inline void bitmap_set(unsigned long *map, unsigned long start, unsigned long count)
{
	for (unsigned long bit = start; bit < start + count; bit = inproc_next_word(bit))
		map[BIT_WORD(bit)] |= inproc_word_mask(bit, start + count);
}

static inline void bitmap_clear(unsigned long *map, unsigned long start, unsigned long count)
{
	for (unsigned long bit = start; bit < start + count; bit = inproc_next_word(bit))
		map[BIT_WORD(bit)] &= ~inproc_word_mask(bit, start + count);
}

static inline unsigned int bitmap_weight(const unsigned long *map, unsigned long bits)
{
	unsigned int weight = 0;

	for (unsigned long i = 0; i < BIT_WORD(bits); i++)
		weight += hweight_long(map[i]);
	if (bits % BITS_PER_LONG)
		weight += hweight_long(map[BIT_WORD(bits)] & (BIT_MASK(bits) - 1));
	return weight;
}

static inline unsigned long inproc_find_bit(const unsigned long *map, unsigned long bits,
					    unsigned long bit, unsigned long invert)
{
	for (; bit < bits; bit = inproc_next_word(bit)) {
		unsigned long word = (READ_ONCE(map[BIT_WORD(bit)]) ^ invert) >>
				     bit % BITS_PER_LONG;

		if (word)
			return min(bit + __ffs(word), bits);
	}
	return bits;
}

#define find_next_bit(map, bits, from)	    inproc_find_bit(map, bits, from, 0)
#define find_next_zero_bit(map, bits, from) inproc_find_bit(map, bits, from, ~0UL)
#define find_first_bit(map, bits)	    find_next_bit(map, bits, 0)
#define bitmap_empty(map, bits)		    (find_first_bit(map, bits) == (bits))

#define for_each_set_bit(bit, map, bits) \
	for ((bit) = 0; (bit) = find_next_bit(map, bits, bit), (bit) < (bits); (bit)++)

#endif
