// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's memory: regions of page frames, and the collector's own tables.
 *
 * Each byte is charged three times over: to the cgroup, to the user's quota, and to the owner's
 * RSS, which is what steers the OOM killer to the right process.
 */
#include <linux/cleanup.h>
#include <linux/pagemap.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "device.h"

#define REGION_ORDER  (GCHEAP_REGION_SHIFT - PAGE_SHIFT)
#define KMALLOC_LIMIT (PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)

#define GFP_HEAP (GCHEAP_GFP | __GFP_ZERO)
/* Single pages will do as well, so a whole block is not worth much reclaim. */
#define GFP_BLOCK (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN | __GFP_NORETRY)

static void update_rss(struct gc_platform *platform)
{
	long resident = platform->in_rss ? platform->bytes >> PAGE_SHIFT : 0;

	lockdep_assert_held(&platform->lock);
	if (resident == platform->resident)
		return;
	/* add_mm_counter() would need a tracepoint that is not exported. */
	percpu_counter_add(&platform->mm->rss_stat[MM_SHMEMPAGES], resident - platform->resident);
	platform->resident = resident;
}

void gcheap_count_in_rss(struct gc_platform *platform, bool counted)
{
	spin_lock(&platform->lock);
	platform->in_rss = counted;
	update_rss(platform);
	spin_unlock(&platform->lock);
}

static void add_bytes(struct gc_platform *platform, long bytes)
{
	spin_lock(&platform->lock);
	WRITE_ONCE(platform->bytes, platform->bytes + bytes);
	update_rss(platform);
	spin_unlock(&platform->lock);
}

static bool charge(struct gc_platform *platform, long bytes)
{
	if (!gcheap_quota_take(&platform->quota, GCHEAP_QUOTA_MEMORY, bytes))
		return false;
	add_bytes(platform, bytes);
	return true;
}

static void uncharge(struct gc_platform *platform, long bytes)
{
	add_bytes(platform, -bytes);
	gcheap_quota_give(&platform->quota, GCHEAP_QUOTA_MEMORY, bytes);
}

static size_t footprint(size_t size)
{
	return size > KMALLOC_LIMIT ? PAGE_ALIGN(size) : kmalloc_size_roundup(size);
}

void *plat_alloc(struct gc_platform *platform, size_t size)
{
	void *memory;

	if (size > GCHEAP_MAX_HEAP || !charge(platform, footprint(size)))
		return NULL;
	memory = size > KMALLOC_LIMIT ? __vmalloc(size, GFP_HEAP) : kvmalloc(size, GFP_HEAP);
	if (!memory)
		uncharge(platform, footprint(size));
	return memory;
}

void plat_free(struct gc_platform *platform, void *memory, size_t size)
{
	kvfree(memory);
	uncharge(platform, footprint(size));
}

static void *take_block(struct page **pages)
{
	struct page *first = alloc_pages(GFP_BLOCK, REGION_ORDER);

	if (!first)
		return NULL;
	split_page(first, REGION_ORDER);
	for (unsigned int i = 0; i < GCHEAP_REGION_PAGES; i++)
		pages[i] = first + i;
	return page_address(first);
}

static void *take_single_pages(struct page **pages)
{
	void *memory = NULL;
	unsigned int taken;

	for (taken = 0; taken < GCHEAP_REGION_PAGES; taken++) {
		pages[taken] = alloc_page(GFP_HEAP);
		if (!pages[taken])
			break;
	}
	if (taken == GCHEAP_REGION_PAGES)
		memory = vmap(pages, taken, VM_MAP, PAGE_KERNEL);
	if (!memory)
		release_pages(pages, taken);
	return memory;
}

#define RECORD_BYTES (GCHEAP_REGION_PAGES * sizeof(struct page *) + sizeof(struct gc_frames))

static struct gc_frames *new_record(struct gc_platform *platform, u32 index)
{
	struct gc_frames *frames __free(kfree) = kmalloc(sizeof(*frames), GFP_HEAP);
	struct page **pages __free(kfree) = kmalloc_array(GCHEAP_REGION_PAGES, sizeof(*pages),
							  GFP_HEAP);

	if (!frames || !pages || !charge(platform, RECORD_BYTES))
		return NULL;
	frames->pages = no_free_ptr(pages);
	frames->index = index;
	INIT_LIST_HEAD(&frames->deposit);
	return no_free_ptr(frames);
}

static void free_record(struct gc_platform *platform, struct gc_frames *frames)
{
	gcheap_refund_deposit(frames);
	kfree(frames->pages);
	kfree(frames);
	uncharge(platform, RECORD_BYTES);
}

static bool fill(struct gc_platform *platform, struct gc_frames *frames)
{
	if (!charge(platform, GCHEAP_REGION_SIZE))
		return false;
	frames->memory = take_block(frames->pages) ?: take_single_pages(frames->pages);
	if (!frames->memory)
		uncharge(platform, GCHEAP_REGION_SIZE);
	return frames->memory;
}

struct gc_frames *plat_commit(struct gc_platform *platform, u32 index, void **memory)
{
	struct gc_frames *frames = new_record(platform, index);

	if (!frames)
		return NULL;
	if (!gcheap_take_deposit(frames) || !fill(platform, frames)) {
		free_record(platform, frames);
		return NULL;
	}
	scoped_guard(mutex, &platform->frames_lock) {
		list_add(&frames->link, &platform->frames);
		list_add(&frames->depositor, &platform->depositors);
	}
	/* The caller's locks come after this one. If it is not to be had, the next mapper has it. */
	if (gcheap_is_owner(platform) && mmap_read_trylock(platform->mm)) {
		gcheap_spend_deposits(platform);
		mmap_read_unlock(platform->mm);
	}
	*memory = frames->memory;
	return frames;
}

/* I/O may still hold such a page, and looks at its mapping under the page lock to dirty it. */
static void disown_raw_pages(struct gc_frames *frames)
{
	for (unsigned int i = 0; i < GCHEAP_REGION_PAGES; i++) {
		struct folio *folio = page_folio(frames->pages[i]);

		if (!folio->mapping)
			continue;
		folio_lock(folio);
		WRITE_ONCE(folio->mapping, NULL);
		folio_unlock(folio);
	}
}

/* The pages are in no view. */
static void empty(struct gc_platform *platform, struct gc_frames *frames)
{
	if (!frames->memory)
		return;
	if (frames->in_raw_view)
		disown_raw_pages(frames);
	if (is_vmalloc_addr(frames->memory))
		vunmap(frames->memory);
	release_pages(frames->pages, GCHEAP_REGION_PAGES);
	frames->memory = NULL;
	uncharge(platform, GCHEAP_REGION_SIZE);
	cond_resched();
}

void gcheap_empty_frames(struct gc_platform *platform)
{
	struct gc_frames *frames;

	unmap_mapping_range(platform->inode->i_mapping, 0, 0, true);
	guard(mutex)(&platform->frames_lock);
	list_for_each_entry(frames, &platform->frames, link) {
		gcheap_refund_deposit(frames);
		empty(platform, frames);
	}
}

void plat_release(struct gc_platform *platform, struct gc_frames *frames)
{
	struct gc_extent extent = {
		.frames = frames,
		.offset = (u64)frames->index << GCHEAP_REGION_SHIFT,
		.size = GCHEAP_REGION_SIZE,
	};

	scoped_guard(mutex, &platform->frames_lock) {
		list_del(&frames->link);
		list_del(&frames->depositor);
	}
	for (extent.view = 0; extent.view < GCHEAP_NR_VIEWS; extent.view++)
		plat_unmap(platform, &extent);
	empty(platform, frames);
	free_record(platform, frames);
}
