// SPDX-License-Identifier: MIT
/* What /dev/gcheap is to the module: a heap's life from open to close, and its commands. */
#include <sys/sysinfo.h>

#include <linux/uaccess.h>

#include "inproc.h"

void inproc_init(struct gc_platform *platform, const struct inproc_ops *ops)
{
	platform->device.fd = -1;
	platform->ops = ops;
	mutex_init(&platform->setup_lock);
	mutex_init(&platform->notifier.lock);
	inproc_init_workers(&platform->workers);
	inproc_pool_init(&platform->pool);
}

void inproc_stop(struct gch_device *device, const struct gcheap_config *config)
{
	struct gc_platform *platform = inproc_platform(device);

	inproc_enter(&platform->gate);
	gc_heap_kill(platform->heap);
	inproc_leave();
}

void inproc_destroy(struct gc_platform *platform)
{
	platform->running = false;
	if (platform->heap)
		gc_heap_destroy(platform->heap);
	inproc_pool_destroy(&platform->pool, true);
	gch_descriptor_close(&platform->notifier.eventfd);
}

/* The collector is not asked to tidy up: its locks may be held by threads that the child lacks. */
void inproc_forget(struct gc_platform *platform)
{
	inproc_forget_workers(platform);
	inproc_pool_destroy(&platform->pool, false);
	gch_descriptor_close(&platform->notifier.eventfd);
}

bool inproc_may_map(struct gc_platform *platform, const struct gcheap_config *config)
{
	return platform->heap && !platform->base &&
	       config->base == gc_heap_config(platform->heap)->base;
}

static int read_limits(struct gc_platform *platform, void *argument)
{
	u32 heaps = platform->ops->heaps_left();
	struct gcheap_limits limits = {
		.version = GCHEAP_ABI_VERSION,
		.heaps = heaps,
		.workers = heaps * GCHEAP_MAX_WORKERS,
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
	return platform->heap ? -EBUSY : platform->ops->create(platform, &config);
}

static int run(struct gc_platform *platform)
{
	int error;

	guard(mutex)(&platform->setup_lock);
	if (!platform->base)
		return -EINVAL;
	if (platform->running)
		return -EBUSY;
	error = platform->ops->run(platform);
	if (error)
		return error;
	/* Pairs with the load in inproc_is_running(). */
	smp_store_release(&platform->running, true);
	plat_notify(platform);
	return 0;
}

static int dispatch(struct gc_platform *platform, unsigned int command, void *argument)
{
	switch (command) {
	case GCHEAP_LIMITS:
		return read_limits(platform, argument);
	case GCHEAP_CREATE:
		return create(platform, argument);
	case GCHEAP_RUN:
		return run(platform);
	}
	if (_IOC_TYPE(command) != GCHEAP_IOCTL || _IOC_NR(command) < _IOC_NR(GCHEAP_DEFINE))
		return -ENOTTY;
	if (!inproc_is_running(platform))
		return -EINVAL;
	return gc_command(platform->heap, command, argument, true);
}

/*
 * Starting a thread calls malloc(), whose lock a thread that libgc has stopped may hold. So it does
 * not follow the commands that come in such a pause, nor those of the library's own threads, nor
 * those of fork(). None of them starts a cycle.
 */
static bool may_leave_work(unsigned int command)
{
	switch (command) {
	case GCHEAP_FREEZE:
	case GCHEAP_THAW:
	case GCHEAP_TRACE:
	case GCHEAP_WAIT:
	case GCHEAP_STATS:
	case GCHEAP_EVENTS:
	case GCHEAP_REGIONS:
	case GCHEAP_CENSUS:
		return false;
	default:
		return true;
	}
}

void inproc_provide_for_work(struct gc_platform *platform)
{
	if (!inproc_is_running(platform) ||
	    (!READ_ONCE(platform->workers.count) && !gc_needs_workers(platform->heap)))
		return;
	if (platform->ops->prepare_work)
		platform->ops->prepare_work(platform);
	inproc_start_workers(platform);
}

/* The child of a fork() may wait for a cycle that only its parent asked for. */
static bool waits_for_work(unsigned int command, const void *argument)
{
	struct gcheap_wait wait;

	return command == GCHEAP_WAIT && !copy_from_user(&wait, argument, sizeof(wait)) &&
	       wait.condition != GCHEAP_UNTIL_EVENT;
}

int inproc_command(struct gch_device *device, unsigned int command, void *argument)
{
	struct gc_platform *platform = inproc_platform(device);
	int saved_errno = errno;
	int error;

	inproc_enter(&platform->gate);
	if (!READ_ONCE(platform->workers.count) && waits_for_work(command, argument))
		inproc_provide_for_work(platform);
	do
		error = dispatch(platform, command, argument);
	while (error == -ERESTARTNOINTR);
	if (may_leave_work(command))
		inproc_provide_for_work(platform);
	inproc_leave();
	errno = saved_errno;
	return inproc_status(error);
}
