// SPDX-License-Identifier: MIT
/* Chooses a heap's default size, its span and its number of workers. */
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "error.h"
#include "sizing.h"
#include "util.h"

#define MAX_DEFAULT_WORKERS 8
/* Address space for the tables and for aligning the views, besides a 4096th of the span. */
#define OVERHEAD (2 * GCHEAP_REGION_SIZE)

/* The number that a file starts with. No file, or the word "max", means no limit. */
static uint64_t read_limit(const char *path)
{
	char text[32], *end;
	uint64_t limit;

	if (gch_read_text(path, text, sizeof(text)))
		return UINT64_MAX;
	limit = strtoull(text, &end, 10);
	return end == text ? UINT64_MAX : limit;
}

/* The least limit of @group and its ancestors. Cuts @group short as it climbs. */
static uint64_t hierarchy_limit(const char *mount, char *group, const char *file)
{
	uint64_t least = UINT64_MAX;

	for (;;) {
		char path[PATH_MAX], *slash = strrchr(group, '/');
		uint64_t limit;

		snprintf(path, sizeof(path), "%s%s/%s", mount, group, file);
		limit = read_limit(path);
		least = MIN(least, limit);
		if (!slash || !strcmp(group, "/"))
			return least;
		*slash = '\0';
	}
}

/* A line of /proc/self/cgroup is "number:controllers:group"; version 2 names no controllers. */
static uint64_t limit_of_line(char *line)
{
	char *controllers;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line)
		return UINT64_MAX;
	if (!*controllers)
		return hierarchy_limit("/sys/fs/cgroup", line, "memory.max");
	if (strstr(controllers, "memory"))
		return hierarchy_limit("/sys/fs/cgroup/memory", line, "memory.limit_in_bytes");
	return UINT64_MAX;
}

uint64_t gch_memory_allowed(void)
{
	uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	char text[PATH_MAX], *rest = text;

	if (gch_read_text("/proc/self/cgroup", text, sizeof(text)))
		rest = NULL;
	while (rest) {
		uint64_t limit = limit_of_line(strsep(&rest, "\n"));

		least = MIN(least, limit);
	}
	return least;
}

static uint64_t default_max(const struct gcheap_limits *limits)
{
	uint64_t allowed = gch_memory_allowed(), least = MIN(allowed, limits->memory);

	return MIN(MAX(least / 4 * 3, GCHEAP_MIN_HEAP), GCHEAP_MAX_HEAP);
}

static uint32_t default_workers(const struct gcheap_limits *limits)
{
	uint32_t workers = MAX_DEFAULT_WORKERS;
	cpu_set_t cpus;

	/* This fails only on a machine with more CPUs than a cpu_set_t holds. */
	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		workers = MIN(workers, (uint32_t)CPU_COUNT(&cpus) / 2);
	return MAX(MIN(workers, limits->workers), 1);
}

/* The bytes that RLIMIT_AS still lets this process map. */
static uint64_t address_space_left(void)
{
	struct rlimit limit;
	uint64_t pages, taken;

	if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	pages = read_limit("/proc/self/statm");
	taken = pages == UINT64_MAX ? 0 : pages * (uint64_t)getpagesize();
	return limit.rlim_cur - MIN(taken, limit.rlim_cur);
}

static uint64_t address_space_needed(unsigned int span_shift, unsigned int spans)
{
	uint64_t span = 1ULL << span_shift;

	return spans * span + span / 4096 + OVERHEAD;
}

static unsigned int shift_to_hold(uint64_t bytes)
{
	return 64 - (unsigned int)__builtin_clzll(bytes - 1);
}

/* Whatever is optional leaves a quarter of the address space to the program. */
static int choose_span(struct gcheap_config *config, unsigned int spans, bool may_shrink)
{
	uint64_t left = address_space_left(), share = left / 4 * 3;
	unsigned int least = shift_to_hold(may_shrink ? GCHEAP_MIN_HEAP : config->max);
	unsigned int shift = shift_to_hold(2 * config->max);
	uint64_t needed;

	while (shift > least && address_space_needed(shift, spans) > share)
		shift--;
	config->span_shift = shift;
	config->max = MIN(config->max, 1ULL << shift);
	needed = address_space_needed(shift, spans);
	if (needed > left)
		return gch_fail(
			ENOMEM,
			"max=%llum needs %lu MiB of address space, but ulimit -v (RLIMIT_AS) leaves %lu MiB",
			config->max >> 20, needed >> 20, left >> 20);
	return 0;
}

int gch_choose_sizes(struct gcheap_config *config, const struct gcheap_limits *limits,
		     unsigned int spans)
{
	bool by_default = !config->max;
	uint64_t asked;

	if (by_default)
		config->max = default_max(limits);
	if (!config->workers)
		config->workers = default_workers(limits);
	asked = config->max;
	config->max &= ~(GCHEAP_REGION_SIZE - 1);
	if (choose_span(config, spans, by_default))
		return -1;
	if (config->min > (by_default ? config->max : asked))
		return gch_fail(EINVAL, "option min (%llu MiB) is above max (%llu MiB)",
				config->min >> 20, config->max >> 20);
	config->min = MIN(roundup(config->min, GCHEAP_REGION_SIZE), config->max);
	return 0;
}
