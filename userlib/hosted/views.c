// SPDX-License-Identifier: MIT
/*
 * Frames and views. The heap is a sparse memfd, mapped once for the collector and once per view.
 * userfaultfd turns an access to a view's absent or protected page into SIGBUS, so the views hold
 * exactly the page-table entries that are put there from here.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/userfaultfd.h>

#include "hosted.h"

/* From Linux 6.4. */
#ifndef UFFDIO_CONTINUE_MODE_WP
#define UFFDIO_CONTINUE_MODE_WP ((__u64)1 << 1)
#endif

/* In the kernel, a released region's memory is someone else's. */
#ifdef HOSTED_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION	       ASAN_POISON_MEMORY_REGION
#endif

#define BLOCKS_PER_REGION (GCHEAP_REGION_SIZE / GCHEAP_BLOCK_SIZE)
#define REMAP_ABOVE	  (4 * GCHEAP_BLOCK_SIZE)

/**
 * struct gc_frames - a region's part of the memfd
 * @offset: where it starts
 * @populated: a bit for each block that is known to have no hole; a hole cannot be mapped
 */
struct gc_frames {
	u64 offset;
	u64 populated;
};

const struct gc_engine plat_engine = { .id = GCHEAP_USERFAULT,
				       .has_views = true,
				       .fails_syscalls = true };

u8 plat_tracking(struct gc_platform *platform, u32 *write_ns)
{
	*write_ns = 0;
	return GCHEAP_WRITE_FAULTS;
}

void plat_gather(struct gc_platform *platform, const struct gc_extent *extent,
		 unsigned long *written, bool clear)
{
	bitmap_set(written, extent->offset % GCHEAP_REGION_SIZE / HOSTED_PAGE_SIZE,
		   extent->size / HOSTED_PAGE_SIZE);
}

int hosted_open_traps(struct gc_platform *platform)
{
	struct uffdio_api api = {
		.api = UFFD_API,
		.features = UFFD_FEATURE_SIGBUS | UFFD_FEATURE_MISSING_SHMEM |
			    UFFD_FEATURE_MINOR_SHMEM | UFFD_FEATURE_WP_HUGETLBFS_SHMEM,
	};

	platform->uffd = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
	if (platform->uffd < 0)
		return errno == EINVAL ? -ENOSYS : -errno;
	return ioctl(platform->uffd, UFFDIO_API, &api) ? -ENOSYS : 0;
}

/* A core dump would fill every hole of the span. */
static void *map_span(struct gc_platform *platform, void *address, int flags)
{
	void *span = mmap(address, platform->span, PROT_READ | PROT_WRITE, MAP_SHARED | flags,
			  platform->memfd, 0);

	if (span == MAP_FAILED)
		return NULL;
	madvise(span, platform->span, MADV_DONTDUMP);
	return span;
}

int hosted_open_memory(struct gc_platform *platform, u32 span_shift)
{
	platform->span = BIT_ULL(span_shift);
	platform->memfd = memfd_create("gcheap", MFD_CLOEXEC);
	if (platform->memfd < 0 || ftruncate(platform->memfd, platform->span))
		return -errno;
	platform->memory = map_span(platform, NULL, 0);
	return platform->memory ? 0 : -errno;
}

void hosted_unmap_memory(struct gc_platform *platform)
{
	ASAN_UNPOISON_MEMORY_REGION(platform->memory, platform->released_end);
	munmap(platform->memory, platform->span);
}

int hosted_map_views(struct gc_platform *platform, u64 base)
{
	struct uffdio_register traps = {
		.range = { base, GCHEAP_NR_VIEWS * platform->span },
		.mode = UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_MINOR |
			UFFDIO_REGISTER_MODE_WP,
	};

	for (int view = 0; view < GCHEAP_NR_VIEWS; view++)
		if (!map_span(platform, (void *)(base + view * platform->span), MAP_FIXED))
			return -errno;
	if (madvise((void *)base, traps.range.len, MADV_DONTFORK) ||
	    madvise(platform->memory, platform->span, MADV_DONTFORK) ||
	    ioctl(platform->uffd, UFFDIO_REGISTER, &traps))
		return -errno;
	platform->base = base;
	return 0;
}

/* The C library's fallocate() is a cancellation point, and our callers hold locks. */
static int change_holes(struct gc_platform *platform, int mode, u64 offset, u64 size)
{
	while (syscall(SYS_fallocate, platform->memfd, mode, offset, size))
		if (errno != EINTR)
			return -ENOMEM;
	return 0;
}

struct gc_frames *plat_commit(struct gc_platform *platform, u32 index, void **memory)
{
	struct gc_frames *frames = plat_alloc(platform, sizeof(*frames));

	if (!frames)
		return NULL;
	frames->offset = (u64)index << GCHEAP_REGION_SHIFT;
	*memory = platform->memory + frames->offset;
	ASAN_UNPOISON_MEMORY_REGION(*memory, GCHEAP_REGION_SIZE);
	return frames;
}

void plat_release(struct gc_platform *platform, struct gc_frames *frames)
{
	/* A heap that is being closed may be a clone, whose bytes now belong to the child. */
	if (READ_ONCE(platform->running)) {
		change_holes(platform, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, frames->offset,
			     GCHEAP_REGION_SIZE);
		ASAN_POISON_MEMORY_REGION(platform->memory + frames->offset, GCHEAP_REGION_SIZE);
		platform->released_end = max(platform->released_end,
					     frames->offset + GCHEAP_REGION_SIZE);
	}
	plat_free(platform, frames, sizeof(*frames));
}

static int populate(struct gc_platform *platform, const struct gc_extent *extent)
{
	struct gc_frames *frames = extent->frames;
	u64 start = extent->offset - frames->offset;
	u64 wanted = GENMASK_ULL((start + extent->size - 1) / GCHEAP_BLOCK_SIZE,
				 start / GCHEAP_BLOCK_SIZE);
	u64 missing = wanted & ~READ_ONCE(frames->populated);
	int error;

	static_assert(BLOCKS_PER_REGION == 64);
	if (!missing)
		return 0;
	error = change_holes(platform, 0, frames->offset + __ffs(missing) * GCHEAP_BLOCK_SIZE,
			     (__fls(missing) - __ffs(missing) + 1) * GCHEAP_BLOCK_SIZE);
	if (!error)
		__atomic_fetch_or(&frames->populated, missing, __ATOMIC_RELAXED);
	return error;
}

static struct uffdio_range range_of(struct gc_platform *platform, const struct gc_extent *extent)
{
	return (struct uffdio_range){
		.start = platform->base + extent->view * platform->span + extent->offset,
		.len = extent->size,
	};
}

void plat_map_begin(struct gc_platform *platform, struct gc_mapper *mapper)
{
	*mapper = (struct gc_mapper){ .platform = platform };
}

void plat_map_end(struct gc_mapper *mapper)
{
}

/* Returns whether some page was present already, or a negative errno. */
static int map_absent(struct gc_platform *platform, struct uffdio_range range, bool writable)
{
	struct uffdio_continue request = {
		.range = range,
		.mode = UFFDIO_CONTINUE_MODE_DONTWAKE | (writable ? 0 : UFFDIO_CONTINUE_MODE_WP),
	};
	bool some_present = false;

	while (request.range.len && ioctl(platform->uffd, UFFDIO_CONTINUE, &request)) {
		u64 done = max_t(s64, request.mapped, 0);

		if (errno == EEXIST) {
			some_present = true;
			done = HOSTED_PAGE_SIZE;
		} else if (errno != EAGAIN) {
			return -ENOMEM;
		}
		request.range.start += done;
		request.range.len -= done;
		request.mapped = 0;
	}
	return some_present;
}

static void write_protect(struct gc_platform *platform, const struct gc_extent *extent, bool on)
{
	struct uffdio_writeprotect request = {
		.range = range_of(platform, extent),
		.mode = on ? UFFDIO_WRITEPROTECT_MODE_WP : UFFDIO_WRITEPROTECT_MODE_DONTWAKE,
	};

	/* An absent page is as safe as a protected one, and the next fault brings it back. */
	if (ioctl(platform->uffd, UFFDIO_WRITEPROTECT, &request))
		plat_unmap(platform, extent);
}

void plat_map(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct gc_platform *platform = mapper->platform;
	int result;

	if (!extent->size)
		return;
	result = populate(platform, extent);
	if (!result)
		result = map_absent(platform, range_of(platform, extent), writable);
	if (result < 0)
		mapper->error = result;
	else if (result && writable)
		write_protect(platform, extent, false);
}

/*
 * Lifting the protection leaves a fault of the kernel's own on each page. For many pages it is
 * cheaper to map them afresh, which costs one more TLB flush.
 */
void plat_protect(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct gc_platform *platform = mapper->platform;

	if (writable && extent->size > REMAP_ABOVE) {
		plat_unmap(platform, extent);
		plat_map(mapper, extent, true);
		return;
	}
	write_protect(platform, extent, !writable);
	if (writable && extent->size > HOSTED_PAGE_SIZE)
		madvise((void *)range_of(platform, extent).start, extent->size,
			MADV_POPULATE_WRITE);
}

void plat_unmap(struct gc_platform *platform, const struct gc_extent *extent)
{
	struct uffdio_range range = range_of(platform, extent);

	/* Unlike MADV_DONTNEED, this works in a program that has called mlockall(). */
	if (platform->base)
		madvise((void *)range.start, range.len, MADV_DONTNEED_LOCKED);
}
