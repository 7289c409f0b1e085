/* SPDX-License-Identifier: MIT */
/* One measured run of a workload: what goes in and what comes out. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "histogram.h"
#include "workload.h"

#define MAX_THREADS 256

/**
 * struct config - how to run a workload
 * @workload: which one
 * @scale: multiplies the live data and the number of operations
 * @work: multiplies the number of operations alone
 * @heap_factor: the heap limit, in live sizes
 * @rate: operations a second for an open loop, or 0 for a closed one
 * @seconds: how long an open loop lasts, before @work is applied
 * @seed: thread N draws its random numbers from @seed + N
 * @threads: how many threads share the live data and the operations
 * @huge_pages: ask for transparent huge pages
 */
struct config {
	const struct workload *workload;
	double scale, work, heap_factor, rate, seconds;
	uint64_t seed;
	unsigned int threads;
	bool huge_pages;
};

/* All but @checksum and @heap.peak_bytes leave out set-up and warm-up. */
struct result {
	uint64_t checksum;
	uint64_t limit_bytes;
	uint64_t elapsed_ns, cpu_ns;
	uint64_t step_max_ns, floor_ns;
	struct heap_stats heap;
	struct histogram latency;
};

void measure(const struct config *config, struct result *result);

#endif
