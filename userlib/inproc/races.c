// SPDX-License-Identifier: MIT
/* Keeps ThreadSanitizer from taking the collector's accesses to objects for the program's races. */
/* checkpatch-ignore: AVOID_EXTERNS,CAMELCASE (no header declares the sanitizer's annotations) */
#include <linux/compiler.h>

#include "races.h"

#ifdef INPROC_TSAN
/* The collector is being checked too. Only the marker's reads of objects race by design. */
static _Thread_local const struct inproc_objects *racing;

void inproc_begin_racing(const struct inproc_objects *objects)
{
	racing = objects;
}

void inproc_end_racing(void)
{
	racing = NULL;
}

__attribute__((__no_sanitize_thread__)) const volatile void *inproc_peek(const volatile void *word)
{
	static _Thread_local u64 copy;
	uintptr_t address = (uintptr_t)word;

	if (!racing || address - racing->start >= racing->size)
		return word;
	copy = *(const volatile u64 *)(address - address % sizeof(copy));
	return (char *)&copy + address % sizeof(copy);
}
#else
/* In a program that has the sanitizer, it would see the collector's memcpy() but not its locks. */
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((__weak__));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((__weak__));

void inproc_begin_racing(const struct inproc_objects *objects)
{
	if (AnnotateIgnoreWritesBegin)
		AnnotateIgnoreWritesBegin("", 0);
}

void inproc_end_racing(void)
{
	if (AnnotateIgnoreWritesEnd)
		AnnotateIgnoreWritesEnd("", 0);
}
#endif
