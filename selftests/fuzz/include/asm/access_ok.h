/* SPDX-License-Identifier: GPL-2.0 */
/* Comes before the hosted engine's header of this name, so that every bad address gives EFAULT. */
#ifndef FUZZ_ASM_ACCESS_OK_H
#define FUZZ_ASM_ACCESS_OK_H

#include <stdbool.h>
#include <stddef.h>

bool hosted_access_ok(const volatile void *pointer, size_t size, bool write);

#endif
