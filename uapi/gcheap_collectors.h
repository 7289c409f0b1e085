/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The collectors. The module, the library, the tools, the tests and the benchmarks all take their
 * numbers and names from this table. An entry's place is its number, so new ones go at the end.
 */
/* checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_REUSE (a table) */
#ifndef GCHEAP_COLLECTORS_H
#define GCHEAP_COLLECTORS_H

#define GCHEAP_RELOCATES 0x1U /* it moves objects across a flip, where the engine has views */
#define GCHEAP_EVACUATES 0x2U /* it moves objects in pauses */

/* X(NUMBER, name, traits) gives GCHEAP_NUMBER, collector=name and gc_name in kmod/gc/collectors. */
/* clang-format off */
#define GCHEAP_COLLECTORS(X) \
	X(ZGC, zgc, GCHEAP_RELOCATES) \
	X(SHENANDOAH, shenandoah, GCHEAP_RELOCATES) \
	X(G1, g1, GCHEAP_EVACUATES) \
	X(GENERATIONAL, generational, GCHEAP_EVACUATES) \
	X(MARKSWEEP, marksweep, 0)
/* clang-format on */

#endif
