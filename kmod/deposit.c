// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The page tables of a region, which are paid for and made when it is committed.
 *
 * The kernel allocates a page table in a way that calls the OOM killer, and in a fault it does so
 * before it asks the module. So a region takes a deposit of pages, which may be refused, and before
 * the program can touch it trades them for a table in every view. The tables last as long as the
 * views do.
 */
#include <linux/cleanup.h>
#include <linux/sched/mm.h>

#include "device.h"

/* Two levels for each view. The upper one is seldom needed, which leaves the owner a margin. */
#define DEPOSIT_PAGES (2 * GCHEAP_NR_VIEWS)

void gcheap_refund_deposit(struct gc_frames *frames)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, &frames->deposit, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
}

bool gcheap_take_deposit(struct gc_frames *frames)
{
	for (unsigned int i = 0; i < DEPOSIT_PAGES; i++) {
		struct page *page = alloc_page(GCHEAP_GFP);

		if (!page)
			return false;
		list_add(&page->lru, &frames->deposit);
	}
	return true;
}

static int leave_empty(pte_t *slot, unsigned long address, void *data)
{
	return 0;
}

/* This fails only if the machine's reserves are gone too, and leaves the table to its first use. */
static void make_table(struct gc_platform *platform, unsigned long address)
{
	struct vm_area_struct *vma = vma_lookup(platform->mm, address);
	unsigned int flags;

	if (!vma || gcheap_area_of(platform, vma) < 0)
		return;
	/* May pass a limit, and neither reclaims nor kills: right for one who is about to free more. */
	flags = memalloc_noreclaim_save();
	apply_to_page_range(platform->mm, address, PAGE_SIZE, leave_empty, NULL);
	memalloc_noreclaim_restore(flags);
}

void gcheap_spend_deposits(struct gc_platform *platform)
{
	struct gc_frames *frames, *next;

	mmap_assert_locked(platform->mm);
	if (list_empty_careful(&platform->depositors))
		return;
	guard(mutex)(&platform->frames_lock);
	list_for_each_entry_safe(frames, next, &platform->depositors, depositor) {
		unsigned long address = platform->base +
					((u64)frames->index << GCHEAP_REGION_SHIFT);

		for (unsigned int view = 0; view < GCHEAP_NR_VIEWS; view++)
			make_table(platform, address + view * platform->span);
		gcheap_refund_deposit(frames);
		/* Last, so that whoever finds the list empty finds the tables too. */
		list_del_init_careful(&frames->depositor);
		cond_resched();
	}
}
