/* SPDX-License-Identifier: MIT */
/* What the kernel's header of this name brings in. */
#ifndef INPROC_LINUX_KERNEL_H
#define INPROC_LINUX_KERNEL_H

#include_next <linux/kernel.h>

#include <stdarg.h>
#include <stdio.h>

#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/log2.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/stddef.h>

#define ARRAY_SIZE(array)	 (sizeof(array) / sizeof((array)[0]))
#define u64_to_user_ptr(address) ((void __user *)(uintptr_t)(address))

#endif
