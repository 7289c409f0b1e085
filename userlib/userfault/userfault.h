/* SPDX-License-Identifier: MIT */
/*
 * The userfault engine: the module's views, over a memfd, userfaultfd and SIGBUS. It lets sanitizers,
 * fuzzers and benchmarks run them natively. Its functions return 0 or a negative errno.
 */
#ifndef USERFAULT_H
#define USERFAULT_H

#include "inproc.h"

#define USERFAULT_MAX_HEAPS 1024U

/**
 * struct userfault - an open engine
 * @platform: what it shares with the hosted engine
 * @memfd: the heap's bytes, at their offsets
 * @uffd: traps accesses to the views
 * @memory: the collector's own mapping of @memfd, which never traps
 * @span: the size of @memfd
 * @released_end: no region past this offset has been released; the collector releases one at a time
 */
struct userfault {
	struct gc_platform platform;
	int memfd;
	int uffd;
	char *memory;
	u64 span;
	u64 released_end;
};

extern const struct gch_engine gcheap_userfault_engine;

static inline struct userfault *userfault_of(struct gc_platform *platform)
{
	return container_of(platform, struct userfault, platform);
}

/** userfault_open_traps() - make the userfaultfd, which serves only the calling process */
int userfault_open_traps(struct userfault *engine);
/** userfault_open_memory() - make the memfd and the collector's mapping, which a child inherits */
int userfault_open_memory(struct userfault *engine, u32 span_shift);
void userfault_unmap_memory(struct userfault *engine);
/** userfault_map_views() - map the views at @base, and keep all of the heap from children */
int userfault_map_views(struct userfault *engine, u64 base);

/** userfault_watch() - send faults in @platform's views to its collector */
int userfault_watch(struct gc_platform *platform);
void userfault_unwatch(struct gc_platform *platform);
/** userfault_heaps_left() - how many more heaps can be watched */
u32 userfault_heaps_left(void);

#endif
