/* SPDX-License-Identifier: MIT */
/* The system call behind mutexes, wait queues and gates. */
#ifndef INPROC_FUTEX_H
#define INPROC_FUTEX_H

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <linux/futex.h>
#include <linux/types.h>

static inline long futex(u32 *word, int operation, u32 value, const struct timespec *deadline)
{
	return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, deadline, NULL,
		       FUTEX_BITSET_MATCH_ANY);
}

#endif
