/* SPDX-License-Identifier: MIT */
/* The part of Linux 6.7's interface that tracking uses, which older systems' headers lack. */
#ifndef HOSTED_PAGEMAP_H
#define HOSTED_PAGEMAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* UFFD_FEATURE_WP_UNPOPULATED and UFFD_FEATURE_WP_ASYNC */
#define ASYNC_PROTECTION_FEATURES (1ULL << 13 | 1ULL << 15)

#define SCAN_PROTECT_MATCHING 1U /* PM_SCAN_WP_MATCHING */
#define SCAN_CHECK_ASYNC      2U /* PM_SCAN_CHECK_WPASYNC */
#define CATEGORY_WRITTEN      2U /* PAGE_IS_WRITTEN */

/* struct page_region */
struct page_run {
	u64 start;
	u64 end;
	u64 categories;
};

/* struct pm_scan_arg */
struct scan_request {
	u64 size;
	u64 flags;
	u64 start;
	u64 end;
	u64 walk_end;
	u64 runs;
	u64 max_runs;
	u64 max_pages;
	u64 inverted;
	u64 required;
	u64 any_of;
	u64 reported;
};

/* PAGEMAP_SCAN */
#define SCAN_PAGES _IOWR('f', 16, struct scan_request)

#endif
