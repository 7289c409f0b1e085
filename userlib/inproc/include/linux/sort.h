/* SPDX-License-Identifier: MIT */
/* Sorting in place. qsort() will not do, since it may call malloc(). */
#ifndef INPROC_LINUX_SORT_H
#define INPROC_LINUX_SORT_H

#include <linux/types.h>

/** sort() - heapsort; @exchange must be NULL */
void sort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *),
	  void (*exchange)(void *, void *, int));

#endif
