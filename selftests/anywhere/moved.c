// SPDX-License-Identifier: GPL-2.0
/* A program whose objects are moved by workers alone, which ThreadSanitizer must not call a race. */
#include <err.h>

#include <gcheap_debug.h>

#define COUNT 1000
#define SIZE  1000

static char *objects[COUNT];

int main(void)
{
	gch_heap *heap = gch_open("max=64m");
	gch_thread *thread = heap ? gch_attach(heap) : NULL;
	struct gcheap_word start = { .flags = GCHEAP_START_MOVE_ALL };
	struct gcheap_wait wait = { .condition = GCHEAP_UNTIL_CYCLE };
	const char *first;

	if (!thread || gch_add_roots(heap, objects, COUNT))
		errx(1, "%s", gch_error());
	for (int i = 0; i < COUNT; i++) {
		objects[i] = gch_alloc_bytes(thread, SIZE);
		objects[i][0] = (char)i;
	}
	first = objects[0];
	if (gch_command(heap, GCHEAP_START, &start))
		errx(1, "%s", gch_error());
	/* Starting the workers would have ordered the earlier writes. */
	for (int i = 0; i < COUNT; i++)
		objects[i][1] = (char)i;
	gch_block(thread);
	wait.value = start.value;
	if (gch_command(heap, GCHEAP_WAIT, &wait))
		errx(1, "%s", gch_error());
	gch_unblock(thread);
	for (int i = 0; i < COUNT; i++) {
		if (objects[i][0] != (char)i || objects[i][1] != (char)i)
			errx(1, "object %d is damaged", i);
	}
	if (objects[0] == first)
		errx(1, "nothing moved");
	gch_close(heap);
}
