/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that change the system, and for well-behaved work to run beside hostile work. */
#ifndef SELFTESTS_GUEST_H
#define SELFTESTS_GUEST_H

#include "../lib/support.h"

/** require_guest() - abort unless this is a guest of tools/gcheap-vm, with the module loaded */
void require_guest(void);

struct cgroup {
	char path[64];
};

struct cgroup make_cgroup(const char *name);
void set_cgroup(const struct cgroup *cgroup, const char *file, const char *value);
/** read_cgroup() - as read_number() does */
uint64_t read_cgroup(const struct cgroup *cgroup, const char *file, const char *key);
void join_cgroup(const struct cgroup *cgroup);
/** remove_cgroup() - once its last task has gone */
void remove_cgroup(const struct cgroup *cgroup);

/** shared_counter() - a zero that children share */
atomic_int *shared_counter(void);
/** kill_child() - SIGKILL it, and check that nothing else ended it first */
void kill_child(pid_t child);

/** work_one_round() - in the open heap, build and check lists, tables and pinned bytes */
void work_one_round(uint64_t seed);
/** work_for_ever() - a child's body: open a heap, and count rounds in the atomic_int @rounds */
void work_for_ever(void *rounds);
/** await_rounds() - until *@rounds has grown by @more; @child must not end meanwhile */
void await_rounds(pid_t child, atomic_int *rounds, int more);

#endif
