// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's two mappings, and the faults on them.
 *
 * The three views are one VM_PFNMAP area, so that nothing can pin a page and write to it behind the
 * barrier's back. The raw view is backed by pages, so that I/O and futexes work there. Neither can
 * be split, moved or protected, and the heap dies with the first to be unmapped.
 */
#include <linux/compat.h>
#include <linux/pid.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "device.h"

#define AREA_ACCESS (VM_READ | VM_WRITE | VM_SHARED)
#define AREA_FLAGS  (VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP)

const struct gc_engine plat_engine = { .id = GCHEAP_KERNEL, .has_views = true };

/* Which area has the addresses and the offset of @vma, or -1. */
static int area_by_place(const struct gc_platform *platform, const struct vm_area_struct *vma)
{
	unsigned long distance = vma->vm_start - platform->base;
	unsigned long size = vma->vm_end - vma->vm_start;
	unsigned long raw = GCHEAP_RAW * platform->span;

	if (vma->vm_pgoff != distance >> PAGE_SHIFT)
		return -1;
	if (distance == 0 && size == raw)
		return GCHEAP_AREA_VIEWS;
	if (distance == raw && size == platform->span)
		return GCHEAP_AREA_RAW;
	return -1;
}

/* mremap() makes a copy before it can be refused, and MADV_DOFORK can pass the raw view on. */
int gcheap_area_of(const struct gc_platform *platform, const struct vm_area_struct *vma)
{
	if (!vma->vm_file || vma->vm_file->f_mapping != platform->inode->i_mapping ||
	    vma->vm_mm != platform->mm)
		return -1;
	return area_by_place(platform, vma);
}

static bool takes_faults(const struct gc_platform *platform, const struct vm_area_struct *vma)
{
	return gcheap_reached(platform, GCHEAP_STAGE_RUNNING) && gcheap_area_of(platform, vma) >= 0;
}

/*
 * Also serves as pfn_mkwrite. The collector changes the entry itself, under its own lock: left to
 * the caller, the change could come after a later write-protection and undo it.
 */
static vm_fault_t area_fault(struct vm_fault *vmf)
{
	struct gc_platform *platform = vmf->vma->vm_private_data;
	struct gc_mapper mapper = { .platform = platform, .context = vmf->vma };
	int error;

	if (!takes_faults(platform, vmf->vma))
		return VM_FAULT_SIGSEGV;
	/* A system call repeats its access without looking at signals. */
	if (!(vmf->flags & FAULT_FLAG_USER) && fatal_signal_pending(current))
		return VM_FAULT_SIGBUS;
	if (!gcheap_enter(platform))
		return VM_FAULT_SIGBUS;
	error = gc_fault(platform->heap, &mapper, vmf->real_address - platform->base,
			 vmf->flags & FAULT_FLAG_WRITE);
	gcheap_leave(platform);
	if (likely(!error))
		return VM_FAULT_NOPAGE;
	return error == -EFAULT ? VM_FAULT_SIGSEGV : vmf_error(error);
}

/* Having this operation is what lets faults run under the VMA's lock in place of mmap_lock. */
static vm_fault_t area_map_pages(struct vm_fault *vmf, pgoff_t first, pgoff_t last)
{
	return 0;
}

static int area_access(struct vm_area_struct *vma, unsigned long address, void *buffer, int size,
		       int write)
{
	struct gc_platform *platform = vma->vm_private_data;
	int error;

	if (write || !takes_faults(platform, vma) || !gcheap_enter(platform))
		return -EFAULT;
	size = min_t(unsigned long, size, PAGE_SIZE - offset_in_page(address));
	error = gc_peek(platform->heap, address - platform->base, buffer, size);
	gcheap_leave(platform);
	return error < 0 ? -EFAULT : size;
}

static void area_close(struct vm_area_struct *vma)
{
	struct gc_platform *platform = vma->vm_private_data;
	int area = gcheap_area_of(platform, vma);

	if (area < 0)
		return;
	gcheap_kill(platform);
	/* The kernel checks that a dying address space's counters are back at zero. */
	if (area == GCHEAP_AREA_VIEWS)
		gcheap_count_in_rss(platform, false);
}

static int refuse_split(struct vm_area_struct *vma, unsigned long address)
{
	return -EINVAL;
}

static int refuse_mremap(struct vm_area_struct *vma)
{
	return -EINVAL;
}

static int refuse_mprotect(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			   unsigned long flags)
{
	return -EACCES;
}

static const struct vm_operations_struct views_operations = {
	.close = area_close,
	.may_split = refuse_split,
	.mremap = refuse_mremap,
	.mprotect = refuse_mprotect,
	.fault = area_fault,
	.map_pages = area_map_pages,
	.pfn_mkwrite = area_fault,
	.access = area_access,
};

/* With a mkwrite operation the kernel would refuse to pin these pages for long. */
static const struct vm_operations_struct raw_operations = {
	.close = area_close,
	.may_split = refuse_split,
	.mremap = refuse_mremap,
	.mprotect = refuse_mprotect,
	.fault = area_fault,
	.map_pages = area_map_pages,
};

/* The first process to map an area becomes the owner. */
static int claim(struct gc_platform *platform, struct mm_struct *mm, enum gcheap_area area)
{
	lockdep_assert_held(&platform->lock);
	if (platform->mm && platform->mm != mm)
		return -EPERM;
	if (platform->mapped & BIT(area))
		return -EBUSY;
	if (!platform->mm) {
		mmgrab(mm);
		WRITE_ONCE(platform->mm, mm);
		platform->owner = get_pid(task_tgid(current));
	}
	WRITE_ONCE(platform->mapped, platform->mapped | BIT(area));
	return 0;
}

int gcheap_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct gc_platform *platform = file->private_data;
	int area, error;

	if (in_compat_syscall() || !gcheap_reached(platform, GCHEAP_STAGE_MADE))
		return -EINVAL;
	area = area_by_place(platform, vma);
	if (area < 0 || (vma->vm_flags & AREA_ACCESS) != AREA_ACCESS)
		return -EINVAL;
	spin_lock(&platform->lock);
	error = claim(platform, vma->vm_mm, area);
	spin_unlock(&platform->lock);
	if (error)
		return error;

	vma->vm_private_data = platform;
	if (area == GCHEAP_AREA_RAW) {
		vm_flags_set(vma, AREA_FLAGS | VM_MIXEDMAP);
		vma->vm_ops = &raw_operations;
	} else {
		vm_flags_set(vma, AREA_FLAGS | VM_PFNMAP | VM_IO);
		vma->vm_ops = &views_operations;
		gcheap_count_in_rss(platform, true);
	}
	return 0;
}
