// SPDX-License-Identifier: MIT
/*
 * Finds written pages by asynchronous write-protection: the kernel lifts a page's protection by
 * itself at the first write, a system call's too, and PAGEMAP_SCAN lists the pages that have none.
 *
 * The scan protects a page and flushes the TLBs under the page table's lock, before it returns, which
 * is rule "cleared before scanned". It reports an absent page, and protects that with a marker. Some
 * kernels pass over pages that have no page table; those hold zeros and stay unprotected, so their
 * first write is reported. A huge page is reported whole, and split if only a part is to be cleared.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/string.h>
#include <linux/userfaultfd.h>

#include "hosted.h"
#include "pagemap.h"

#define REGION_PAGES  (GCHEAP_REGION_SIZE / INPROC_PAGE_SIZE)
#define SCRATCH_PAGES 8UL
#define SCRATCH_SIZE  (SCRATCH_PAGES * INPROC_PAGE_SIZE)
#define TRIALS	      3

enum state {
	WANTED,	    /* the next thread of the program's to come by sets it up */
	WORKING,    /* as far as is known */
	PUT_OFF,    /* for lack of descriptors or memory, until the collector asks again */
	IMPOSSIBLE, /* on this kernel, or in this sandbox */
};

static int control(int fd, unsigned long request, void *argument)
{
	long result = syscall(SYS_ioctl, fd, request, argument);

	return result < 0 ? -errno : result;
}

static int watch(int uffd, void *start, u64 size)
{
	struct uffdio_register request = { { (uintptr_t)start, size }, UFFDIO_REGISTER_MODE_WP };

	return control(uffd, UFFDIO_REGISTER, &request);
}

static int unprotect(int uffd, void *start, u64 size)
{
	struct uffdio_writeprotect request = { { (uintptr_t)start, size },
					       UFFDIO_WRITEPROTECT_MODE_DONTWAKE };

	return control(uffd, UFFDIO_WRITEPROTECT, &request);
}

/* Sets bit @first of @written for the page at @start, and so on. It takes at most a region. */
static int scan(int pagemap, void *start, u64 size, unsigned long *written, u64 first, bool clear)
{
	/* Room for every other page, so that one call is enough. */
	struct page_run runs[REGION_PAGES / 2];
	/* The kernel has a fast path for exactly these categories. */
	struct scan_request request = {
		.size = sizeof(request),
		.flags = SCAN_CHECK_ASYNC | (clear ? SCAN_PROTECT_MATCHING : 0),
		.start = (uintptr_t)start,
		.end = (uintptr_t)start + size,
		.runs = (uintptr_t)runs,
		.max_runs = DIV_ROUND_UP(size / INPROC_PAGE_SIZE, 2),
		.required = CATEGORY_WRITTEN,
		.reported = CATEGORY_WRITTEN,
	};
	int count = control(pagemap, SCAN_PAGES, &request);

	if (count < 0)
		return count;
	/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): the kernel wrote them */
	for (int i = 0; i < count; i++)
		bitmap_set(written, first + (runs[i].start - request.start) / INPROC_PAGE_SIZE,
			   (runs[i].end - runs[i].start) / INPROC_PAGE_SIZE);
	/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */
	return request.walk_end == request.end ? 0 : -ENOSPC;
}

/* Times writes to every other page, and checks that they are then reported. */
static int time_writes(struct hosted_tracker *tracker, char *scratch, u64 *ns)
{
	unsigned long before = 0, expected = 0, seen = 0;
	int pagemap = tracker->pagemap.number;
	int error = scan(pagemap, scratch, SCRATCH_SIZE, &before, 0, true);
	u64 start = ktime_get_ns();

	for (u64 page = 0; page < SCRATCH_PAGES; page += 2) {
		WRITE_ONCE(scratch[page * INPROC_PAGE_SIZE], 1);
		expected |= BIT(page);
	}
	*ns = min(*ns, (ktime_get_ns() - start) / (SCRATCH_PAGES / 2));
	error = error ?: scan(pagemap, scratch, SCRATCH_SIZE, &seen, 0, false);
	return error ?: (expected & ~seen ? -EOPNOTSUPP : 0);
}

/* The least of a few trials, since the first also gives the pages their frames. */
static int measure(struct hosted_tracker *tracker)
{
	char *scratch = mmap(NULL, SCRATCH_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 ns = U32_MAX;
	int error;

	if (scratch == MAP_FAILED)
		return -ENOMEM;
	error = watch(tracker->uffd.number, scratch, SCRATCH_SIZE);
	for (int i = 0; i < TRIALS && !error; i++)
		error = time_writes(tracker, scratch, &ns);
	munmap(scratch, SCRATCH_SIZE);
	if (!error)
		WRITE_ONCE(tracker->write_ns, max(ns, 1));
	return error;
}

static void close_descriptors(struct hosted_tracker *tracker)
{
	gch_descriptor_close(&tracker->pagemap);
	gch_descriptor_close(&tracker->uffd);
}

/* A child that was made without fork()'s handlers must not clear its parent's pages. */
static int claim_for_process(struct hosted_tracker *tracker)
{
	if (!tracker->is_opener) {
		void *page = mmap(NULL, INPROC_PAGE_SIZE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (page == MAP_FAILED)
			return -ENOMEM;
		if (madvise(page, INPROC_PAGE_SIZE, MADV_WIPEONFORK)) {
			munmap(page, INPROC_PAGE_SIZE);
			return -EOPNOTSUPP;
		}
		tracker->is_opener = page;
	}
	if (!*tracker->is_opener)
		close_descriptors(tracker);
	WRITE_ONCE(*tracker->is_opener, true);
	return 0;
}

/* /proc/self has no memory once the main thread has ended. This outlives the thread that opens it. */
static int open_pagemap(struct hosted_tracker *tracker)
{
	int fd;

	if (gch_descriptor_get(&tracker->pagemap) >= 0)
		return 0;
	fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
	return gch_descriptor_keep(&tracker->pagemap, fd) ? -errno : 0;
}

static int open_uffd(struct hosted_tracker *tracker)
{
	struct uffdio_api api = { .api = UFFD_API, .features = ASYNC_PROTECTION_FEATURES };
	int fd;

	if (gch_descriptor_get(&tracker->uffd) >= 0)
		return 0;
	/* The flag spares it privilege, and takes nothing from faults that the kernel resolves. */
	fd = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
	if (gch_descriptor_keep(&tracker->uffd, fd))
		return -errno;
	if (!control(tracker->uffd.number, UFFDIO_API, &api))
		return 0;
	gch_descriptor_close(&tracker->uffd);
	return -EOPNOTSUPP;
}

static int set_up(struct hosted *hosted)
{
	struct hosted_tracker *tracker = &hosted->tracker;
	int error = claim_for_process(tracker) ?: open_pagemap(tracker) ?: open_uffd(tracker);

	if (!error && !tracker->write_ns)
		error = measure(tracker);
	error = error ?: watch(tracker->uffd.number, hosted->memory, hosted->span);
	/* An earlier userfaultfd may have left its protection on pages that were written since. */
	return error ?: unprotect(tracker->uffd.number, hosted->memory, hosted->span);
}

/* EBUSY means that the old userfaultfd lives on, in a child that has not yet called exec(). */
static bool may_pass(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -EBUSY ||
	       error == -EAGAIN || error == -EINTR;
}

static void try_to_start(struct hosted *hosted)
{
	struct hosted_tracker *tracker = &hosted->tracker;
	int error;

	guard(mutex)(&tracker->lock);
	if (tracker->state != WANTED)
		return;
	error = set_up(hosted);
	if (!error) {
		WRITE_ONCE(tracker->pagemap_fd, tracker->pagemap.number);
		WRITE_ONCE(tracker->uffd_fd, tracker->uffd.number);
		/* Pairs with the load in usable_era(). */
		smp_store_release(&tracker->era, tracker->era + 1);
	} else if (!tracker->era) {
		/* No other thread has seen them yet. */
		close_descriptors(tracker);
	}
	WRITE_ONCE(tracker->state, !error ? WORKING : may_pass(error) ? PUT_OFF : IMPOSSIBLE);
}

static void end_era(struct hosted_tracker *tracker, u32 era)
{
	guard(mutex)(&tracker->lock);
	if (tracker->era != era)
		return;
	xchg(&tracker->era, era + 1);
	WRITE_ONCE(tracker->state, WANTED);
}

/* The era in which *@fd can be used, or 0. */
static u32 usable_era(struct hosted_tracker *tracker, const int *fd)
{
	/* Pairs with the store in try_to_start(). */
	u32 era = smp_load_acquire(&tracker->era);

	if (era % 2 == 0)
		return 0;
	if (READ_ONCE(*tracker->is_opener) && gch_is_marked(READ_ONCE(*fd)))
		return era;
	end_era(tracker, era);
	return 0;
}

void hosted_init_tracking(struct hosted_tracker *tracker)
{
	const char *preloaded = getenv("LD_PRELOAD");

	mutex_init(&tracker->lock);
	/* Valgrind has no userfaultfd, and says so at length. */
	if (preloaded && strstr(preloaded, "/vgpreload_"))
		tracker->state = IMPOSSIBLE;
}

void hosted_prepare_tracking(struct gc_platform *platform)
{
	struct hosted *hosted = hosted_of(platform);

	if (READ_ONCE(hosted->tracker.state) == WANTED &&
	    !(gc_heap_config(platform->heap)->flags & GCHEAP_BASIC_TRACKING))
		try_to_start(hosted);
}

void hosted_end_tracking(struct hosted_tracker *tracker)
{
	close_descriptors(tracker);
	if (tracker->is_opener)
		munmap(tracker->is_opener, INPROC_PAGE_SIZE);
	tracker->is_opener = NULL;
	tracker->era = 0;
	if (tracker->state != IMPOSSIBLE)
		tracker->state = WANTED;
}

u8 plat_tracking(struct gc_platform *platform, u32 *write_ns)
{
	struct hosted_tracker *tracker = &hosted_of(platform)->tracker;
	bool working = usable_era(tracker, &tracker->pagemap_fd) &&
		       usable_era(tracker, &tracker->uffd_fd);

	if (!working) {
		scoped_guard(mutex, &tracker->lock) {
			if (tracker->state == PUT_OFF)
				WRITE_ONCE(tracker->state, WANTED);
		}
		/* A worker would take the lowest descriptor while the program is counting on it. */
		if (!inproc_is_worker())
			try_to_start(hosted_of(platform));
		working = READ_ONCE(tracker->state) == WORKING;
	}
	*write_ns = working ? READ_ONCE(tracker->write_ns) : 0;
	return working ? GCHEAP_ASYNC_PROTECTION : GCHEAP_UNTRACKED;
}

void plat_gather(struct gc_platform *platform, const struct gc_extent *extent,
		 unsigned long *written, bool clear)
{
	struct hosted *hosted = hosted_of(platform);
	struct hosted_tracker *tracker = &hosted->tracker;
	u64 first = extent->offset % GCHEAP_REGION_SIZE / INPROC_PAGE_SIZE;
	u32 era = usable_era(tracker, &tracker->pagemap_fd);

	if (era && scan(READ_ONCE(tracker->pagemap_fd), hosted->memory + extent->offset,
			extent->size, written, first, clear))
		end_era(tracker, era);
	/* A scan in the middle of setting up again may have believed an earlier era's protection. */
	if (!era || READ_ONCE(tracker->era) != era)
		bitmap_set(written, first, extent->size / INPROC_PAGE_SIZE);
}

void plat_protect(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct hosted *hosted = hosted_of(mapper->platform);
	struct hosted_tracker *tracker = &hosted->tracker;

	/* If this fails, the writes lift the protection themselves. */
	if (writable && usable_era(tracker, &tracker->uffd_fd))
		unprotect(READ_ONCE(tracker->uffd_fd), hosted->memory + extent->offset,
			  extent->size);
}
