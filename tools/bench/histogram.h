/* SPDX-License-Identifier: MIT */
/* Counts latencies in buckets that are at most 1/64 of their value wide. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdint.h>

#define HISTOGRAM_BITS	  6
#define HISTOGRAM_BUCKETS (64 << HISTOGRAM_BITS)

struct histogram {
	uint64_t total;
	uint64_t count[HISTOGRAM_BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	int shift = 63 - HISTOGRAM_BITS - __builtin_clzll(value | 1 << HISTOGRAM_BITS);

	histogram->count[(shift << HISTOGRAM_BITS) + (value >> shift)]++;
	histogram->total++;
}

static inline void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		into->count[i] += from->count[i];
	into->total += from->total;
}

/* The lower edge of the bucket that holds the given fraction of all values. */
static inline uint64_t histogram_quantile(const struct histogram *histogram, double fraction)
{
	uint64_t seen = histogram->count[0];
	int bucket = 0, shift;

	while (seen < fraction * histogram->total)
		seen += histogram->count[++bucket];
	shift = bucket >> HISTOGRAM_BITS ? (bucket >> HISTOGRAM_BITS) - 1 : 0;
	return (uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift;
}

#endif
