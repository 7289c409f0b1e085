// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The page-table entries of the views.
 *
 * An extent lies in one region, and so in one page table, which a batch locks once. Adding an entry
 * or write access needs no TLB flush on x86. Where the kernel has its helpers for dirty pages, they
 * take write access away and gather dirty bits. Elsewhere a module can flush only by unmapping, so
 * that is how write access goes, and nothing is gathered.
 *
 * A mapper's context is the VMA in a fault, the mm while mmap_lock is held for a batch, or NULL.
 */
#include <linux/bitmap.h>
#include <linux/pgtable.h>

#include "device.h"

/**
 * struct batch - the entries of one extent, as apply_to_page_range() walks them
 * @vma: the three views
 * @pages: the region's
 * @writable: the access to give
 * @present: the region's pages that have an entry
 * @first_writable: the lowest address with a writable entry, or 0
 * @last_writable: the highest
 */
struct batch {
	struct vm_area_struct *vma;
	struct page **pages;
	bool writable;
	unsigned long *present;
	unsigned long first_writable;
	unsigned long last_writable;
};

void plat_map_begin(struct gc_platform *platform, struct gc_mapper *mapper)
{
	*mapper = (struct gc_mapper){ .platform = platform };
	/* Only the owner's threads map, so the address space cannot go away meanwhile. */
	if (!gcheap_is_owner(platform) || mmap_read_lock_killable(platform->mm))
		return;
	mapper->context = platform->mm;
	gcheap_spend_deposits(platform);
}

void plat_map_end(struct gc_mapper *mapper)
{
	if (!mapper->context)
		return;
	gcheap_spend_deposits(mapper->platform);
	mmap_read_unlock(mapper->platform->mm);
}

static unsigned long distance_of(const struct gc_platform *platform, const struct gc_extent *extent)
{
	return extent->view * platform->span + extent->offset;
}

static unsigned long address_of(const struct gc_platform *platform, const struct gc_extent *extent)
{
	return platform->base + distance_of(platform, extent);
}

static unsigned int page_in_region(unsigned long address)
{
	return (address >> PAGE_SHIFT) % GCHEAP_REGION_PAGES;
}

/* An entry that strayed from its region's own place would outlive the frame that it maps. */
static bool is_sound(const struct gc_platform *platform, const struct gc_extent *extent)
{
	u64 start = extent->offset - ((u64)extent->frames->index << GCHEAP_REGION_SHIFT);

	return extent->view < GCHEAP_NR_VIEWS && extent->offset < platform->span &&
	       PAGE_ALIGNED(extent->offset | extent->size) && start < GCHEAP_REGION_SIZE &&
	       extent->size <= GCHEAP_REGION_SIZE - start;
}

/* The VMA that holds @extent, if @mapper has it locked. */
static struct vm_area_struct *vma_of(const struct gc_mapper *mapper, const struct gc_extent *extent)
{
	const struct gc_platform *platform = mapper->platform;
	int area = extent->view == GCHEAP_RAW ? GCHEAP_AREA_RAW : GCHEAP_AREA_VIEWS;
	struct vm_area_struct *vma;

	if (!mapper->context || !extent->size || WARN_ON_ONCE(!is_sound(platform, extent)))
		return NULL;
	if (mapper->context == platform->mm)
		vma = vma_lookup(platform->mm, address_of(platform, extent));
	else
		vma = mapper->context;
	return vma && gcheap_area_of(platform, vma) == area ? vma : NULL;
}

/* Accessed and dirty from the start, which spares the CPU from setting them. */
static void set_entry(const struct batch *batch, pte_t *slot, unsigned long address)
{
	struct page *page = batch->pages[page_in_region(address)];
	pte_t entry = pfn_pte(page_to_pfn(page), batch->vma->vm_page_prot);

	entry = batch->writable ? pte_mkdirty(pte_mkwrite_novma(entry)) : pte_wrprotect(entry);
	set_pte_at(batch->vma->vm_mm, address, slot, pte_mkspecial(pte_mkyoung(entry)));
}

static int add_entry(pte_t *slot, unsigned long address, void *data)
{
	const struct batch *batch = data;
	pte_t old = ptep_get(slot);

	if (!pte_present(old) || (batch->writable && !pte_write(old)))
		set_entry(batch, slot, address);
	return 0;
}

static int allow_writes(pte_t *slot, unsigned long address, void *data)
{
	return pte_present(ptep_get(slot)) ? add_entry(slot, address, data) : 0;
}

static int survey_entry(pte_t *slot, unsigned long address, void *data)
{
	struct batch *batch = data;
	pte_t entry = ptep_get(slot);

	if (!pte_present(entry))
		return 0;
	__set_bit(page_in_region(address), batch->present);
	if (pte_write(entry)) {
		batch->first_writable = batch->first_writable ?: address;
		batch->last_writable = address;
	}
	return 0;
}

static int restore_entry(pte_t *slot, unsigned long address, void *data)
{
	const struct batch *batch = data;

	return test_bit(page_in_region(address), batch->present) ? add_entry(slot, address, data) :
								   0;
}

static int walk(struct batch *batch, unsigned long address, unsigned long size, pte_fn_t visit)
{
	return apply_to_page_range(batch->vma->vm_mm, address, size, visit, batch);
}

/* Flushes only the stretch that has writable entries, and nothing if there are none. */
static int forbid_writes(struct batch *batch, unsigned long address, unsigned long size)
{
	DECLARE_BITMAP(present, GCHEAP_REGION_PAGES) = {};
	struct batch survey = { .vma = batch->vma, .pages = batch->pages, .present = present };
	int error = walk(&survey, address, size, survey_entry);

	/* The walk fails only when there is no page table, and so nothing to protect. */
	if (error || !survey.first_writable)
		return 0;
	size = survey.last_writable + PAGE_SIZE - survey.first_writable;
	unmap_mapping_range(survey.vma->vm_file->f_mapping,
			    survey.first_writable - survey.vma->vm_start, size, true);
	return walk(&survey, survey.first_writable, size, restore_entry);
}

/* A shared futex is known by its page's inode and index. Raw pages are always writable. */
static int map_raw(struct vm_area_struct *vma, struct gc_frames *frames, unsigned long address,
		   unsigned long size)
{
	frames->in_raw_view = true;
	for (unsigned long end = address + size; address < end; address += PAGE_SIZE) {
		struct page *page = frames->pages[page_in_region(address)];
		struct folio *folio = page_folio(page);
		int error;

		folio->index = vma->vm_pgoff + ((address - vma->vm_start) >> PAGE_SHIFT);
		WRITE_ONCE(folio->mapping, vma->vm_file->f_mapping);
		error = vm_insert_page(vma, address, page);
		if (error && error != -EBUSY)
			return error;
	}
	return 0;
}

void plat_map(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct batch batch = { vma_of(mapper, extent), extent->frames->pages, writable };
	unsigned long address = address_of(mapper->platform, extent);
	int error;

	if (!batch.vma)
		return;
	/* The region may be newer than the mapper. */
	if (mapper->context == mapper->platform->mm)
		gcheap_spend_deposits(mapper->platform);
	if (extent->view == GCHEAP_RAW)
		error = map_raw(batch.vma, extent->frames, address, extent->size);
	else
		error = walk(&batch, address, extent->size, add_entry);
	if (error)
		mapper->error = error;
}

static __always_inline bool has_dirty_helpers(const struct gc_platform *platform)
{
	return IS_ENABLED(CONFIG_MAPPING_DIRTY_HELPERS) &&
	       !(gc_heap_config(platform->heap)->flags & GCHEAP_BASIC_TRACKING);
}

u8 plat_tracking(struct gc_platform *platform, u32 *write_ns)
{
	*write_ns = 0;
	return IS_ENABLED(CONFIG_MAPPING_DIRTY_HELPERS) ? GCHEAP_DIRTY_BITS : GCHEAP_WRITE_FAULTS;
}

/*
 * The helper clears each bit atomically, and flushes the TLB before it returns. Until then a CPU may
 * write through an entry that it holds as dirty, but only to a page that is reported.
 */
void plat_gather(struct gc_platform *platform, const struct gc_extent *extent,
		 unsigned long *written, bool clear)
{
	pgoff_t first = distance_of(platform, extent) >> PAGE_SHIFT, start = 0, end = 0;

	if (IS_ENABLED(CONFIG_MAPPING_DIRTY_HELPERS) && !WARN_ON_ONCE(!is_sound(platform, extent)))
		clean_record_shared_mapping_range(
			platform->inode->i_mapping, first, extent->size >> PAGE_SHIFT,
			round_down(first, GCHEAP_REGION_PAGES), written, &start, &end);
}

void plat_protect(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable)
{
	struct batch batch = { vma_of(mapper, extent), extent->frames->pages, writable };
	unsigned long address = address_of(mapper->platform, extent);
	int error;

	/* This leaves the dirty bits, which a zap would drop. */
	if (!writable && has_dirty_helpers(mapper->platform) && extent->view != GCHEAP_RAW) {
		wp_shared_mapping_range(mapper->platform->inode->i_mapping,
					distance_of(mapper->platform, extent) >> PAGE_SHIFT,
					extent->size >> PAGE_SHIFT);
		return;
	}
	if (!batch.vma || extent->view == GCHEAP_RAW) {
		if (!writable)
			plat_unmap(mapper->platform, extent);
		return;
	}
	if (writable)
		error = walk(&batch, address, extent->size, allow_writes);
	else
		error = forbid_writes(&batch, address, extent->size);
	if (error)
		mapper->error = error;
}

/* This goes through the inode's list of mappings, so it needs neither a VMA nor the mm. */
void plat_unmap(struct gc_platform *platform, const struct gc_extent *extent)
{
	/* A length of zero would mean "to the end". */
	if (extent->size)
		unmap_mapping_range(platform->inode->i_mapping, distance_of(platform, extent),
				    extent->size, true);
}
