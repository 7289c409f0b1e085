/* SPDX-License-Identifier: MIT */
/* Locks held to the end of a scope. A kind of lock supplies inproc_KIND_enter() and _leave(). */
/* checkpatch-ignore: COMPLEX_MACRO,MACRO_WITH_FLOW_CONTROL,UNNECESSARY_ELSE (a loop head) */
#ifndef INPROC_LINUX_CLEANUP_H
#define INPROC_LINUX_CLEANUP_H

#include <linux/compiler.h>

#define inproc_guard(kind, name) \
	void *name __cleanup(inproc_##kind##_leave) __maybe_unused = inproc_##kind##_enter
#define guard(kind) inproc_guard(kind, __UNIQUE_ID(guard))

/* The body runs once, and the jump out lets the compiler see that it does. */
#define inproc_scoped_guard(kind, lock, done)                                 \
	for (inproc_guard(kind, __UNIQUE_ID(guard))(lock);; ({ goto done; })) \
		if (0) {                                                      \
done:                                                                         \
			break;                                                \
		} else
#define scoped_guard(kind, lock) inproc_scoped_guard(kind, lock, __UNIQUE_ID(done))

#endif
