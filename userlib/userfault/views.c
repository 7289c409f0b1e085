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

#include "userfault.h"

/* From Linux 6.4. */
#ifndef UFFDIO_CONTINUE_MODE_WP
#define UFFDIO_CONTINUE_MODE_WP ((__u64)1 << 1)
#endif

/* In the kernel, a released region's memory is someone else's. */
#ifdef INPROC_ASAN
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
	bitmap_set(written, extent->offset % GCHEAP_REGION_SIZE / INPROC_PAGE_SIZE,
		   extent->size / INPROC_PAGE_SIZE);
}

int userfault_open_traps(struct userfault *engine)
{
	struct uffdio_api api = {
		.api = UFFD_API,
		.features = UFFD_FEATURE_SIGBUS | UFFD_FEATURE_MISSING_SHMEM |
			    UFFD_FEATURE_MINOR_SHMEM | UFFD_FEATURE_WP_HUGETLBFS_SHMEM,
	};

	engine->uffd = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
	if (engine->uffd < 0)
		return errno == EINVAL ? -ENOSYS : -errno;
	return ioctl(engine->uffd, UFFDIO_API, &api) ? -ENOSYS : 0;
}

/* A core dump would fill every hole of the span. */
static void *map_span(struct userfault *engine, void *address, int flags)
{
	void *span = mmap(address, engine->span, PROT_READ | PROT_WRITE, MAP_SHARED | flags,
			  engine->memfd, 0);

	if (span == MAP_FAILED)
		return NULL;
	madvise(span, engine->span, MADV_DONTDUMP);
	return span;
}

int userfault_open_memory(struct userfault *engine, u32 span_shift)
{
	engine->span = BIT_ULL(span_shift);
	engine->memfd = memfd_create("gcheap", MFD_CLOEXEC);
	if (engine->memfd < 0 || ftruncate(engine->memfd, engine->span))
		return -errno;
	engine->memory = map_span(engine, NULL, 0);
	return engine->memory ? 0 : -errno;
}

void userfault_unmap_memory(struct userfault *engine)
{
	ASAN_UNPOISON_MEMORY_REGION(engine->memory, engine->released_end);
	munmap(engine->memory, engine->span);
}

int userfault_map_views(struct userfault *engine, u64 base)
{
	struct uffdio_register traps = {
		.range = { base, GCHEAP_NR_VIEWS * engine->span },
		.mode = UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_MINOR |
			UFFDIO_REGISTER_MODE_WP,
	};

	for (int view = 0; view < GCHEAP_NR_VIEWS; view++)
		if (!map_span(engine, (void *)(base + view * engine->span), MAP_FIXED))
			return -errno;
	if (madvise((void *)base, traps.range.len, MADV_DONTFORK) ||
	    madvise(engine->memory, engine->span, MADV_DONTFORK) ||
	    ioctl(engine->uffd, UFFDIO_REGISTER, &traps))
		return -errno;
	engine->platform.base = base;
	return 0;
}

/* The C library's fallocate() is a cancellation point, and our callers hold locks. */
static int change_holes(struct userfault *engine, int mode, u64 offset, u64 size)
{
	while (syscall(SYS_fallocate, engine->memfd, mode, offset, size))
		if (errno != EINTR)
			return -ENOMEM;
	return 0;
}

struct gc_frames *plat_commit(struct gc_platform *platform, u32 index, void **memory)
{
	struct userfault *engine = userfault_of(platform);
	struct gc_frames *frames = plat_alloc(platform, sizeof(*frames));

	if (!frames)
		return NULL;
	frames->offset = (u64)index << GCHEAP_REGION_SHIFT;
	*memory = engine->memory + frames->offset;
	ASAN_UNPOISON_MEMORY_REGION(*memory, GCHEAP_REGION_SIZE);
	return frames;
}

void plat_release(struct gc_platform *platform, struct gc_frames *frames)
{
	struct userfault *engine = userfault_of(platform);

	/* A heap that is being closed may be a clone, whose bytes now belong to the child. */
	if (READ_ONCE(platform->running)) {
		change_holes(engine, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, frames->offset,
			     GCHEAP_REGION_SIZE);
		ASAN_POISON_MEMORY_REGION(engine->memory + frames->offset, GCHEAP_REGION_SIZE);
		engine->released_end = max(engine->released_end,
					   frames->offset + GCHEAP_REGION_SIZE);
	}
	plat_free(platform, frames, sizeof(*frames));
}

static int populate(struct userfault *engine, const struct gc_extent *extent)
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
	error = change_holes(engine, 0, frames->offset + __ffs(missing) * GCHEAP_BLOCK_SIZE,
			     (__fls(missing) - __ffs(missing) + 1) * GCHEAP_BLOCK_SIZE);
	if (!error)
		__atomic_fetch_or(&frames->populated, missing, __ATOMIC_RELAXED);
	return error;
}

static struct uffdio_range range_of(struct userfault *engine, const struct gc_extent *extent)
{
	return (struct uffdio_range){
		.start = engine->platform.base + extent->view * engine->span + extent->offset,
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
static int map_absent(struct userfault *engine, struct uffdio_range range, bool writable)
{
	struct uffdio_continue request = {
		.range = range,
		.mode = UFFDIO_CONTINUE_MODE_DONTWAKE | (writable ? 0 : UFFDIO_CONTINUE_MODE_WP),
	};
	bool some_present = false;

	while (request.range.len && ioctl(engine->uffd, UFFDIO_CONTINUE, &request)) {
		u64 done = max_t(s64, request.mapped, 0);

		if (errno == EEXIST) {
			some_present = true;
			done = INPROC_PAGE_SIZE;
		} else if (errno != EAGAIN) {
			return -ENOMEM;
		}
		request.range.start += done;
		request.range.len -= done;
		request.mapped = 0;
	}
	return some_present;
}

static void write_protect(struct userfault *engine, const struct gc_extent *extent, bool on)
{
	struct uffdio_writeprotect request = {
		.range = range_of(engine, extent),
		.mode = on ? UFFDIO_WRITEPROTECT_MODE_WP : UFFDIO_WRITEPROTECT_MODE_DONTWAKE,
	};

	/* An absent page is as safe as a protected one, and the next fault brings it back. */
	if (ioctl(engine->uffd, UFFDIO_WRITEPROTECT, &request))
		plat_unmap(&engine->platform, extent);
}

void plat_map(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct userfault *engine = userfault_of(mapper->platform);
	int result;

	if (!extent->size)
		return;
	result = populate(engine, extent);
	if (!result)
		result = map_absent(engine, range_of(engine, extent), writable);
	if (result < 0)
		mapper->error = result;
	else if (result && writable)
		write_protect(engine, extent, false);
}

/*
 * Lifting the protection leaves a fault of the kernel's own on each page. For many pages it is
 * cheaper to map them afresh, which costs one more TLB flush.
 */
void plat_protect(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct userfault *engine = userfault_of(mapper->platform);

	if (writable && extent->size > REMAP_ABOVE) {
		plat_unmap(mapper->platform, extent);
		plat_map(mapper, extent, true);
		return;
	}
	write_protect(engine, extent, !writable);
	if (writable && extent->size > INPROC_PAGE_SIZE)
		madvise((void *)range_of(engine, extent).start, extent->size, MADV_POPULATE_WRITE);
}

void plat_unmap(struct gc_platform *platform, const struct gc_extent *extent)
{
	struct userfault *engine = userfault_of(platform);
	struct uffdio_range range = range_of(engine, extent);

	/* Unlike MADV_DONTNEED, this works in a program that has called mlockall(). */
	if (engine->platform.base)
		madvise((void *)range.start, range.len, MADV_DONTNEED_LOCKED);
}
