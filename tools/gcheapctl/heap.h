/* SPDX-License-Identifier: MIT */
/*
 * Another process's heap: finding it, and giving it the commands that any holder may give.
 */
#ifndef GCHEAPCTL_HEAP_H
#define GCHEAPCTL_HEAP_H

#include <gcheap_abi.h>

#include "text.h"

/* find.c */

/* A heap as its owner's fdinfo describes it. */
struct sighting {
	int pid;
	int fd;
	uint64_t id;
	char collector[32];
	uint64_t used, committed, max, cycles, threads, tracking;
};

struct sightings {
	struct sighting *items;
	size_t count;
};

/** read_sighting() - whether descriptor @fd of process @pid is a heap that @owner owns */
bool read_sighting(int pid, int fd, int owner, struct sighting *sighting);
/** find_heaps() - append the heaps that @pid owns; false, with errno set, if it cannot be read */
bool find_heaps(int pid, struct sightings *found);
/** find_all_heaps() - those of every process that the caller may inspect, in order of pid */
struct sightings find_all_heaps(void);

/* heap.c */

struct heap {
	int pid;
	int fd; /* our own copy of the descriptor */
};

/** open_heap() - the heap that @name, "PID" or "PID:FD", stands for */
struct heap open_heap(const char *name);

/** heap_failed() - explain errno, after an attempt to do @action to @heap, and exit */
_Noreturn void heap_failed(const struct heap *heap, const char *action);

struct gcheap_stats heap_stats(const struct heap *heap);
/** print_setup() - a line that names the collector, the engine and the tracking */
void print_setup(const struct gcheap_stats *stats);
/** heap_lasts_until() - sleep until @deadline_ns; returns false as soon as the heap is gone */
bool heap_lasts_until(const struct heap *heap, uint64_t deadline_ns);

/** heap_list() - every record, of @size bytes, that @command gives; the caller frees them */
void *heap_list(const struct heap *heap, unsigned int command, size_t size, size_t *count);

#define TIMEOUT_FLAG                                                                   \
	{                                                                              \
		"timeout", 't', "TIME", "wait this long for a collection (default 1m)" \
	}

/** heap_collect() - run a cycle with GCHEAP_START's @flags to its end; @timeout_ns may be 0 */
void heap_collect(const struct heap *heap, unsigned int flags, uint64_t timeout_ns);

#endif
