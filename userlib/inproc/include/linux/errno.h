/* SPDX-License-Identifier: MIT */
/* The system's error numbers, and one that never leaves the kernel. */
#ifndef INPROC_LINUX_ERRNO_H
#define INPROC_LINUX_ERRNO_H

#include_next <linux/errno.h>

#define ERESTARTNOINTR 513

#endif
