// SPDX-License-Identifier: MIT
/* The calls of allocator.h that have nothing to do without a collector: for malloc and bump. */
#include "allocator.h"

void heap_close(void)
{
}

void heap_reset_peaks(void)
{
}

void heap_read_stats(struct heap_stats *stats)
{
}

void mutator_detach(struct mutator m)
{
}

void mutator_wait(struct mutator m, void (*wait)(void *), void *arg)
{
	wait(arg);
}
