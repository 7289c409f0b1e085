/* SPDX-License-Identifier: MIT */
/*
 * Saved logs, in the format of gcheap_record.h.
 */
#ifndef GCHEAPCTL_SAVED_H
#define GCHEAPCTL_SAVED_H

#include <gcheap_abi.h>
#include <gcheap_record.h>

#include "text.h"

/**
 * struct saved_log - a log in memory
 * @header: as in the file; what its version lacks is zero
 * @events: in the order of their sequence numbers
 * @count: of @events
 * @dropped: events that are missing between them
 * @start_ns: when the time that the log covers begins
 * @end_ns: when it ends
 * @truncated: the file goes on past @events, with something that is not a whole event
 */
struct saved_log {
	struct gcheap_record_header header;
	struct gcheap_event *events;
	size_t count;
	uint64_t dropped;
	uint64_t start_ns;
	uint64_t end_ns;
	bool truncated;
};

/** load_log() - read @path, or "-" for standard input, as far as it goes; the caller frees events */
struct saved_log load_log(const char *path);

/** create_log() - begin a log at @path, to which the caller appends events */
FILE *create_log(const char *path, const struct gcheap_stats *stats, int pid, uint64_t start_ns);

/** log_baseline() - the running totals as they stood when @log began */
const struct gcheap_event *log_baseline(const struct saved_log *log);

static inline uint64_t event_end(const struct gcheap_event *event)
{
	return event->start_ns + event->duration_ns;
}

#endif
