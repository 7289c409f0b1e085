/* SPDX-License-Identifier: MIT */
/* Loading a library, from code that may be linked into a static program. */
#ifndef GCH_DYNAMIC_H
#define GCH_DYNAMIC_H

#include <dlfcn.h>
#include <stddef.h>

/** gch_dlopen() - dlopen(), or NULL in a static program, whose linker warns of the mere name */
static inline void *gch_dlopen(const char *name, int flags)
{
	void *(*load)(const char *name, int flags) = dlsym(RTLD_DEFAULT, "dlopen");

	return load ? load(name, flags) : NULL;
}

#endif
