/* SPDX-License-Identifier: MIT */
/* The system's error numbers, and those that never leave the kernel. */
#ifndef HOSTED_LINUX_ERRNO_H
#define HOSTED_LINUX_ERRNO_H

#include_next <linux/errno.h>

#define ERESTARTSYS    512
#define ERESTARTNOINTR 513

#endif
