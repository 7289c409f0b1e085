/* SPDX-License-Identifier: MIT */
/* Small things that the library's files share. */
#ifndef GCH_UTIL_H
#define GCH_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define ARRAY_SIZE(array)   (sizeof(array) / sizeof((array)[0]))
#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define noinline	    __attribute__((__noinline__))

/* For words that another thread or the collector reads or writes at the same time. */
#define load_acquire(word)	   __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define store_release(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)

/** gch_read_text() - a small file's start, ending in NUL; -1 with errno if it cannot be read */
int gch_read_text(const char *path, char *text, size_t size);

#endif
