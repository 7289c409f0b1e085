/* SPDX-License-Identifier: MIT */
/*
 * What the library needs of an engine. The kernel's is a few system calls on /dev/gcheap; the hosted
 * one is libgcheap-hosted, which exports one of these as gcheap_hosted_engine. A call that fails
 * returns -1 or NULL and sets errno.
 */
#ifndef GCH_ENGINE_H
#define GCH_ENGINE_H

#include <gcheap_abi.h>

#define GCH_HOSTED_LIBRARY "libgcheap-hosted.so.0"
#define GCH_HOSTED_SYMBOL  "gcheap_hosted_engine"

/* An open engine. Each engine keeps its own state after this. */
struct gch_device {
	int fd; /* polls like /dev/gcheap */
};

struct gch_engine {
	struct gch_device *(*open)(void);
	/* Any command of the ABI but GCHEAP_CLONE. */
	int (*command)(struct gch_device *device, unsigned int command, void *argument);
	/* Maps the four views over the addresses that the caller reserved; fork() leaves them out. */
	int (*map)(struct gch_device *device, const struct gcheap_config *config);
	/* Before fork(): a copy of the frozen heap, for the child to map and run, and the parent to close. */
	struct gch_device *(*clone)(struct gch_device *device);
	/* After fork(), in the child: let go of the parent's heap without disturbing it. */
	void (*forget)(struct gch_device *device);
	/* Kills the running heap: waits give ESRCH, but its events can still be read. */
	void (*stop)(struct gch_device *device, const struct gcheap_config *config);
	/* Stops the workers. The heap's memory is freed once the caller has unmapped the views too. */
	void (*close)(struct gch_device *device);
	/* Called by each thread that will touch the heap. */
	void (*prepare_thread)(void);
};

#endif
