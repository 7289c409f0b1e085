// SPDX-License-Identifier: MIT
/* What /dev/gcheap is to the module: a heap's life from open to close, and its commands. */
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <linux/err.h>
#include <linux/minmax.h>
#include <linux/uaccess.h>

#include "hosted.h"

static struct gc_platform *platform_of(struct gch_device *device)
{
	return container_of(device, struct gc_platform, device);
}

static bool is_running(struct gc_platform *platform)
{
	/* Pairs with the store in run(). */
	return smp_load_acquire(&platform->running);
}

static void close_descriptor(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void close_memory(struct gc_platform *platform)
{
	if (platform->memory)
		hosted_unmap_memory(platform);
	platform->memory = NULL;
	close_descriptor(&platform->memfd);
}

static void free_platform(struct gc_platform *platform)
{
	close_memory(platform);
	close_descriptor(&platform->uffd);
	close_descriptor(&platform->device.fd);
	free(platform);
}

static struct gc_platform *new_platform(void)
{
	struct gc_platform *platform = calloc(1, sizeof(*platform));

	if (!platform)
		return NULL;
	platform->memfd = -1;
	platform->uffd = -1;
	mutex_init(&platform->setup_lock);
	mutex_init(&platform->notify_lock);
	hosted_pool_init(&platform->pool);
	platform->device.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (platform->device.fd >= 0)
		return platform;
	free(platform);
	return NULL;
}

static void hosted_stop(struct gch_device *device, const struct gcheap_config *config)
{
	gc_heap_kill(platform_of(device)->heap);
}

static void hosted_close(struct gch_device *device)
{
	struct gc_platform *platform = platform_of(device);

	if (platform->heap) {
		hosted_stop_workers(platform);
		hosted_unwatch(platform);
		platform->running = false;
		gc_heap_destroy(platform->heap);
	}
	hosted_pool_destroy(&platform->pool, true);
	free_platform(platform);
}

/* The collector is not asked to tidy up: its locks may be held by threads that the child lacks. */
static void hosted_forget(struct gch_device *device)
{
	struct gc_platform *platform = platform_of(device);

	hosted_unwatch(platform);
	hosted_forget_workers(platform);
	/* The mapping of a running heap was not inherited, and its place may have been taken. */
	if (platform->base)
		platform->span = 0;
	hosted_pool_destroy(&platform->pool, false);
	free_platform(platform);
}

static struct gch_device *finish_opening(struct gc_platform *platform, int error)
{
	if (!error)
		return &platform->device;
	hosted_close(&platform->device);
	errno = -error;
	return NULL;
}

static struct gch_device *hosted_open(void)
{
	struct gc_platform *platform = new_platform();

	return platform ? finish_opening(platform, hosted_open_traps(platform)) : NULL;
}

/* Gives @platform a new heap, or with a @parent a copy of that. */
static int make_heap(struct gc_platform *platform, const struct gcheap_config *config,
		     struct gc_heap *parent)
{
	/* The collector judges the configuration, and will refuse a span that is too large. */
	int error = config->span_shift > GCHEAP_MAX_SPAN_SHIFT ?
			    0 :
			    hosted_open_memory(platform, config->span_shift);
	struct gc_heap *heap = ERR_PTR(error);

	if (!error)
		heap = parent ? gc_heap_clone(platform, parent) : gc_heap_create(platform, config);
	if (IS_ERR(heap)) {
		close_memory(platform);
		return PTR_ERR(heap);
	}
	platform->heap = heap;
	return 0;
}

static struct gch_device *hosted_clone(struct gch_device *device)
{
	struct gc_heap *parent = platform_of(device)->heap;
	struct gc_platform *platform;

	hosted_await_workers(platform_of(device));
	platform = new_platform();
	if (!platform)
		return NULL;
	return finish_opening(platform, make_heap(platform, gc_heap_config(parent), parent));
}

static int status_of(int error)
{
	if (!error)
		return 0;
	errno = -error;
	return -1;
}

static int hosted_map(struct gch_device *device, const struct gcheap_config *config)
{
	struct gc_platform *platform = platform_of(device);
	int error = 0;

	guard(mutex)(&platform->setup_lock);
	if (!platform->heap || platform->base ||
	    config->base != gc_heap_config(platform->heap)->base)
		return status_of(-EINVAL);
	if (platform->uffd < 0)
		error = hosted_open_traps(platform);
	return status_of(error ?: hosted_map_views(platform, config->base));
}

static int read_limits(void *argument)
{
	struct gcheap_limits limits = {
		.version = GCHEAP_ABI_VERSION,
		.heaps = hosted_heaps_left(),
		.workers = hosted_heaps_left() * GCHEAP_MAX_WORKERS,
	};
	struct sysinfo machine;

	if (sysinfo(&machine))
		return -errno;
	limits.memory = (u64)machine.totalram * machine.mem_unit;
	return copy_to_user(argument, &limits, sizeof(limits)) ? -EFAULT : 0;
}

static int create(struct gc_platform *platform, const void *argument)
{
	struct gcheap_config config;

	if (copy_from_user(&config, argument, sizeof(config)))
		return -EFAULT;
	guard(mutex)(&platform->setup_lock);
	return platform->heap ? -EBUSY : make_heap(platform, &config, NULL);
}

static int run(struct gc_platform *platform)
{
	int error;

	guard(mutex)(&platform->setup_lock);
	if (!platform->base)
		return -EINVAL;
	if (platform->running)
		return -EBUSY;
	error = hosted_watch(platform) ?: gc_heap_run(platform->heap);
	if (error) {
		hosted_unwatch(platform);
		return error;
	}
	/* Pairs with the load in is_running(). */
	smp_store_release(&platform->running, true);
	plat_notify(platform);
	error = hosted_start_workers(platform);
	if (error)
		hosted_stop_workers(platform);
	return error;
}

static int dispatch(struct gc_platform *platform, unsigned int command, void *argument)
{
	switch (command) {
	case GCHEAP_LIMITS:
		return read_limits(argument);
	case GCHEAP_CREATE:
		return create(platform, argument);
	case GCHEAP_RUN:
		return run(platform);
	}
	if (_IOC_TYPE(command) != GCHEAP_IOCTL || _IOC_NR(command) < _IOC_NR(GCHEAP_DEFINE))
		return -ENOTTY;
	return is_running(platform) ? gc_command(platform->heap, command, argument, true) : -EINVAL;
}

static int hosted_command(struct gch_device *device, unsigned int command, void *argument)
{
	int saved_errno = errno;
	int error;

	do
		error = dispatch(platform_of(device), command, argument);
	while (error == -ERESTARTNOINTR);
	errno = saved_errno;
	return status_of(error);
}

/* A fault that finds SIGBUS blocked kills the process. */
static void hosted_prepare_thread(void)
{
	sigset_t faults;

	sigemptyset(&faults);
	sigaddset(&faults, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

void plat_notify(struct gc_platform *platform)
{
	eventfd_t count = 1;

	if (!is_running(platform))
		return;
	guard(mutex)(&platform->notify_lock);
	if (gc_readable(platform->heap) == platform->readable)
		return;
	platform->readable = !platform->readable;
	/* The C library's read() and write() are cancellation points. */
	syscall(platform->readable ? SYS_write : SYS_read, platform->device.fd, &count,
		sizeof(count));
}

/* Tracepoints are the kernel's. The same phases are in the heap's events. */
void plat_trace_phase(struct gc_platform *platform, const struct gcheap_event *event)
{
}

void plat_trace_flip(struct gc_platform *platform, u32 from_view, u32 to_view)
{
}

void plat_trace_fault(struct gc_platform *platform, u64 offset, bool write, bool healed, u64 ns)
{
}

__attribute__((__visibility__("default"))) const struct gch_engine gcheap_hosted_engine = {
	.open = hosted_open,
	.command = hosted_command,
	.map = hosted_map,
	.clone = hosted_clone,
	.forget = hosted_forget,
	.stop = hosted_stop,
	.close = hosted_close,
	.prepare_thread = hosted_prepare_thread,
};
