/* SPDX-License-Identifier: MIT */
/*
 * What the library needs of an engine. The kernel's is a few system calls on /dev/gcheap, the hosted
 * one is part of the library, and the userfault one is a library that exports one of these. A call
 * that fails returns -1 or NULL and sets errno.
 */
#ifndef GCH_ENGINE_H
#define GCH_ENGINE_H

#include <gcheap_abi.h>

#define GCH_USERFAULT_LIBRARY "libgcheap-userfault.so.0"
#define GCH_USERFAULT_SYMBOL  "gcheap_userfault_engine"

/* An open engine. Each engine keeps its own state after this. */
struct gch_device {
	int fd; /* of /dev/gcheap, or -1 */
};

struct gch_engine {
	/* GCHEAP_NR_VIEWS, or 1 if the heap is ordinary memory. */
	unsigned int views;
	/* How many more times it maps the span, for the collector's own use. */
	unsigned int hidden_spans;

	struct gch_device *(*open)(void);
	/* Any command of the ABI but GCHEAP_CLONE. */
	int (*command)(struct gch_device *device, unsigned int command, void *argument);
	/* A descriptor that polls like /dev/gcheap, and stays the engine's. */
	int (*pollable)(struct gch_device *device);
	/* Puts the heap at the addresses that the caller reserved, as private memory with no access. */
	int (*map)(struct gch_device *device, const struct gcheap_config *config);
	/* Kills the running heap: waits give ESRCH, but its events can still be read. */
	void (*stop)(struct gch_device *device, const struct gcheap_config *config);
	/* Stops the workers. The heap's memory is freed once the caller has unmapped it too. */
	void (*close)(struct gch_device *device);
	/* After fork(), in the child: let go of the parent's heap without disturbing it. */
	void (*forget)(struct gch_device *device);
	/* Called by each thread that will touch the heap; may be NULL. */
	void (*prepare_thread)(void);

	/*
	 * With views, which fork() leaves out: a copy of the frozen heap, for the child to map and
	 * run, and the parent to close.
	 */
	struct gch_device *(*clone)(struct gch_device *device);

	/* Without: keeps other threads out of the frozen heap's collector, for fork() to copy it. */
	void (*seal)(struct gch_device *device);
	/* In the parent: lets them in again. */
	void (*unseal)(struct gch_device *device);
	/* In the child: goes on with the sealed heap. After a failure it can only be forgotten. */
	int (*inherit)(struct gch_device *device);
};

extern const struct gch_engine gch_hosted_engine;

#endif
