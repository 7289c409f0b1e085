/* SPDX-License-Identifier: MIT */
/* Which user addresses give EFAULT. Any other bad one crashes the process that gave it. */
#ifndef INPROC_ASM_ACCESS_OK_H
#define INPROC_ASM_ACCESS_OK_H

#include <linux/types.h>

#define INPROC_USER_START 4096UL
#define INPROC_USER_END	  (1UL << 47)

static inline bool inproc_access_ok(const volatile void *pointer, size_t size, bool write)
{
	uintptr_t address = (uintptr_t)pointer;

	return address >= INPROC_USER_START && address < INPROC_USER_END &&
	       size <= INPROC_USER_END - address;
}

#endif
