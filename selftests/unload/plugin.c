// SPDX-License-Identifier: GPL-2.0
/* A plugin that uses a heap. */
#include <err.h>

#include "plugin.h"

struct leftover use_and_leave_open(const char *options)
{
	gch_heap *heap = gch_open(options);
	gch_thread *thread = heap ? gch_attach(heap) : NULL;

	if (!thread || !gch_alloc_bytes(thread, 100))
		errx(1, "%s", gch_error());
	gch_block(thread);
	return (struct leftover){ heap, gch_command };
}

void use_and_close(void)
{
	gch_close(use_and_leave_open("max=16m").heap);
}
