/* SPDX-License-Identifier: MIT */
/* The hosted engine: kmod/gc/platform.h over one private anonymous mapping. */
#ifndef HOSTED_H
#define HOSTED_H

#include "inproc.h"

/**
 * struct hosted_tracker - what tells written pages from others
 * @lock: guards @state's changes and the descriptors
 * @state: enum in tracking.c
 * @era: odd while pages can be gathered; it moves on when that ends
 * @write_ns: what a write to a cleared page costs
 * @is_opener: in a page that reads as zero in a child, where @pagemap still means the parent
 * @pagemap: for PAGEMAP_SCAN
 * @uffd: write-protects the heap for as long as it is open
 * @pagemap_fd: @pagemap's number, for those who hold no lock
 * @uffd_fd: likewise
 */
struct hosted_tracker {
	struct mutex lock;
	u8 state;
	u32 era;
	u32 write_ns;
	bool *is_opener;
	struct gch_descriptor pagemap;
	struct gch_descriptor uffd;
	int pagemap_fd;
	int uffd_fd;
};

/**
 * struct hosted_hiding - the pages that GCHEAP_STRESS has made inaccessible
 * @lock: guards the rest
 * @pages: a bit for each page of the span; NULL in a heap without that flag
 * @edges: places where a hidden page meets another kind
 */
struct hosted_hiding {
	struct mutex lock;
	unsigned long *pages;
	int edges;
};

/**
 * struct hosted - an open engine
 * @platform: what it shares with the userfault engine
 * @memory: the heap, for the program and the collector alike
 * @span: its size
 * @reach: no region past this offset has been committed; the collector commits one at a time
 * @tracker: for plat_gather()
 * @hiding: for plat_unmap()
 */
struct hosted {
	struct gc_platform platform;
	char *memory;
	u64 span;
	u64 reach;
	struct hosted_tracker tracker;
	struct hosted_hiding hiding;
};

static inline struct hosted *hosted_of(struct gc_platform *platform)
{
	return container_of(platform, struct hosted, platform);
}

/* hiding.c */

/** hosted_start_hiding() - make the other calls do something; 0 or a negative errno */
int hosted_start_hiding(struct hosted *hosted);
/** hosted_end_hiding() - undo it, leaving the pages as they are */
void hosted_end_hiding(struct hosted *hosted);
/** hosted_hide() - make pages inaccessible, unless the process would run short of mappings */
void hosted_hide(struct hosted *hosted, u64 offset, u64 size);
/** hosted_reveal() - undo that, and perhaps for other pages too; 0 or a negative errno */
int hosted_reveal(struct hosted *hosted, u64 offset, u64 size);

/* tracking.c */

/** hosted_init_tracking() - opens nothing yet */
void hosted_init_tracking(struct hosted_tracker *tracker);
/** hosted_prepare_tracking() - on a thread of the program's: set it up, if a worker may want it */
void hosted_prepare_tracking(struct gc_platform *platform);
/** hosted_end_tracking() - close what it opened, when no thread is in the collector */
void hosted_end_tracking(struct hosted_tracker *tracker);

#endif
