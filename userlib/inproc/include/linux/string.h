/* SPDX-License-Identifier: MIT */
/* The C library's string functions, and the kernel's additions. */
#ifndef INPROC_LINUX_STRING_H
#define INPROC_LINUX_STRING_H

#include <string.h>

#include <linux/errno.h>
#include <linux/types.h>

static inline void *memchr_inv(const void *start, int byte, size_t size)
{
	const u8 *bytes = start;

	if (!size || (bytes[0] == (u8)byte && !memcmp(bytes, bytes + 1, size - 1)))
		return NULL;
	while (--size && *bytes == (u8)byte)
		bytes++;
	return (void *)bytes;
}

static inline long inproc_strscpy(char *to, const char *from, size_t size)
{
	size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = '\0';
	return from[length] ? -E2BIG : (long)length;
}

/* The size may be left out when @to is an array. */
#define inproc_strscpy_sized(to, from, size, ...) inproc_strscpy(to, from, size)
#define strscpy(to, ...)			  inproc_strscpy_sized(to, __VA_ARGS__, sizeof(to), 0)

#endif
