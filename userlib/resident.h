/* SPDX-License-Identifier: MIT */
/*
 * Keeps whatever a library is linked into from being unloaded. One file of each library includes it.
 *
 * Threads, signal handlers and key destructors run the library's code after dlclose(). They cannot
 * all be withdrawn: a later handler may chain to ours, and a thread may be inside a destructor. An
 * archive has no say in how a plugin is linked, so it asks the dynamic linker itself.
 */
#ifndef GCH_RESIDENT_H
#define GCH_RESIDENT_H

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "dynamic.h"

/* The first use would be too late if it were in a destructor, and could deadlock with dlopen(). */
__attribute__((constructor)) static void stay_resident(void)
{
	struct link_map *object;
	Dl_info info;

	/* The program itself has no name, or if it is static no entry. */
	if (!dladdr1(stay_resident, &info, (void **)&object, RTLD_DL_LINKMAP) || !*object->l_name)
		return;
	if (!gch_dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
		dprintf(STDERR_FILENO, "gcheap: %s must not be unloaded\n", object->l_name);
}

#endif
