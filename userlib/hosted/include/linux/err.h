/* SPDX-License-Identifier: MIT */
/* Error numbers carried in pointers. */
#ifndef HOSTED_LINUX_ERR_H
#define HOSTED_LINUX_ERR_H

#include <linux/errno.h>
#include <linux/types.h>

#define MAX_ERRNO 4095

#define ERR_PTR(error)	  ((void *)(long)(error))
#define ERR_CAST(pointer) ((void *)(pointer))
#define PTR_ERR(pointer)  ((long)(pointer))
#define IS_ERR(pointer)	  unlikely((unsigned long)(pointer) >= (unsigned long)-MAX_ERRNO)

static inline bool IS_ERR_OR_NULL(const void *pointer)
{
	return !pointer || IS_ERR(pointer);
}

static inline int PTR_ERR_OR_ZERO(const void *pointer)
{
	return IS_ERR(pointer) ? PTR_ERR(pointer) : 0;
}

#endif
