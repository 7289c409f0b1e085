/* SPDX-License-Identifier: MIT */
/* Members of structures. */
#ifndef INPROC_LINUX_STDDEF_H
#define INPROC_LINUX_STDDEF_H

#include_next <linux/stddef.h>

#include <stdbool.h>
#include <stddef.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#endif
