// SPDX-License-Identifier: MIT
/* The benchmark's heap on malloc. It has no limit; $GLIBC_TUNABLES gives it huge pages. */
#include <limits.h>
#include <malloc.h>

#include "allocator.h"

void out_of_memory(void)
{
	die("out of memory");
}

/* The collectors keep their heaps, so malloc does not hand its own back between two trees. */
void heap_open(const struct heap_config *config)
{
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

struct mutator mutator_attach(void)
{
	return (struct mutator){};
}
