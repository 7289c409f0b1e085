/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that run on the module, most of which change the system and so need a guest. */
#ifndef SELFTESTS_GUEST_H
#define SELFTESTS_GUEST_H

#include "support.h"

/** guest_path() - the file that tools/gcheap-vm names in the environment variable @name */
const char *guest_path(const char *name);
/** require_guest() - abort unless this is a guest of tools/gcheap-vm, with the module loaded */
void require_guest(void);

/** limits_now() - what the module would still give this user */
struct gcheap_limits limits_now(void);
/** module_users() - its reference count; a heap may be freed after its owner has been reaped */
uint64_t module_users(void);
void await_unused_module(void);
void load_module(void);
/** unload_module() - 0, or -1 with errno set */
int unload_module(void);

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

#endif
