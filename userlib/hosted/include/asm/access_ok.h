/* SPDX-License-Identifier: MIT */
/* Which user addresses give EFAULT. Any other bad one crashes the process that gave it. */
#ifndef HOSTED_ASM_ACCESS_OK_H
#define HOSTED_ASM_ACCESS_OK_H

#include <linux/types.h>

#define HOSTED_USER_START 4096UL
#define HOSTED_USER_END	  (1UL << 47)

static inline bool hosted_access_ok(const volatile void *pointer, size_t size, bool write)
{
	uintptr_t address = (uintptr_t)pointer;

	return address >= HOSTED_USER_START && address < HOSTED_USER_END &&
	       size <= HOSTED_USER_END - address;
}

#endif
