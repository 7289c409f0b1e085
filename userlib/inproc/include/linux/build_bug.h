/* SPDX-License-Identifier: MIT */
/* Checks at build time. */
#ifndef INPROC_LINUX_BUILD_BUG_H
#define INPROC_LINUX_BUILD_BUG_H

#include <assert.h>

/* The kernel's takes its message optionally. */
#undef static_assert
#define static_assert(condition, ...) _Static_assert(condition, #condition)

#endif
