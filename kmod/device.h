/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * One open of /dev/gcheap, and what the module's files offer each other.
 *
 * Lock order: gc_platform.setup, gcheap_owner.lock, the mmap or VMA lock, the collector's locks,
 * gc_platform.frames_lock, and last the page lock, i_mmap_rwsem, the page-table locks and the
 * spinlocks here.
 */
#ifndef GCHEAP_DEVICE_H
#define GCHEAP_DEVICE_H

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "gc/platform.h"

#define GCHEAP_REGION_PAGES (GCHEAP_REGION_SIZE >> PAGE_SHIFT)

/* Reclaims, but then fails where it would call the OOM killer, since a collection may help. */
#define GCHEAP_GFP (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/* An open only ever moves down this list. */
enum gcheap_stage {
	GCHEAP_STAGE_OPEN,
	GCHEAP_STAGE_MADE,    /* it has a heap, which can be mapped */
	GCHEAP_STAGE_RUNNING, /* the heap takes faults and commands */
};

enum gcheap_area {
	GCHEAP_AREA_VIEWS,
	GCHEAP_AREA_RAW,
	GCHEAP_NR_AREAS
};

enum gcheap_resource {
	GCHEAP_QUOTA_HEAPS,
	GCHEAP_QUOTA_WORKERS,
	GCHEAP_QUOTA_MEMORY,
	GCHEAP_NR_QUOTAS
};

/**
 * struct gcheap_quota - a heap's claim on its user's allowance
 * @user: what all that user's heaps hold
 * @lifted: a bit for each enum gcheap_resource whose limit does not bind the heap's maker
 */
struct gcheap_quota {
	struct gcheap_user *user;
	unsigned long lifted;
};

/**
 * struct gc_platform - the state behind one open file
 * @heap: the collector's state, from GCHEAP_STAGE_MADE on
 * @mm: the owner's address space, held by mmgrab(); set once, by the first mmap()
 * @inode: gives the heap an address_space and futex keys of its own
 * @base: of the views
 * @span: the size of one view
 * @stage: enum gcheap_stage; read it with gcheap_reached()
 * @dead: the heap was killed
 * @id: names the heap in tracepoints and fdinfo
 * @users: one for the file, and one for each worker
 * @setup: orders the commands that make and start the heap
 * @workers: how many have been started; under @setup
 * @quota: from GCHEAP_STAGE_MADE on
 * @pollers: waiters in poll()
 * @followed: the owner's address space, from GCHEAP_STAGE_RUNNING on
 * @sibling: among the heaps of @followed
 * @entered: one for each worker and each call that may touch a region, and one until @closed
 * @closed: the owner has been killed
 * @frames_lock: covers the next two
 * @frames: of every committed region
 * @depositors: those of them that have no page tables yet
 * @lock: covers the setting of @mm and all that follows
 * @owner: the process that mapped the heap; set with @mm
 * @mapped: a bit for each enum gcheap_area that has ever been mapped
 * @bytes: kernel memory held for the heap
 * @resident: the pages of it that the owner's RSS now includes
 * @in_rss: the views are mapped, so @resident follows @bytes
 * @requests: io_uring commands that are waiting
 * @nr_requests: how many
 */
struct gc_platform {
	struct gc_heap *heap;
	struct mm_struct *mm;
	struct inode *inode;
	unsigned long base;
	unsigned long span;
	unsigned int stage;
	bool dead;
	u64 id;
	refcount_t users;
	struct mutex setup;
	unsigned int workers;
	struct gcheap_quota quota;
	wait_queue_head_t pollers;
	struct gcheap_owner *followed;
	struct list_head sibling;

	refcount_t entered ____cacheline_aligned;
	bool closed;
	struct mutex frames_lock;
	struct list_head frames;
	struct list_head depositors;

	spinlock_t lock ____cacheline_aligned;
	struct pid *owner;
	unsigned long mapped;
	long bytes;
	long resident;
	bool in_rss;
	struct list_head requests;
	unsigned int nr_requests;
};

/**
 * struct gc_frames - the memory of one region
 * @pages: each with a reference count of its own, so that one can be pinned for I/O
 * @memory: where the collector sees them; NULL once they have been freed
 * @link: in gc_platform.frames
 * @depositor: in gc_platform.depositors, or empty
 * @deposit: pages that stand in for the region's page tables until those are made
 * @index: of the region
 * @in_raw_view: a page has been given a mapping and an index for the raw view
 */
struct gc_frames {
	struct page **pages;
	void *memory;
	struct list_head link;
	struct list_head depositor;
	struct list_head deposit;
	u32 index;
	bool in_raw_view;
};

/** gcheap_reached() - whether @platform has come to @stage, and what led there can be read */
static inline bool gcheap_reached(const struct gc_platform *platform, enum gcheap_stage stage)
{
	/* Pairs with the release in advance(). */
	return smp_load_acquire(&platform->stage) >= stage;
}

/** gcheap_is_owner() - whether the caller has the address space that the heap is mapped in */
static inline bool gcheap_is_owner(const struct gc_platform *platform)
{
	return current->mm && current->mm == READ_ONCE(platform->mm);
}

/** gcheap_kill() - end the heap's work and every wait for it; does not sleep */
void gcheap_kill(struct gc_platform *platform);
/** gcheap_put() - drop one of gc_platform.users; the last frees the heap */
void gcheap_put(struct gc_platform *platform);

/** gcheap_show_fdinfo() - the file operation */
void gcheap_show_fdinfo(struct seq_file *out, struct file *file);

/** gcheap_count_in_rss() - put the heap's memory into the owner's RSS, or take it out */
void gcheap_count_in_rss(struct gc_platform *platform, bool counted);
/** gcheap_empty_frames() - free the pages of every region, which nothing may touch again */
void gcheap_empty_frames(struct gc_platform *platform);

/** gcheap_take_deposit() - for the page tables of @frames; even a failure needs the refund */
bool gcheap_take_deposit(struct gc_frames *frames);
void gcheap_refund_deposit(struct gc_frames *frames);
/** gcheap_spend_deposits() - make the page tables that regions still lack; needs mmap_lock */
void gcheap_spend_deposits(struct gc_platform *platform);

/** gcheap_follow_owner() - have the heap's regions freed when the caller's address space ends */
int gcheap_follow_owner(struct gc_platform *platform);
/** gcheap_forget_owner() - undo gcheap_follow_owner(), if that was done */
void gcheap_forget_owner(struct gc_platform *platform);
/** gcheap_enter() - keep the regions for a call into the collector; false if they have gone */
bool gcheap_enter(struct gc_platform *platform);
/** gcheap_leave() - undo gcheap_enter(); may sleep */
void gcheap_leave(struct gc_platform *platform);
/** gcheap_close_if_killed() - from a worker that has entered: the last to leave frees the regions */
void gcheap_close_if_killed(struct gc_platform *platform);
void gcheap_owners_exit(void);

/** gcheap_mmap() - the file operation */
int gcheap_mmap(struct file *file, struct vm_area_struct *vma);
/** gcheap_area_of() - the enum gcheap_area that @vma is, or -1 for a stray copy of one */
int gcheap_area_of(const struct gc_platform *platform, const struct vm_area_struct *vma);

/** gcheap_inode_new() - an inode that no other heap shares, or an ERR_PTR() */
struct inode *gcheap_inode_new(void);
int gcheap_inodes_init(void);
void gcheap_inodes_exit(void);

/** gcheap_start_workers() - start those that the heap still lacks, in the calling process */
int gcheap_start_workers(struct gc_platform *platform);
int gcheap_workers_init(void);
void gcheap_workers_exit(void);

/** gcheap_quota_open() - claim one heap for the calling user; 0, -EMFILE or -ENOMEM */
int gcheap_quota_open(struct gcheap_quota *quota);
/** gcheap_quota_close() - undo gcheap_quota_open(), once all else is given back */
void gcheap_quota_close(struct gcheap_quota *quota);
/** gcheap_quota_take() - claim @amount of @resource, unless that passes the user's limit */
bool gcheap_quota_take(struct gcheap_quota *quota, enum gcheap_resource resource, long amount);
void gcheap_quota_give(struct gcheap_quota *quota, enum gcheap_resource resource, long amount);
/** gcheap_quota_left() - what the calling user may still claim */
void gcheap_quota_left(struct gcheap_limits *limits);

/** gcheap_uring_cmd() - the file operation */
int gcheap_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
/** gcheap_uring_notify() - complete the commands whose wait is over; does not sleep */
void gcheap_uring_notify(struct gc_platform *platform);

#endif
