/* SPDX-License-Identifier: MIT */
/*
 * What a workload is. Each thread builds its own share of the live data, does the operations that
 * next_step() hands it, and returns a checksum. java/ has a twin of each workload: a change to one
 * side changes the checksum, and must be made to the other.
 */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "allocator.h"

struct worker;

/**
 * struct workload - one workload, with its sizes at scale 1
 * @name: what the command line calls it
 * @live_bytes: the nominal live size, of which the heap limit is a multiple
 * @items: how many nodes, entries or vertices stay alive
 * @ops: how many operations are timed
 * @ops_per_step: operations between two readings of the clock
 * @bytes_per_op: an upper bound on what an operation allocates on average
 * @run: one thread's work, on @items items of its own
 */
struct workload {
	const char *name;
	uint64_t live_bytes;
	uint32_t items;
	uint64_t ops;
	uint32_t ops_per_step;
	uint32_t bytes_per_op;
	uint64_t (*run)(struct worker *worker, struct mutator m, uint32_t items, uint64_t seed);
};

extern const struct workload trees_workload, cache_workload, graph_workload, queue_workload,
	alloc_workload;

/**
 * next_step() - end a step and begin the next
 * @worker: the calling thread
 *
 * This can move objects.
 *
 * Return: the number of operations to do, or 0 when the run is over.
 */
uint32_t next_step(struct worker *worker);

#endif
