// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The collectors by number.
 */
#include "collectors.h"

static const struct gc_collector *const collectors[GCHEAP_NR_COLLECTORS] = {
	[GCHEAP_ZGC] = &gc_zgc,
	[GCHEAP_SHENANDOAH] = &gc_shenandoah,
	[GCHEAP_G1] = &gc_g1,
	[GCHEAP_GENERATIONAL] = &gc_generational,
	[GCHEAP_MARKSWEEP] = &gc_marksweep,
};

const struct gc_collector *gc_collector(u32 number)
{
	if (number >= GCHEAP_NR_COLLECTORS)
		return NULL;
	return collectors[array_index_nospec(number, GCHEAP_NR_COLLECTORS)];
}
