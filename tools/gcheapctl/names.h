/* SPDX-License-Identifier: MIT */
/*
 * What the ABI's collectors, engines, phases and events are called.
 */
#ifndef GCHEAPCTL_NAMES_H
#define GCHEAPCTL_NAMES_H

#include <gcheap_abi.h>

#include "util.h"

enum phase_kind {
	KIND_CYCLE,
	KIND_PAUSE,
	KIND_PART,
	KIND_CONCURRENT,
	KIND_STALL /* no phase: it overlaps them */
};

/** collector_name() - the name of an enum gcheap_collector */
const char *collector_name(uint64_t collector);
/** engine_name() - the name of an enum gcheap_engine, as the option engine= has it */
const char *engine_name(uint64_t engine);
/** tracking_name() - the name of an enum gcheap_tracking */
const char *tracking_name(uint64_t tracking);
/** phase_name() - the name of an enum gcheap_phase */
const char *phase_name(uint64_t phase);

enum phase_kind event_kind(const struct gcheap_event *event);
const char *kind_name(enum phase_kind kind);
/** young_suffix() - what to print after @name, if that does not say that its cycle is young */
const char *young_suffix(const char name[GCHEAP_NAME_SIZE], bool young);

#endif
