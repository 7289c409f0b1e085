// SPDX-License-Identifier: MIT
/*
 * The words for the ABI's numbers and flags, in text and in JSON alike.
 */
#include <string.h>

#include "names.h"

const char *collector_name(uint64_t collector)
{
	static const char *const names[] = { GCHEAP_COLLECTOR_NAMES };

	return collector < ARRAY_SIZE(names) ? names[collector] : "unknown";
}

const char *engine_name(uint64_t engine)
{
	static const char *const names[] = {
		[GCHEAP_KERNEL] = "kernel",
		[GCHEAP_HOSTED] = "hosted",
		[GCHEAP_USERFAULT] = "userfault",
	};

	return engine && engine < ARRAY_SIZE(names) ? names[engine] : "unknown";
}

const char *tracking_name(uint64_t tracking)
{
	static const char *const names[] = {
		[GCHEAP_UNTRACKED] = "none",
		[GCHEAP_WRITE_FAULTS] = "write-faults",
		[GCHEAP_DIRTY_BITS] = "dirty-bits",
		[GCHEAP_ASYNC_PROTECTION] = "async-wp",
	};

	return tracking && tracking < ARRAY_SIZE(names) ? names[tracking] : "unknown";
}

const char *phase_name(uint64_t phase)
{
	static const char *const names[GCHEAP_NR_PHASES] = {
		[GCHEAP_PHASE_NONE] = "idle",
		[GCHEAP_PHASE_PREPARE] = "prepare",
		[GCHEAP_PHASE_MARK_START] = "mark-start",
		[GCHEAP_PHASE_MARK] = "mark",
		[GCHEAP_PHASE_MARK_END] = "mark-end",
		[GCHEAP_PHASE_MARK_FREE] = "mark-free",
		[GCHEAP_PHASE_REFERENCES] = "references",
		[GCHEAP_PHASE_RESET] = "reset",
		[GCHEAP_PHASE_VERIFY] = "verify",
		[GCHEAP_PHASE_SWEEP] = "sweep",
		[GCHEAP_PHASE_RELOCATE_START] = "relocate-start",
		[GCHEAP_PHASE_RELOCATE] = "relocate",
		[GCHEAP_PHASE_UPDATE_REFS] = "update-refs",
		[GCHEAP_PHASE_EVACUATE] = "evacuate",
	};

	return phase < ARRAY_SIZE(names) ? names[phase] : "unknown";
}

enum phase_kind event_kind(const struct gcheap_event *event)
{
	if (event->flags & GCHEAP_EVENT_STALL)
		return KIND_STALL;
	if (event->flags & GCHEAP_EVENT_PAUSE)
		return KIND_PAUSE;
	if (event->flags & GCHEAP_EVENT_PART)
		return KIND_PART;
	return event->flags & GCHEAP_EVENT_CYCLE ? KIND_CYCLE : KIND_CONCURRENT;
}

const char *kind_name(enum phase_kind kind)
{
	static const char *const names[] = { "cycle", "pause", "part", "concurrent", "stall" };

	return names[kind];
}

const char *young_suffix(const char name[GCHEAP_NAME_SIZE], bool young)
{
	bool says_so = memmem(name, strnlen(name, GCHEAP_NAME_SIZE), "Young", strlen("Young"));

	return young && !says_so ? " [young]" : "";
}
