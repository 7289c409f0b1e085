/* SPDX-License-Identifier: MIT */
/* What the probes share. A probe measures one property of gcheap and prints one line of JSON. */
#ifndef BENCH_PROBE_H
#define BENCH_PROBE_H

#include <gcheap.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include "../objects.h"
#include "../util.h"

static inline void require(bool succeeded)
{
	if (!succeeded)
		die("%s", gch_error());
}

static inline struct gch_stats stats_of(gch_heap *heap)
{
	struct gch_stats stats;

	require(!gch_stats(heap, &stats));
	return stats;
}

#endif
