// SPDX-License-Identifier: MIT
/* The heap's size and workers, the GC_* environment variables, and hints that are only remembered. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "quantity.h"
#include "libgc.h"

/* Each collection scans all static data, and leaves a block part used for each size class. */
#define DEFAULT_MIN (8UL << 20)

GC_word GC_free_space_divisor = 3;
int GC_parallel;

static size_t min_size, max_size;
static unsigned int markers;

size_t lgc_min_heap_size(void)
{
	return min_size;
}

static size_t heap_limit(void)
{
	size_t limit = lgc_heap.space.config.max;

	if (!max_size || max_size > limit)
		return limit;
	return MAX(roundup(max_size, GCHEAP_REGION_SIZE), GCHEAP_MIN_HEAP);
}

/* libgc allocates twice the scanned bytes, over its divisor, between two collections. */
void lgc_apply_sizes(void)
{
	struct gcheap_sizing sizing = {
		.max = heap_limit(),
		.headroom = MAX(200 / MAX(GC_free_space_divisor, 1), 1),
	};

	if (!lgc_heap.extent)
		return;
	min_size = roundup(MIN(min_size, sizing.max), GCHEAP_REGION_SIZE);
	sizing.min = min_size;
	lgc_quick_command(GCHEAP_RESIZE, &sizing);
}

int GC_expand_hp(size_t bytes)
{
	size_t size;
	bool fits;

	GC_init();
	GC_alloc_lock();
	size = GC_get_heap_size();
	fits = size <= heap_limit() && bytes <= heap_limit() - size;
	if (fits) {
		min_size = size + bytes;
		lgc_apply_sizes();
		lgc_notice_heap_size();
	}
	GC_alloc_unlock();
	return fits;
}

/* Programs may call these two with the lock held. */
void GC_set_max_heap_size(GC_word bytes)
{
	max_size = bytes;
	lgc_apply_sizes();
}

void GC_set_free_space_divisor(GC_word divisor)
{
	GC_free_space_divisor = divisor;
	lgc_apply_sizes();
}

GC_word GC_get_free_space_divisor(void)
{
	return GC_free_space_divisor;
}

void GC_set_markers_count(unsigned int count)
{
	markers = count;
}

void GC_start_mark_threads(void)
{
	GC_init();
	GC_parallel = lgc_heap.space.config.workers;
}

int GC_get_parallel(void)
{
	return GC_parallel;
}

/* A bad value is reported and ignored, since libgc would let the program run. */
static bool read_number(const char *name, const struct gch_unit *units, uint64_t *value)
{
	const char *text = secure_getenv(name);

	if (!text)
		return false;
	if (gch_parse_quantity(text, units, value) && *value)
		return true;
	lgc_log("libgc on gcheap: ignoring %s=%s: it takes %s\n", name, text,
		units == gch_size_units ? "a size, such as 64M" : "a number from 1");
	return false;
}

static void open_log_file(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	if (fd < 0)
		lgc_log("libgc on gcheap: ignoring GC_LOG_FILE=%s: %m\n", path);
	else
		GC_set_log_fd(fd);
}

static void read_environment(void)
{
	uint64_t value;

	if (secure_getenv("GC_LOG_FILE"))
		open_log_file(secure_getenv("GC_LOG_FILE"));
	if (secure_getenv("GC_PRINT_STATS") || secure_getenv("GC_PRINT_VERBOSE_STATS"))
		lgc_print_stats = true;
	if (secure_getenv("GC_DONT_GC"))
		GC_dont_gc = 1;
	if (secure_getenv("GC_ALL_INTERIOR_POINTERS"))
		GC_all_interior_pointers = 1;
	if (read_number("GC_INITIAL_HEAP_SIZE", gch_size_units, &value))
		min_size = value;
	if (read_number("GC_MAXIMUM_HEAP_SIZE", gch_size_units, &value))
		max_size = value;
	if (read_number("GC_FREE_SPACE_DIVISOR", gch_count_units, &value))
		GC_free_space_divisor = value;
	if (read_number("GC_MARKERS", gch_count_units, &value) ||
	    read_number("GC_NPROCS", gch_count_units, &value))
		markers = MIN(value, GCHEAP_MAX_WORKERS);
}

/* libgc counts the collecting thread among its markers. */
void lgc_configure(struct gcheap_config *config)
{
	min_size = config->min ?: DEFAULT_MIN;
	read_environment();
	if (markers && !config->workers)
		config->workers = MIN(MAX(markers - 1, 1), GCHEAP_MAX_WORKERS);
}

/*
 * These tune how libgc paces itself and slices its work. A program cannot see that they are not
 * followed, except in its timing.
 */
int GC_dont_expand, GC_dont_precollect, GC_use_entire_heap, GC_full_freq = 19;
GC_word GC_max_retries;
unsigned long GC_time_limit = GC_TIME_UNLIMITED;

static int incremental, force_unmap, manual_vdb, rate = 10, max_prior_attempts = 1;
static GC_word bytes_per_finalizer = 10000;
static size_t min_bytes_allocated = 1;
static unsigned long time_limit_ns;

LGC_SETTING(int, dont_expand, GC_dont_expand);
LGC_SETTING(int, dont_precollect, GC_dont_precollect);
LGC_SETTING(int, full_freq, GC_full_freq);
LGC_SETTING(GC_word, max_retries, GC_max_retries);
LGC_SETTING(unsigned long, time_limit, GC_time_limit);
LGC_SETTING(int, force_unmap_on_gcollect, force_unmap);
LGC_SETTING(int, manual_vdb_allowed, manual_vdb);
LGC_SETTING(int, rate, rate);
LGC_SETTING(int, max_prior_attempts, max_prior_attempts);
LGC_SETTING(GC_word, allocd_bytes_per_finalizer, bytes_per_finalizer);
LGC_SETTING(size_t, min_bytes_allocd, min_bytes_allocated);

void GC_set_time_limit_tv(struct GC_timeval_s limit)
{
	GC_time_limit = limit.tv_ms;
	time_limit_ns = limit.tv_nsec;
}

struct GC_timeval_s GC_get_time_limit_tv(void)
{
	return (struct GC_timeval_s){ GC_time_limit, time_limit_ns };
}

void GC_enable_incremental(void)
{
	GC_init();
	incremental = 1;
}

int GC_is_incremental_mode(void)
{
	return incremental;
}

/* A system call can write to any object. */
int GC_incremental_protection_needs(void)
{
	return GC_PROTECTS_NONE;
}
