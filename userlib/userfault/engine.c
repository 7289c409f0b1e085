// SPDX-License-Identifier: MIT
/* Opens and closes the userfault engine, and copies it for fork(). */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/err.h>

#include "userfault.h"

static void close_descriptor(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void close_memory(struct userfault *engine)
{
	if (engine->memory)
		userfault_unmap_memory(engine);
	engine->memory = NULL;
	close_descriptor(&engine->memfd);
}

/* Gives @platform a new heap, or with a @parent a copy of that. */
static int make_heap(struct gc_platform *platform, const struct gcheap_config *config,
		     struct gc_heap *parent)
{
	/* The collector judges the configuration, and will refuse a span that is too large. */
	int error = config->span_shift > GCHEAP_MAX_SPAN_SHIFT ?
			    0 :
			    userfault_open_memory(userfault_of(platform), config->span_shift);
	struct gc_heap *heap = ERR_PTR(error);

	if (!error)
		heap = parent ? gc_heap_clone(platform, parent) : gc_heap_create(platform, config);
	if (IS_ERR(heap)) {
		close_memory(userfault_of(platform));
		return PTR_ERR(heap);
	}
	platform->heap = heap;
	return 0;
}

static int create(struct gc_platform *platform, const struct gcheap_config *config)
{
	return make_heap(platform, config, NULL);
}

static int run(struct gc_platform *platform)
{
	int error = userfault_watch(platform) ?: gc_heap_run(platform->heap);

	if (error)
		userfault_unwatch(platform);
	return error;
}

static const struct inproc_ops ops = {
	.heaps_left = userfault_heaps_left,
	.create = create,
	.run = run,
};

static struct userfault *new_engine(void)
{
	struct userfault *engine = calloc(1, sizeof(*engine));

	if (!engine)
		return NULL;
	inproc_init(&engine->platform, &ops);
	engine->memfd = -1;
	engine->uffd = -1;
	return engine;
}

static void free_engine(struct userfault *engine)
{
	close_memory(engine);
	close_descriptor(&engine->uffd);
	free(engine);
}

static void userfault_close(struct gch_device *device)
{
	struct gc_platform *platform = inproc_platform(device);

	inproc_stop_workers(platform);
	userfault_unwatch(platform);
	inproc_destroy(platform);
	free_engine(userfault_of(platform));
}

static void userfault_forget(struct gch_device *device)
{
	struct gc_platform *platform = inproc_platform(device);

	userfault_unwatch(platform);
	/* The mapping of a running heap was not inherited, and its place may have been taken. */
	if (platform->base)
		userfault_of(platform)->span = 0;
	inproc_forget(platform);
	free_engine(userfault_of(platform));
}

static struct gch_device *finish_opening(struct userfault *engine, int error)
{
	if (!error)
		return &engine->platform.device;
	userfault_close(&engine->platform.device);
	errno = -error;
	return NULL;
}

static struct gch_device *userfault_open(void)
{
	struct userfault *engine = new_engine();

	return engine ? finish_opening(engine, userfault_open_traps(engine)) : NULL;
}

static struct gch_device *userfault_clone(struct gch_device *device)
{
	struct gc_heap *parent = inproc_platform(device)->heap;
	struct userfault *engine;

	inproc_await_workers(inproc_platform(device));
	engine = new_engine();
	if (!engine)
		return NULL;
	return finish_opening(engine, make_heap(&engine->platform, gc_heap_config(parent), parent));
}

static int userfault_map(struct gch_device *device, const struct gcheap_config *config)
{
	struct gc_platform *platform = inproc_platform(device);
	struct userfault *engine = userfault_of(platform);
	int error = 0;

	guard(mutex)(&platform->setup_lock);
	if (!inproc_may_map(platform, config))
		return inproc_status(-EINVAL);
	if (engine->uffd < 0)
		error = userfault_open_traps(engine);
	return inproc_status(error ?: userfault_map_views(engine, config->base));
}

/* A fault that finds SIGBUS blocked kills the process. */
static void userfault_prepare_thread(void)
{
	sigset_t faults;

	sigemptyset(&faults);
	sigaddset(&faults, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

__attribute__((__visibility__("default"))) const struct gch_engine gcheap_userfault_engine = {
	.views = GCHEAP_NR_VIEWS,
	.hidden_spans = 1,
	.open = userfault_open,
	.command = inproc_command,
	.pollable = inproc_pollable,
	.map = userfault_map,
	.stop = inproc_stop,
	.close = userfault_close,
	.forget = userfault_forget,
	.prepare_thread = userfault_prepare_thread,
	.clone = userfault_clone,
};
