/* SPDX-License-Identifier: MIT */
/* The logarithm to base two, rounded down. */
#ifndef INPROC_LINUX_LOG2_H
#define INPROC_LINUX_LOG2_H

#include <linux/bitops.h>

#define ilog2(n) ((int)__fls(n))

#endif
