/* SPDX-License-Identifier: GPL-2.0 */
/* Well-behaved work, to run beside hostile work or to be interrupted. */
#ifndef SELFTESTS_WORK_H
#define SELFTESTS_WORK_H

#include "../lib/guest.h"

/** work_one_round() - in the open heap, build and check lists, tables and pinned bytes */
void work_one_round(uint64_t seed);
/** work_for_ever() - a child's body: open a heap, and count rounds in the atomic_int @rounds */
void work_for_ever(void *rounds);
/** start_work_in() - a child that joins @cgroup, and then does work_for_ever() */
pid_t start_work_in(const struct cgroup *cgroup, atomic_int *rounds);
/** await_rounds() - until *@rounds has grown by @more; @child must not end meanwhile */
void await_rounds(pid_t child, atomic_int *rounds, int more);

#endif
