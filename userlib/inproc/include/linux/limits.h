/* SPDX-License-Identifier: MIT */
/* The ranges of the kernel's integer types. */
#ifndef INPROC_LINUX_LIMITS_H
#define INPROC_LINUX_LIMITS_H

#include_next <linux/limits.h>

#include <limits.h>
#include <stdint.h>

#define U8_MAX	UINT8_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX (~0ULL)
#define S64_MAX 0x7fffffffffffffffLL

#endif
