// SPDX-License-Identifier: MIT
/*
 * Makes freed pages inaccessible under GCHEAP_STRESS, so that a stale pointer stops the program.
 * Each edge of a hidden run costs the process a mapping, and it has only vm.max_map_count of them.
 */
#include <sys/mman.h>

#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "hosted.h"

/* A quarter of the usual limit. The rest is the program's. */
#define MAX_EDGES 16384

static u64 nr_pages(const struct hosted *hosted)
{
	return hosted->span / INPROC_PAGE_SIZE;
}

int hosted_start_hiding(struct hosted *hosted)
{
	mutex_init(&hosted->hiding.lock);
	hosted->hiding.pages = plat_alloc(&hosted->platform, nr_pages(hosted) / CHAR_BIT);
	return hosted->hiding.pages ? 0 : -ENOMEM;
}

void hosted_end_hiding(struct hosted *hosted)
{
	if (hosted->hiding.pages)
		plat_free(&hosted->platform, hosted->hiding.pages, nr_pages(hosted) / CHAR_BIT);
	hosted->hiding.pages = NULL;
}

static bool is_hidden(const struct hosted *hosted, u64 page)
{
	return page < nr_pages(hosted) && test_bit(page, hosted->hiding.pages);
}

/* How many edges there would be, with the pages from @first to before @end all alike. */
static int edges_after(const struct hosted *hosted, u64 first, u64 end, bool hidden)
{
	int edges = hosted->hiding.edges;

	for (u64 page = first; page <= end; page++)
		edges -= is_hidden(hosted, page - 1) != is_hidden(hosted, page);
	return edges + (is_hidden(hosted, first - 1) != hidden) +
	       (is_hidden(hosted, end) != hidden);
}

static bool protect(struct hosted *hosted, u64 first, u64 end, int protection)
{
	return !mprotect(hosted->memory + first * INPROC_PAGE_SIZE,
			 (end - first) * INPROC_PAGE_SIZE, protection);
}

static bool reveal(struct hosted *hosted, u64 first, u64 end)
{
	if (!protect(hosted, first, end, PROT_READ | PROT_WRITE))
		return false;
	hosted->hiding.edges = edges_after(hosted, first, end, false);
	bitmap_clear(hosted->hiding.pages, first, end - first);
	return true;
}

/* This only joins mappings, so it works when the process has none to spare. */
static bool reveal_all(struct hosted *hosted)
{
	return reveal(hosted, 0, READ_ONCE(hosted->reach) / INPROC_PAGE_SIZE);
}

void hosted_hide(struct hosted *hosted, u64 offset, u64 size)
{
	u64 first = offset / INPROC_PAGE_SIZE;
	u64 end = min(offset + size, READ_ONCE(hosted->reach)) / INPROC_PAGE_SIZE;
	int edges;

	if (!hosted->hiding.pages || first >= end)
		return;
	guard(mutex)(&hosted->hiding.lock);
	edges = edges_after(hosted, first, end, true);
	if (edges > MAX_EDGES && edges > hosted->hiding.edges)
		return;
	/* Noted first, since a call that fails may have done a part. */
	hosted->hiding.edges = edges;
	bitmap_set(hosted->hiding.pages, first, end - first);
	if (!protect(hosted, first, end, PROT_NONE))
		reveal_all(hosted);
}

int hosted_reveal(struct hosted *hosted, u64 offset, u64 size)
{
	u64 first = offset / INPROC_PAGE_SIZE, end = (offset + size) / INPROC_PAGE_SIZE;

	if (!hosted->hiding.pages)
		return 0;
	guard(mutex)(&hosted->hiding.lock);
	if (find_next_bit(hosted->hiding.pages, end, first) >= end)
		return 0;
	if (edges_after(hosted, first, end, false) <= 2 * MAX_EDGES && reveal(hosted, first, end))
		return 0;
	return reveal_all(hosted) ? 0 : -ENOMEM;
}
