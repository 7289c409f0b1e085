/* SPDX-License-Identifier: GPL-2.0 */
/* A program that embeds a heap: its work, and what it can see of its own process. */
#ifndef SELFTESTS_HOST_H
#define SELFTESTS_HOST_H

#include "support.h"

/** open_with_data() - open_heap() with @options, and put a table of live nodes in it */
void open_with_data(const char *options);
/** change_data() - replace some of the nodes, among garbage, and check them all */
void change_data(void);
/** work_for_cycles() - do so until that many have come by themselves, and then move everything */
void work_for_cycles(uint64_t cycles);

/** fill_heap() - keep @bytes of arrays that hold references, with every page written */
void fill_heap(size_t bytes);
void check_filling(size_t bytes);
void drop_filling(void);

/** status_bytes() - a size in /proc/self/status, such as "VmRSS:" */
uint64_t status_bytes(const char *key);
/** refuse_system_call() - make system call @number fail with @error from now on */
void refuse_system_call(int number, int error);

#endif
