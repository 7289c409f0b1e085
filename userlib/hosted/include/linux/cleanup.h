/* SPDX-License-Identifier: MIT */
/* Locks held to the end of a scope. A kind of lock supplies hosted_KIND_enter() and _leave(). */
/* checkpatch-ignore: COMPLEX_MACRO,MACRO_WITH_FLOW_CONTROL,UNNECESSARY_ELSE (a loop head) */
#ifndef HOSTED_LINUX_CLEANUP_H
#define HOSTED_LINUX_CLEANUP_H

#include <linux/compiler.h>

#define hosted_guard(kind, name) \
	void *name __cleanup(hosted_##kind##_leave) __maybe_unused = hosted_##kind##_enter
#define guard(kind) hosted_guard(kind, __UNIQUE_ID(guard))

/* The body runs once, and the jump out lets the compiler see that it does. */
#define hosted_scoped_guard(kind, lock, done)                                 \
	for (hosted_guard(kind, __UNIQUE_ID(guard))(lock);; ({ goto done; })) \
		if (0) {                                                      \
done:                                                                         \
			break;                                                \
		} else
#define scoped_guard(kind, lock) hosted_scoped_guard(kind, lock, __UNIQUE_ID(done))

#endif
