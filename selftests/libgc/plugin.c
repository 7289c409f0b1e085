// SPDX-License-Identifier: GPL-2.0
/* A library with room for roots, which a test loads after the collector has started. */
#include <stdbool.h>

void **plugin_slots(bool local);

static void *static_slots[256];
static __thread void *local_slots[256];

void **plugin_slots(bool local)
{
	return local ? local_slots : static_slots;
}
