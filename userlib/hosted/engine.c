// SPDX-License-Identifier: MIT
/* Opens and closes the hosted engine, and takes it through fork(), which copies it like any memory. */
#include <stdlib.h>

#include <linux/err.h>
#include <linux/kernel.h>

#include "hosted.h"

const struct gc_engine plat_engine = { .id = GCHEAP_HOSTED };

/* Nothing but memory limits them. */
static u32 heaps_left(void)
{
	return U32_MAX / GCHEAP_MAX_WORKERS;
}

static int create(struct gc_platform *platform, const struct gcheap_config *config)
{
	struct hosted *hosted = hosted_of(platform);
	struct gc_heap *heap = gc_heap_create(platform, config);
	int error;

	if (IS_ERR(heap))
		return PTR_ERR(heap);
	hosted->memory = (char *)config->base;
	hosted->span = BIT_ULL(config->span_shift);
	platform->gate.objects = (struct inproc_objects){ config->base, hosted->span };
	error = config->flags & GCHEAP_STRESS ? hosted_start_hiding(hosted) : 0;
	if (error)
		gc_heap_destroy(heap);
	else
		platform->heap = heap;
	return error;
}

static int run(struct gc_platform *platform)
{
	return gc_heap_run(platform->heap);
}

static const struct inproc_ops ops = {
	.heaps_left = heaps_left,
	.create = create,
	.run = run,
	.prepare_work = hosted_prepare_tracking,
};

static struct gch_device *hosted_open(void)
{
	struct hosted *hosted = calloc(1, sizeof(*hosted));

	if (!hosted)
		return NULL;
	inproc_init(&hosted->platform, &ops);
	hosted_init_tracking(&hosted->tracker);
	return &hosted->platform.device;
}

/* The caller's reservation is the heap. */
static int hosted_map(struct gch_device *device, const struct gcheap_config *config)
{
	struct gc_platform *platform = inproc_platform(device);

	guard(mutex)(&platform->setup_lock);
	if (!inproc_may_map(platform, config))
		return inproc_status(-EINVAL);
	platform->base = config->base;
	return 0;
}

static void hosted_close(struct gch_device *device)
{
	struct hosted *hosted = hosted_of(inproc_platform(device));

	inproc_stop_workers(&hosted->platform);
	hosted_end_hiding(hosted);
	inproc_destroy(&hosted->platform);
	hosted_end_tracking(&hosted->tracker);
	free(hosted);
}

static void hosted_forget(struct gch_device *device)
{
	struct hosted *hosted = hosted_of(inproc_platform(device));

	inproc_forget(&hosted->platform);
	hosted_end_tracking(&hosted->tracker);
	free(hosted);
}

static void hosted_seal(struct gch_device *device)
{
	struct gc_platform *platform = inproc_platform(device);

	inproc_shut_gate(&platform->gate);
	inproc_await_workers(platform);
}

static void hosted_unseal(struct gch_device *device)
{
	inproc_open_gate(&inproc_platform(device)->gate);
}

/* The threads that slept in wait queues are gone, which costs each queue one needless wake-up. */
static int hosted_inherit(struct gch_device *device)
{
	struct gc_platform *platform = inproc_platform(device);
	const struct gcheap_control *control = (void *)gc_heap_config(platform->heap)->control;
	int error;

	inproc_forget_workers(platform);
	gch_descriptor_close(&platform->notifier.eventfd);
	hosted_end_tracking(&hosted_of(platform)->tracker);
	inproc_open_gate(&platform->gate);
	error = gc_heap_inherit(platform->heap);
	/* A program may watch a running cycle without giving a command. */
	if (!error && control->active)
		inproc_provide_for_work(platform);
	return inproc_status(error);
}

const struct gch_engine gch_hosted_engine = {
	.views = 1,
	.open = hosted_open,
	.command = inproc_command,
	.pollable = inproc_pollable,
	.map = hosted_map,
	.stop = inproc_stop,
	.close = hosted_close,
	.forget = hosted_forget,
	.seal = hosted_seal,
	.unseal = hosted_unseal,
	.inherit = hosted_inherit,
};
