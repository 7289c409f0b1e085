/* SPDX-License-Identifier: GPL-2.0 */
/* A program's life with the engine's allocations failing. Each engine has its own way to fail. */
#ifndef SELFTESTS_STARVE_H
#define SELFTESTS_STARVE_H

#include "../lib/support.h"

/** fail_nth() - make the @nth allocation from now fail; 0 for none */
void fail_nth(unsigned int nth);
/** nth_has_failed() - whether the one that fail_nth() named has been reached */
bool nth_has_failed(void);
/** fail_share() - make @percent of all allocations fail from now on */
void fail_share(unsigned int percent);

/**
 * starve_each_site() - live the same life again and again, failing one later allocation each time
 * @stride: how much later
 *
 * Return: how many lives met their failure.
 */
unsigned int starve_each_site(unsigned int stride);
/** starve_each_step() - let no allocation succeed from one hold of a cycle to the next, in turn */
void starve_each_step(void);

#endif
