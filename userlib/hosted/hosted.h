/* SPDX-License-Identifier: MIT */
/*
 * The hosted engine: kmod/gc/platform.h over a memfd, userfaultfd and threads.
 * Its functions return 0 or a negative errno.
 */
#ifndef HOSTED_H
#define HOSTED_H

#include <errno.h>
#include <pthread.h>

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/mutex.h>

#include "engine.h"
#include "platform.h"

#define HOSTED_PAGE_SIZE 4096UL
#define HOSTED_MAX_HEAPS 1024U

/**
 * struct hosted_pool - the memory behind plat_alloc()
 * @lock: guards the rest
 * @chunks: all that was taken from the system
 * @spare: lists of freed pieces, by size class
 * @next: the part of the newest chunk that has not been carved up
 * @left: its size
 * @in_use: bytes given out
 */
struct hosted_pool {
	struct mutex lock;
	struct list_head chunks;
	void *spare[GCHEAP_NR_SIZE_CLASSES];
	char *next;
	size_t left;
	size_t in_use;
};

/**
 * struct gc_platform - an open engine
 * @device: the library's handle; its descriptor is an eventfd
 * @setup_lock: orders creating, mapping and running
 * @heap: set by GCHEAP_CREATE
 * @running: the heap takes commands; cleared before it is destroyed
 * @memfd: the heap's bytes, at their offsets
 * @uffd: traps accesses to the views
 * @memory: the collector's own mapping of @memfd, which never traps
 * @span: the size of @memfd
 * @released_end: no region past this offset has been released; the collector releases one at a time
 * @base: the address of the views, once they are mapped
 * @notify_lock: guards @readable
 * @readable: what the eventfd shows
 * @nr_workers: threads created
 * @nr_started: those that have begun to work
 * @workers: those threads
 * @pool: the collector's tables
 */
struct gc_platform {
	struct gch_device device;
	struct mutex setup_lock;
	struct gc_heap *heap;
	bool running;
	int memfd;
	int uffd;
	char *memory;
	u64 span;
	u64 released_end;
	u64 base;
	struct mutex notify_lock;
	bool readable;
	u32 nr_workers;
	atomic_t nr_started;
	pthread_t workers[GCHEAP_MAX_WORKERS];
	struct hosted_pool pool;
};

extern const struct gch_engine gcheap_hosted_engine;

void hosted_pool_init(struct hosted_pool *pool);
/** hosted_pool_destroy() - give everything back; with @emptied, all should have been freed */
void hosted_pool_destroy(struct hosted_pool *pool, bool emptied);

/** hosted_open_traps() - make the userfaultfd, which serves only the calling process */
int hosted_open_traps(struct gc_platform *platform);
/** hosted_open_memory() - make the memfd and the collector's mapping, which a child inherits */
int hosted_open_memory(struct gc_platform *platform, u32 span_shift);
void hosted_unmap_memory(struct gc_platform *platform);
/** hosted_map_views() - map the views at @base, and keep all of the heap from children */
int hosted_map_views(struct gc_platform *platform, u64 base);

/** hosted_watch() - send faults in @platform's views to its collector */
int hosted_watch(struct gc_platform *platform);
void hosted_unwatch(struct gc_platform *platform);
/** hosted_heaps_left() - how many more heaps can be watched */
u32 hosted_heaps_left(void);

/** hosted_start_workers() - after a failure too, hosted_stop_workers() ends those that started */
int hosted_start_workers(struct gc_platform *platform);
void hosted_stop_workers(struct gc_platform *platform);
/** hosted_await_workers() - before a fork(): a thread that is starting may hold malloc()'s locks */
void hosted_await_workers(struct gc_platform *platform);
/** hosted_forget_workers() - in the child of a fork(), which has none of them */
void hosted_forget_workers(struct gc_platform *platform);

#endif
