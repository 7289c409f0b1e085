/* SPDX-License-Identifier: MIT */
/* Clocks, random numbers and failure, for every benchmark program. */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define MIB		  (UINT64_C(1) << 20)
#define NS_PER_MS	  UINT64_C(1000000)
#define NS_PER_SEC	  UINT64_C(1000000000)

#define die(...) errx(EXIT_FAILURE, __VA_ARGS__)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SEC + time.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline void keep_max(uint64_t *max, uint64_t value)
{
	if (value > *max)
		*max = value;
}

/* SplitMix64, so that Java can draw the same sequence. */
static inline uint64_t random_next(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

/* Maps 32 random bits to a number below @limit, without a division. */
static inline uint32_t below(uint32_t bits, uint32_t limit)
{
	return (uint64_t)bits * limit >> 32;
}

/* Folds @value into a checksum that depends on the order. */
static inline uint64_t fold(uint64_t checksum, uint64_t value)
{
	return checksum * 31 + value;
}

#endif
