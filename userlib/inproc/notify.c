// SPDX-License-Identifier: MIT
/* The eventfd that polls as /dev/gcheap does. A program that never asks for it has none. */
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inproc.h"

static void update(struct gc_platform *platform)
{
	struct inproc_notifier *notifier = &platform->notifier;
	eventfd_t count = 1;
	int fd;

	if (!notifier->eventfd.number || !inproc_is_running(platform) ||
	    gc_readable(platform->heap) == notifier->readable)
		return;
	notifier->readable = !notifier->readable;
	fd = gch_descriptor_get(&notifier->eventfd);
	/* The C library's read() and write() are cancellation points. */
	if (fd >= 0)
		syscall(notifier->readable ? SYS_write : SYS_read, fd, &count, sizeof(count));
}

void plat_notify(struct gc_platform *platform)
{
	guard(mutex)(&platform->notifier.lock);
	update(platform);
}

static int find_or_make(struct gc_platform *platform)
{
	struct inproc_notifier *notifier = &platform->notifier;

	guard(mutex)(&notifier->lock);
	if (gch_descriptor_get(&notifier->eventfd) >= 0)
		return notifier->eventfd.number;
	if (gch_descriptor_keep(&notifier->eventfd,
				syscall(SYS_eventfd2, 0, EFD_CLOEXEC | EFD_NONBLOCK)))
		return -errno;
	notifier->readable = false;
	update(platform);
	return notifier->eventfd.number;
}

int inproc_pollable(struct gch_device *device)
{
	struct gc_platform *platform = inproc_platform(device);
	int fd;

	inproc_enter(&platform->gate);
	fd = find_or_make(platform);
	/* The child of a fork() may poll for a cycle that only its parent asked for. */
	inproc_provide_for_work(platform);
	inproc_leave();
	return fd < 0 ? inproc_status(fd) : fd;
}
