// SPDX-License-Identifier: MIT
/* Opens and closes heaps, and passes on the calls that concern a heap as a whole. */
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "resident.h"

/* External bytes that may go unreported, so that small amounts need no system call. */
#define ACCOUNT_BATCH (64 << 10)

pthread_mutex_t gch_lock = PTHREAD_MUTEX_INITIALIZER;
struct gch_heaps gch_heaps;

static int init_error;

static void drain_logs(void)
{
	struct gch_heap *heap;

	pthread_mutex_lock(&gch_lock);
	LIST_FOREACH(heap, &gch_heaps, link)
		gch_log_drain(&heap->log);
	pthread_mutex_unlock(&gch_lock);
}

static void init_library(void)
{
	int error = gch_hosts_init();

	if (!error)
		error = gch_fork_init();
	if (!error && atexit(drain_logs))
		error = ENOMEM;
	init_error = error;
}

static int start_heap(struct gch_heap *heap, const struct gch_options *options)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init_library);
	if (init_error)
		return gch_fail(init_error, "cannot set up the library: %s", strerror(init_error));
	*heap = (struct gch_heap){ .stress = options->stress };
	if (gch_space_open(&heap->space, options))
		return -1;
	if (gch_log_open(&heap->log, &heap->space, options)) {
		gch_space_close(&heap->space);
		return -1;
	}
	/* Ordinary memory does not fault, so the program's signals are left alone. */
	if (gch_space_has_views(&heap->space) || options->stress)
		gch_explain_faults();
	gch_define_builtins(&heap->space);
	return 0;
}

gch_heap *gch_open(const char *text)
{
	struct gch_options options;
	struct gch_heap *heap;

	if (gch_options_parse(&options, text))
		return NULL;
	heap = aligned_alloc(_Alignof(struct gch_heap), sizeof(*heap));
	if (!heap) {
		gch_fail(ENOMEM, "no memory for another heap");
		return NULL;
	}
	if (start_heap(heap, &options)) {
		free(heap);
		return NULL;
	}
	pthread_mutex_lock(&gch_lock);
	LIST_INSERT_HEAD(&gch_heaps, heap, link);
	pthread_mutex_unlock(&gch_lock);
	return heap;
}

void gch_close(gch_heap *heap)
{
	if (!heap)
		return;
	pthread_mutex_lock(&gch_lock);
	while (!LIST_EMPTY(&heap->mutators))
		gch_mutator_detach(LIST_FIRST(&heap->mutators));
	gch_wait_for_forks(heap);
	LIST_REMOVE(heap, link);
	pthread_mutex_unlock(&gch_lock);
	gch_log_close(&heap->log);
	gch_space_close(&heap->space);
	gch_expire_spares();
	free(heap);
}

int gch_command(gch_heap *heap, unsigned int command, void *argument)
{
	if (gch_space_command(&heap->space, command, argument))
		return gch_fail(errno, "command %#x failed: %m", _IOC_NR(command));
	return 0;
}

int gch_stats(gch_heap *heap, struct gch_stats *stats)
{
	_Static_assert(sizeof(struct gch_stats) == sizeof(struct gcheap_stats) &&
			       offsetof(struct gch_stats, reserved) ==
				       offsetof(struct gcheap_stats, reserved),
		       "the public counters mirror the ABI's");

	return gch_command(heap, GCHEAP_STATS, stats);
}

int gch_stats_reset_peaks(gch_heap *heap)
{
	return gch_command(heap, GCHEAP_RESET_PEAKS, NULL);
}

int gch_fd(gch_heap *heap)
{
	int fd;

	if (!heap->space.device)
		return gch_fail(EBADF, GCH_LOST_TEXT);
	fd = heap->space.engine->pollable(heap->space.device);
	return fd < 0 ? gch_fail(errno, "cannot make the heap's descriptor: %m") : fd;
}

int gch_acknowledge(gch_heap *heap)
{
	return gch_command(heap, GCHEAP_ACKNOWLEDGE, NULL);
}

void gch_account(gch_heap *heap, ptrdiff_t external_bytes)
{
	ptrdiff_t sum = __atomic_add_fetch(&heap->unaccounted, external_bytes, __ATOMIC_RELAXED);
	struct gcheap_word word = {};

	if (sum > -ACCOUNT_BATCH && sum < ACCOUNT_BATCH)
		return;
	word.value = (uint64_t)__atomic_exchange_n(&heap->unaccounted, 0, __ATOMIC_RELAXED);
	gch_command(heap, GCHEAP_ACCOUNT, &word);
}
