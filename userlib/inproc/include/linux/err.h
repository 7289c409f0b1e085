/* SPDX-License-Identifier: MIT */
/* Error numbers carried in pointers. */
#ifndef INPROC_LINUX_ERR_H
#define INPROC_LINUX_ERR_H

#include <linux/errno.h>
#include <linux/types.h>

#define MAX_ERRNO 4095

#define ERR_PTR(error)	 ((void *)(long)(error))
#define PTR_ERR(pointer) ((long)(pointer))
#define IS_ERR(pointer)	 unlikely((unsigned long)(pointer) >= (unsigned long)-MAX_ERRNO)

#endif
