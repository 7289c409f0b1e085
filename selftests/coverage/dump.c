// SPDX-License-Identifier: GPL-2.0
/* Tests leave by _exit(), which would lose their counts. So each heap's end writes them out. */
/* checkpatch-ignore: AVOID_EXTERNS (gcc 12's gcov.h lacks them) */
#include "platform.h"

typeof(gc_heap_destroy) __wrap_gc_heap_destroy, __real_gc_heap_destroy;
void __gcov_dump(void);
void __gcov_reset(void);

void __wrap_gc_heap_destroy(struct gc_heap *heap)
{
	__real_gc_heap_destroy(heap);
	__gcov_dump();
	__gcov_reset();
}
