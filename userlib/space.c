// SPDX-License-Identifier: MIT
/* Makes, commands, copies for fork() and ends a space. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engines.h"
#include "error.h"
#include "sizing.h"
#include "space.h"

#define UNBACKED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* One mapping, touched only where it is used. */
struct tables {
	struct gcheap_control control;
	struct gch_shape shapes[GCHEAP_MAX_TYPES];
	struct gcheap_block_info blocks[];
};

static size_t tables_size(const struct gch_space *space)
{
	size_t blocks = 1UL << (space->config.span_shift - GCHEAP_BLOCK_SHIFT);

	return sizeof(struct tables) + blocks * sizeof(struct gcheap_block_info);
}

static int map_tables(struct gch_space *space)
{
	size_t size = tables_size(space);
	struct tables *tables = mmap(NULL, size, PROT_READ | PROT_WRITE, UNBACKED, -1, 0);

	if (tables == MAP_FAILED)
		return gch_fail(errno, "cannot map the heap's block table: %m");
	/* A huge page would cost a small heap more than all the rest of opening it. */
	madvise(tables, size, MADV_NOHUGEPAGE);
	space->control = &tables->control;
	space->shapes = tables->shapes;
	space->blocks = tables->blocks;
	space->config.control = (uintptr_t)space->control;
	space->config.blocks = (uintptr_t)space->blocks;
	return 0;
}

static int reserve_views(struct gch_space *space)
{
	size_t size = gch_space_size(space), before;
	char *area = mmap(NULL, size + GCHEAP_REGION_SIZE, PROT_NONE, UNBACKED, -1, 0);

	if (area == MAP_FAILED)
		return gch_fail(errno, "cannot reserve %zu MiB of address space for max=%llum: %m",
				size >> 20, space->config.max >> 20);
	before = -(uintptr_t)area % GCHEAP_REGION_SIZE;
	if (before)
		munmap(area, before);
	munmap(area + before + size, GCHEAP_REGION_SIZE - before);
	space->config.base = (uintptr_t)area + before;
	return 0;
}

static int map_and_run(struct gch_space *space)
{
	if (space->engine->map(space->device, &space->config))
		return -1;
	return gch_space_command(space, GCHEAP_RUN, NULL);
}

static int fail_to_create(const struct gch_space *space, const struct gcheap_limits *limits)
{
	const struct gcheap_config *config = &space->config;

	if (errno == EPROTO)
		return gch_fail(errno, "the engine speaks ABI version %u, and the library %u",
				limits->version, GCHEAP_ABI_VERSION);
	if (!limits->heaps || config->workers > limits->workers || config->max > limits->memory)
		return gch_fail(
			errno,
			"max=%llum,workers=%u is over this user's limits, which leave %u heaps, %u workers and %llu MiB: %m",
			config->max >> 20, config->workers, limits->heaps, limits->workers,
			limits->memory >> 20);
	return gch_fail(errno, "cannot make a heap with max=%llum,workers=%u: %m",
			config->max >> 20, config->workers);
}

static int build(struct gch_space *space)
{
	struct gcheap_limits limits = {};

	if (gch_space_command(space, GCHEAP_LIMITS, &limits))
		return gch_fail(errno, "the engine does not give its limits: %m");
	if (gch_choose_sizes(&space->config, &limits, space->views + space->engine->hidden_spans) ||
	    reserve_views(space) || map_tables(space))
		return -1;
	if (gch_space_command(space, GCHEAP_CREATE, &space->config) || map_and_run(space))
		return fail_to_create(space, &limits);
	return gch_space_list(space);
}

int gch_space_open(struct gch_space *space, const struct gch_options *options)
{
	*space = (struct gch_space){ .config = options->config };
	space->device = gch_engine_open(options->engine, &space->engine);
	if (!space->device)
		return -1;
	space->views = space->engine->views;
	if (build(space)) {
		gch_space_close(space);
		return -1;
	}
	return 0;
}

/* The tables go last: workers write to them until the engine and the views are both gone. */
void gch_space_close(struct gch_space *space)
{
	int saved = errno;

	if (space->listing)
		gch_space_unlist(space);
	if (space->device)
		space->engine->close(space->device);
	if (space->config.base)
		munmap((void *)space->config.base, gch_space_size(space));
	if (space->control)
		munmap(space->control, tables_size(space));
	errno = saved;
}

static void name_late_thread(struct gch_space *space)
{
	struct gcheap_word late = {};
	char path[64], name[32] = "?";

	if (space->engine->command(space->device, GCHEAP_NOTICE, &late) || !late.value)
		return;
	snprintf(path, sizeof(path), "/proc/self/task/%llu/comm", late.value);
	gch_read_text(path, name, sizeof(name));
	gch_warn(
		"waiting for thread %llu (%.*s) to reach a safepoint: it should call gch_poll() in long loops, and gch_block() before it sleeps",
		late.value, (int)strcspn(name, "\n"), name);
}

int gch_space_command(struct gch_space *space, unsigned int command, void *argument)
{
	int saved = errno;

	if (!space->device)
		gch_die(GCH_LOST_TEXT ": %s", strerror(space->lost));
	while (space->engine->command(space->device, command, argument) < 0) {
		if (errno == EUCLEAN)
			gch_die("%.*s", (int)sizeof(space->control->message),
				space->control->message);
		if (errno == EINPROGRESS)
			name_late_thread(space);
		else if (errno != EINTR)
			return -1;
	}
	errno = saved;
	return 0;
}

int gch_space_word(struct gch_space *space, unsigned int command, uint64_t *value, uint32_t flags)
{
	struct gcheap_word word = { .value = *value, .flags = flags };

	if (gch_space_command(space, command, &word))
		return -1;
	*value = word.value;
	return 0;
}

bool gch_space_freeze(struct gch_space *space)
{
	uint64_t tid = (uint64_t)gettid();

	if (!space->device || gch_space_word(space, GCHEAP_FREEZE, &tid, 0))
		return false;
	if (gch_space_has_views(space)) {
		space->clone = space->engine->clone(space->device);
		space->lost = space->clone ? 0 : errno;
	}
	return true;
}

void gch_space_seal(struct gch_space *space)
{
	if (!gch_space_has_views(space))
		space->engine->seal(space->device);
}

void gch_space_thaw(struct gch_space *space)
{
	struct gch_device *clone = space->clone;

	space->clone = NULL;
	space->lost = 0;
	if (!gch_space_has_views(space))
		space->engine->unseal(space->device);
	gch_space_command(space, GCHEAP_THAW, NULL);
	if (clone)
		space->engine->close(clone);
}

static int reserve_again(struct gch_space *space, int how)
{
	void *base = (void *)space->config.base;

	return mmap(base, gch_space_size(space), PROT_NONE, UNBACKED | how, -1, 0) == base ? 0 : -1;
}

static void lose(struct gch_space *space, int error)
{
	if (space->device)
		space->engine->close(space->device);
	space->device = NULL;
	space->lost = error;
}

static void inherit_memory(struct gch_space *space, bool frozen)
{
	if (frozen && !space->engine->inherit(space->device))
		return;
	space->lost = frozen ? errno : EBUSY;
	space->engine->forget(space->device);
	space->device = NULL;
}

static void change_to_copy(struct gch_space *space, bool frozen)
{
	space->engine->forget(space->device);
	/* If this thread did not freeze the heap, any copy is for another thread's child. */
	if (space->clone && !frozen)
		space->engine->forget(space->clone);
	space->device = frozen ? space->clone : NULL;
	space->clone = NULL;

	if (reserve_again(space, MAP_FIXED_NOREPLACE)) {
		lose(space, errno);
		gch_space_unlist(space);
		space->config.base = 0;
	} else if (!space->device) {
		lose(space, frozen ? space->lost : EBUSY);
	} else if (map_and_run(space)) {
		lose(space, errno);
		reserve_again(space, MAP_FIXED);
	}
}

void gch_space_inherit(struct gch_space *space, bool frozen)
{
	if (!space->device)
		return;
	if (gch_space_has_views(space))
		change_to_copy(space, frozen);
	else
		inherit_memory(space, frozen);
}
