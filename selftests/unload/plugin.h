/* SPDX-License-Identifier: GPL-2.0 */
/* What the plugin offers to its host. Each function returns with the calling thread blocked. */
#ifndef SELFTESTS_UNLOAD_PLUGIN_H
#define SELFTESTS_UNLOAD_PLUGIN_H

#include <gcheap_debug.h>

/* A heap that is left open, and the library's function for steering it. */
struct leftover {
	gch_heap *heap;
	typeof(gch_command) *command;
};

void use_and_close(void);
struct leftover use_and_leave_open(const char *options);
/** leave_a_request_waiting() - only in the plugins that have libgcheap-uring */
void leave_a_request_waiting(void);

#endif
