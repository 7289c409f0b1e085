/* SPDX-License-Identifier: GPL-2.0 */
/* Comes before the stand-in of this name, so that every bad address gives EFAULT. */
#ifndef FUZZ_ASM_ACCESS_OK_H
#define FUZZ_ASM_ACCESS_OK_H

#include <stdbool.h>
#include <stddef.h>

bool inproc_access_ok(const volatile void *pointer, size_t size, bool write);

#endif
