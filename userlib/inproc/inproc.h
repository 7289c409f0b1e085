/* SPDX-License-Identifier: MIT */
/*
 * What the engines that run inside the program share: all of kmod/gc/platform.h but the heap's memory.
 * Functions return 0 or a negative errno, except those that fill a struct gch_engine.
 */
#ifndef INPROC_H
#define INPROC_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/mutex.h>

#include "descriptor.h"
#include "engine.h"
#include "gate.h"
#include "platform.h"

#define INPROC_PAGE_SIZE 4096UL

/**
 * struct inproc_pool - the memory behind plat_alloc()
 * @lock: guards the rest
 * @chunks: all that was taken from the system
 * @spare: lists of freed pieces, by size class
 * @next: the part of the newest chunk that has not been carved up
 * @left: its size
 * @in_use: bytes given out
 */
struct inproc_pool {
	struct mutex lock;
	struct list_head chunks;
	void *spare[GCHEAP_NR_SIZE_CLASSES];
	char *next;
	size_t left;
	size_t in_use;
};

/**
 * struct inproc_workers - the collector's threads
 * @lock: orders starting them
 * @count: threads created
 * @started: those that have begun to work
 * @cpus: where the thread that opened the heap could run; empty if that is not known
 * @threads: the threads
 */
struct inproc_workers {
	struct mutex lock;
	u32 count;
	atomic_t started;
	cpu_set_t cpus;
	pthread_t threads[GCHEAP_MAX_WORKERS];
};

/**
 * struct inproc_notifier - what a program polls
 * @lock: guards the rest
 * @eventfd: made when it is first asked for
 * @readable: what it shows
 */
struct inproc_notifier {
	struct mutex lock;
	struct gch_descriptor eventfd;
	bool readable;
};

/**
 * struct inproc_ops - an engine's part in the commands
 * @heaps_left: how many more heaps it can run
 * @create: GCHEAP_CREATE, which sets gc_platform.heap
 * @run: GCHEAP_RUN, which calls gc_heap_run()
 * @prepare_work: on a thread of the program's, after a command that leaves work to do; may be NULL
 */
struct inproc_ops {
	u32 (*heaps_left)(void);
	int (*create)(struct gc_platform *platform, const struct gcheap_config *config);
	int (*run)(struct gc_platform *platform);
	void (*prepare_work)(struct gc_platform *platform);
};

/**
 * struct gc_platform - an open engine, which each engine embeds in a struct of its own
 * @device: the library's handle
 * @ops: the engine's
 * @setup_lock: orders creating, mapping and running
 * @heap: set by GCHEAP_CREATE
 * @base: the heap's address, once it is mapped
 * @running: the heap takes commands; cleared before it is destroyed
 * @notifier: its descriptor
 * @workers: its threads
 * @pool: the collector's tables
 * @gate: which commands and workers pass
 */
struct gc_platform {
	struct gch_device device;
	const struct inproc_ops *ops;
	struct mutex setup_lock;
	struct gc_heap *heap;
	u64 base;
	bool running;
	struct inproc_notifier notifier;
	struct inproc_workers workers;
	struct inproc_pool pool;
	struct inproc_gate gate;
};

static inline struct gc_platform *inproc_platform(struct gch_device *device)
{
	return container_of(device, struct gc_platform, device);
}

static inline bool inproc_is_running(struct gc_platform *platform)
{
	/* Pairs with the store in run(). */
	return smp_load_acquire(&platform->running);
}

/** inproc_status() - a result as the library takes it: 0, or -1 with errno */
static inline int inproc_status(int error)
{
	if (!error)
		return 0;
	errno = -error;
	return -1;
}

/* device.c */

/** inproc_init() - set up @platform, which is zeroed */
void inproc_init(struct gc_platform *platform, const struct inproc_ops *ops);
/** inproc_destroy() - free the heap, whose workers have stopped, and all that @platform holds */
void inproc_destroy(struct gc_platform *platform);
/** inproc_forget() - the same in the child of a fork(), where the collector cannot be entered */
void inproc_forget(struct gc_platform *platform);
/** inproc_may_map() - under the set-up lock: whether it is time to map the heap, as @config says */
bool inproc_may_map(struct gc_platform *platform, const struct gcheap_config *config);
/** inproc_provide_for_work() - on a thread of the program's: start the workers if they are needed */
void inproc_provide_for_work(struct gc_platform *platform);
int inproc_command(struct gch_device *device, unsigned int command, void *argument);
void inproc_stop(struct gch_device *device, const struct gcheap_config *config);

/* notify.c */

int inproc_pollable(struct gch_device *device);

/* pool.c */

void inproc_pool_init(struct inproc_pool *pool);
/** inproc_pool_destroy() - give everything back; with @emptied, all should have been freed */
void inproc_pool_destroy(struct inproc_pool *pool, bool emptied);

/* workers.c */

void inproc_init_workers(struct inproc_workers *workers);
/** inproc_start_workers() - unless some run already. If none can, waiting threads do the work. */
void inproc_start_workers(struct gc_platform *platform);
/** inproc_stop_workers() - kill the heap, and wait for them to end */
void inproc_stop_workers(struct gc_platform *platform);
/** inproc_await_workers() - before a fork(): a thread that is starting may hold malloc()'s locks */
void inproc_await_workers(struct gc_platform *platform);
/** inproc_forget_workers() - in the child of a fork(), which has none of them */
void inproc_forget_workers(struct gc_platform *platform);
/** inproc_is_worker() - whether the caller is one of them */
bool inproc_is_worker(void);

#endif
