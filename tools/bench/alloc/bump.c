// SPDX-License-Identifier: MIT
/* The benchmark's heap as one arena a thread, faulted in beforehand and never reused. */
#include <sys/mman.h>
#include <unistd.h>

#include "allocator.h"

static struct heap_config heap;

void out_of_memory(void)
{
	die("the workload allocated more than it declared");
}

void heap_open(const struct heap_config *config)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();

	if (config->thread_total > memory)
		die("a run that never frees needs more memory than the machine has");
	heap = *config;
}

struct mutator mutator_attach(void)
{
	static _Thread_local struct arena arena;
	size_t size = heap.thread_total;
	char *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (base == MAP_FAILED || (heap.huge_pages && madvise(base, size, MADV_HUGEPAGE)) ||
	    madvise(base, size, MADV_POPULATE_WRITE))
		err(EXIT_FAILURE, "cannot map an arena of %zu bytes", size);
	arena = (struct arena){ base, base + size };
	return (struct mutator){ &arena };
}
