// SPDX-License-Identifier: MIT
/*
 * Regions of the one mapping. It starts with no access, so that mlockall() and core dumps pass over
 * what was never used. A released region stays accessible: holes would use up the process's mappings.
 */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "hosted.h"

/**
 * struct gc_frames - a committed region
 * @offset: where it starts
 * @populated: a bit for each block that has been faulted in ahead of the program
 */
struct gc_frames {
	u64 offset;
	u64 populated;
};

struct gc_frames *plat_commit(struct gc_platform *platform, u32 index, void **memory)
{
	struct gc_frames *frames = plat_alloc(platform, sizeof(*frames));
	struct hosted *hosted = hosted_of(platform);
	u64 offset = (u64)index << GCHEAP_REGION_SHIFT;

	if (!frames)
		return NULL;
	frames->offset = offset;
	*memory = hosted->memory + offset;
	if (hosted_reveal(hosted, offset, GCHEAP_REGION_SIZE) ||
	    mprotect(*memory, GCHEAP_REGION_SIZE, PROT_READ | PROT_WRITE)) {
		plat_free(platform, frames, sizeof(*frames));
		return NULL;
	}
	WRITE_ONCE(hosted->reach, max(hosted->reach, offset + GCHEAP_REGION_SIZE));
	return frames;
}

/* MADV_DONTNEED refuses locked memory, and before Linux 5.18 nothing else takes it. */
static bool discard(void *start, size_t size)
{
	if (!madvise(start, size, MADV_DONTNEED) || !madvise(start, size, MADV_DONTNEED_LOCKED))
		return true;
	/* Sanitizers make the C library's munlock() do nothing. */
	if (syscall(SYS_munlock, start, size) || madvise(start, size, MADV_DONTNEED))
		return false;
	syscall(SYS_mlock2, start, size, MLOCK_ONFAULT);
	return true;
}

void plat_release(struct gc_platform *platform, struct gc_frames *frames)
{
	struct hosted *hosted = hosted_of(platform);
	char *start = hosted->memory + frames->offset;

	/* A heap that is being closed is about to be unmapped. */
	if (inproc_is_running(platform)) {
		if (!discard(start, GCHEAP_REGION_SIZE) &&
		    !hosted_reveal(hosted, frames->offset, GCHEAP_REGION_SIZE))
			memset(start, 0, GCHEAP_REGION_SIZE);
		hosted_hide(hosted, frames->offset, GCHEAP_REGION_SIZE);
	}
	plat_free(platform, frames, sizeof(*frames));
}

void plat_map_begin(struct gc_platform *platform, struct gc_mapper *mapper)
{
	*mapper = (struct gc_mapper){ .platform = platform };
}

void plat_map_end(struct gc_mapper *mapper)
{
}

/* One system call is cheaper than a fault for each page. If it fails, the faults still come. */
static void populate(struct hosted *hosted, const struct gc_extent *extent)
{
	struct gc_frames *frames = extent->frames;
	u64 start = extent->offset - frames->offset;
	u64 first = DIV_ROUND_UP(start, GCHEAP_BLOCK_SIZE);
	u64 end = (start + extent->size) / GCHEAP_BLOCK_SIZE;
	u64 missing = first < end ? GENMASK_ULL(end - 1, first) & ~READ_ONCE(frames->populated) : 0;

	static_assert(GCHEAP_REGION_SIZE / GCHEAP_BLOCK_SIZE == 64);
	if (!missing)
		return;
	__atomic_fetch_or(&frames->populated, missing, __ATOMIC_RELAXED);
	madvise(hosted->memory + frames->offset + __ffs(missing) * GCHEAP_BLOCK_SIZE,
		(__fls(missing) - __ffs(missing) + 1) * GCHEAP_BLOCK_SIZE, MADV_POPULATE_WRITE);
}

void plat_map(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct hosted *hosted = hosted_of(mapper->platform);
	int error = hosted_reveal(hosted, extent->offset, extent->size);

	if (error)
		mapper->error = error;
	else if (writable && extent->frames)
		populate(hosted, extent);
}

void plat_unmap(struct gc_platform *platform, const struct gc_extent *extent)
{
	hosted_hide(hosted_of(platform), extent->offset, extent->size);
}
