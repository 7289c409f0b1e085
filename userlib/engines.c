// SPDX-License-Identifier: MIT
/* The kernel's engine, which is system calls on /dev/gcheap, and the way to the hosted one. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engines.h"
#include "error.h"

static struct gch_device *kernel_open(void)
{
	struct gch_device *device = malloc(sizeof(*device));

	if (!device)
		return NULL;
	device->fd = open(GCHEAP_DEVICE, O_RDWR | O_CLOEXEC);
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

/* The module serves faults whatever the thread's signal mask is. */
static void kernel_prepare_thread(void)
{
}

static const struct gch_engine kernel_engine = {
	.open = kernel_open,
	.command = kernel_command,
	.map = kernel_map,
	.clone = kernel_clone,
	.forget = kernel_close,
	.stop = kernel_stop,
	.close = kernel_close,
	.prepare_thread = kernel_prepare_thread,
};

static const struct gch_engine *load_hosted(void)
{
	void *library = dlopen(GCH_HOSTED_LIBRARY, RTLD_NOW | RTLD_NODELETE);
	const struct gch_engine *engine = library ? dlsym(library, GCH_HOSTED_SYMBOL) : NULL;

	if (!engine)
		gch_fail(ENOENT, "engine=hosted: %s", dlerror());
	return engine;
}

static void explain_kernel_failure(int error)
{
	const char *remedy = "load the module (modprobe gcheap, or insmod gcheap.ko)";

	if (error == EACCES || error == EPERM)
		remedy = "ask for read and write access to it";
	else if (error != ENOENT && error != ENODEV && error != ENXIO)
		remedy = "remove that cause";
	gch_fail(
		error,
		"cannot open %s: %s. For the kernel engine, %s, or run the program in a guest with gcheap-vm. For the hosted engine, which needs no module, set GCHEAP_OPTIONS=engine=hosted",
		GCHEAP_DEVICE, strerror(error), remedy);
}

struct gch_device *gch_engine_open(bool hosted, const struct gch_engine **engine)
{
	struct gch_device *device;

	*engine = hosted ? load_hosted() : &kernel_engine;
	if (!*engine)
		return NULL;
	device = (*engine)->open();
	if (device)
		return device;
	if (hosted)
		gch_fail(errno, "cannot start the hosted engine, which needs userfaultfd: %m");
	else
		explain_kernel_failure(errno);
	return NULL;
}
