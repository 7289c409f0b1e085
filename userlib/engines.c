// SPDX-License-Identifier: MIT
/* The kernel's engine, which is system calls on /dev/gcheap, and the choice among the engines. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "descriptor.h"
#include "dynamic.h"
#include "engines.h"
#include "error.h"

static struct gch_device *kernel_open(void)
{
	struct gch_device *device = malloc(sizeof(*device));

	if (!device)
		return NULL;
	device->fd = gch_move_aside(open(GCHEAP_DEVICE, O_RDWR | O_CLOEXEC));
	if (device->fd < 0) {
		free(device);
		return NULL;
	}
	return device;
}

static void kernel_close(struct gch_device *device)
{
	int saved = errno;

	close(device->fd);
	free(device);
	errno = saved;
}

static int kernel_command(struct gch_device *device, unsigned int command, void *argument)
{
	return ioctl(device->fd, command, argument);
}

static int kernel_pollable(struct gch_device *device)
{
	return device->fd;
}

static int map_views(struct gch_device *device, const struct gcheap_config *config, size_t first,
		     size_t count)
{
	size_t distance = first << config->span_shift;
	void *views = mmap((void *)(config->base + distance), count << config->span_shift,
			   PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, device->fd,
			   (off_t)distance);

	return views == MAP_FAILED ? -1 : 0;
}

static int kernel_map(struct gch_device *device, const struct gcheap_config *config)
{
	if (map_views(device, config, GCHEAP_MAPPED0, GCHEAP_RAW))
		return -1;
	return map_views(device, config, GCHEAP_RAW, 1);
}

static struct gch_device *kernel_clone(struct gch_device *device)
{
	struct gcheap_word parent = { .value = (__u64)device->fd };
	struct gch_device *copy = kernel_open();

	if (copy && kernel_command(copy, GCHEAP_CLONE, &parent)) {
		kernel_close(copy);
		return NULL;
	}
	return copy;
}

/* A heap dies with either of its mappings. The addresses stay reserved. */
static void kernel_stop(struct gch_device *device, const struct gcheap_config *config)
{
	size_t span = 1UL << config->span_shift;

	if (mmap((void *)(config->base + GCHEAP_RAW * span), span, PROT_NONE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
		gch_die("cannot stop the heap: %m");
}

static const struct gch_engine kernel_engine = {
	.views = GCHEAP_NR_VIEWS,
	.open = kernel_open,
	.command = kernel_command,
	.pollable = kernel_pollable,
	.map = kernel_map,
	.stop = kernel_stop,
	.close = kernel_close,
	.forget = kernel_close,
	.clone = kernel_clone,
};

static bool is_absent(int error)
{
	return error == ENOENT || error == ENODEV || error == ENXIO;
}

static bool is_forbidden(int error)
{
	return error == EACCES || error == EPERM;
}

static void explain_kernel_failure(int error)
{
	const char *remedy = "remove that cause";

	if (is_absent(error))
		remedy = "load the module (modprobe gcheap, or insmod gcheap.ko)";
	else if (is_forbidden(error))
		remedy = "ask for read and write access to it";
	gch_fail(
		error,
		"cannot open %s: %s. For the kernel engine, %s, or run the program in a guest with gcheap-vm. For the hosted engine, which needs no module, set GCHEAP_OPTIONS=engine=hosted",
		GCHEAP_DEVICE, strerror(error), remedy);
}

static struct gch_device *open_hosted(const struct gch_engine **engine)
{
	struct gch_device *device = gch_hosted_engine.open();

	*engine = &gch_hosted_engine;
	if (!device)
		gch_fail(errno, "cannot start the hosted engine: %m");
	return device;
}

static struct gch_device *open_userfault(const struct gch_engine **engine)
{
	void *library = gch_dlopen(GCH_USERFAULT_LIBRARY, RTLD_NOW | RTLD_NODELETE);
	struct gch_device *device;

	*engine = library ? dlsym(library, GCH_USERFAULT_SYMBOL) : NULL;
	if (!*engine) {
		gch_fail(ENOENT,
			 "engine=userfault is for gcheap's own tests, and is not installed: %s",
			 dlerror() ?: "it cannot be loaded");
		return NULL;
	}
	device = (*engine)->open();
	if (!device)
		gch_fail(errno, "cannot start the userfault engine, which needs userfaultfd: %m");
	return device;
}

struct gch_device *gch_engine_open(unsigned int wanted, const struct gch_engine **engine)
{
	struct gch_device *device;
	int saved = errno;

	if (wanted == GCHEAP_HOSTED)
		return open_hosted(engine);
	if (wanted == GCHEAP_USERFAULT)
		return open_userfault(engine);
	*engine = &kernel_engine;
	device = kernel_open();
	if (device)
		return device;
	if (wanted || !(is_absent(errno) || is_forbidden(errno))) {
		explain_kernel_failure(errno);
		return NULL;
	}
	errno = saved;
	return open_hosted(engine);
}
