/* SPDX-License-Identifier: MIT */
/* What ThreadSanitizer is told of a collector that sees objects at the program's own addresses. */
#ifndef INPROC_RACES_H
#define INPROC_RACES_H

#include <linux/types.h>

/* Such a heap. Its size is 0 where the collector has a mapping of its own. */
struct inproc_objects {
	u64 start;
	u64 size;
};

/** inproc_begin_racing() - the calling thread enters the collector of @objects */
void inproc_begin_racing(const struct inproc_objects *objects);
/** inproc_end_racing() - it leaves again */
void inproc_end_racing(void);

#endif
