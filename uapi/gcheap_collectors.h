/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The collectors. The module, the library, the tools, the tests and the benchmarks all take their
 * numbers and names from this table. An entry's place is its number, so new ones go at the end.
 */
/* checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_REUSE,MACRO_ARG_UNUSED (a table) */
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

#define GCHEAP_NAME_AS_ITEM(number, name, traits) #name,
#define GCHEAP_NAME_AS_TEXT(number, name, traits) ", " #name

/* The names in the order of their numbers: for an array's initializer, and as one string. */
#define GCHEAP_COLLECTOR_NAMES GCHEAP_COLLECTORS(GCHEAP_NAME_AS_ITEM)
#define GCHEAP_COLLECTOR_LIST  (&GCHEAP_COLLECTORS(GCHEAP_NAME_AS_TEXT)[2])

#endif
