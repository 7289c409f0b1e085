/* SPDX-License-Identifier: MIT */
/* Fitting a heap to the machine, the cgroup and the address space. */
#ifndef GCH_SIZING_H
#define GCH_SIZING_H

#include <stdint.h>

#include <gcheap_abi.h>

/** gch_memory_allowed() - the machine's memory, or the least limit of the process's cgroups */
uint64_t gch_memory_allowed(void);

/**
 * gch_choose_sizes() - settle @config's max, min, workers and span_shift
 * @config: as the options left it
 * @limits: what the engine allows
 * @spans: how many times the span the engine takes from the address space
 */
int gch_choose_sizes(struct gcheap_config *config, const struct gcheap_limits *limits,
		     unsigned int spans);

#endif
