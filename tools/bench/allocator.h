/* SPDX-License-Identifier: MIT */
/*
 * What a workload asks of an allocator. The build names one header of alloc/ in ALLOCATOR_H,
 * which supplies the fast paths:
 *
 *   struct mutator            one thread's handle, passed by value
 *   alloc_object()            a zeroed object of objects.h
 *   alloc_refs()              a zeroed array of pointers
 *   alloc_bytes()             pointer-free bytes, which need not be zeroed
 *   release()                 the workload has dropped an object
 *   safepoint()               called in long loops that do not allocate
 *   ROOTS()                   keeps locals valid across any call that takes the mutator
 *   ALLOCATOR_NAME
 *   ALLOCATOR_COLLECTS        whether garbage is found without help
 *   ALLOCATOR_FREES           whether release() does anything
 *
 * Allocation never returns NULL: a full heap ends the run.
 */
#ifndef BENCH_ALLOCATOR_H
#define BENCH_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

#include "objects.h"
#include "util.h"

void out_of_memory(void) __attribute__((noreturn, cold));

static inline void *checked(void *object)
{
	if (!object)
		out_of_memory();
	return object;
}

#include ALLOCATOR_H

#define NEW(m, shape) ((struct shape *)alloc_object(m, SHAPE_##shape, sizeof(struct shape)))

/**
 * struct heap_config - what the run needs of its heap
 * @limit: bytes that a collector may use
 * @thread_total: an upper bound on the bytes that one thread will ever allocate
 * @huge_pages: ask for transparent huge pages
 */
struct heap_config {
	uint64_t limit;
	uint64_t thread_total;
	bool huge_pages;
};

/* Totals since the heap was opened, and two peaks that heap_reset_peaks() may start afresh. */
struct heap_stats {
	uint64_t peak_bytes;
	uint64_t pause_max_ns;
	uint64_t cycles;
	uint64_t pauses;
	uint64_t pause_total_ns;
	uint64_t stalls;
	uint64_t faults;
	uint64_t bytes_moved;
};

void heap_open(const struct heap_config *config);
void heap_close(void);
void heap_reset_peaks(void);

/* @stats arrives with the kernel's view of peak memory and faults; replace what is known better. */
void heap_read_stats(struct heap_stats *stats);

struct mutator mutator_attach(void);
void mutator_detach(struct mutator m);

/* Runs @wait, which may sleep and touches no object, without holding up a collection. */
void mutator_wait(struct mutator m, void (*wait)(void *), void *arg);

#endif
