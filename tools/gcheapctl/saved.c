// SPDX-License-Identifier: MIT
/*
 * Reads and begins saved logs. A file that is read may be cut short, damaged or no log at all.
 */
#include <string.h>

#include "saved.h"

#define LARGEST_EVENT	 4096
#define VERSION_1_HEADER offsetof(struct gcheap_record_header, engine)

static void read_header(FILE *file, const char *path, struct gcheap_record_header *header)
{
	size_t size = fread(header, 1, VERSION_1_HEADER, file), whole = VERSION_1_HEADER;

	if (size == whole && header->version == GCHEAP_RECORD_VERSION) {
		whole = sizeof(*header);
		size += fread((char *)header + size, 1, whole - size, file);
	}
	if (ferror(file))
		die("cannot read %s: %m", path);
	if (!size)
		die("%s is empty", path);
	if (memcmp(header->magic, GCHEAP_RECORD_MAGIC, sizeof(header->magic)))
		die("%s is not a saved log: make one with 'gcheapctl log --save' or record=PATH",
		    path);
	if (size < whole)
		die("%s ends within its header", path);
	if (!header->version || header->version > GCHEAP_RECORD_VERSION)
		die("%s is a log of version %u, and this gcheapctl reads versions 1 to %u", path,
		    header->version, GCHEAP_RECORD_VERSION);
	if (header->event_size < sizeof(struct gcheap_event) || header->event_size > LARGEST_EVENT)
		die("%s is damaged: its events cannot be %u bytes each", path, header->event_size);
}

/* A crash can leave a file that ends in zeros, or in whatever the disk held. */
static bool can_follow(const struct saved_log *log, const struct gcheap_event *event)
{
	if (!event->name[0] || event_end(event) < event->start_ns)
		return false;
	return !log->count || event->sequence > log->events[log->count - 1].sequence;
}

static void append(struct saved_log *log, const struct gcheap_event *event)
{
	if (log->count)
		log->dropped += event->sequence - log->events[log->count - 1].sequence - 1;
	if (event->start_ns < log->start_ns)
		log->start_ns = event->start_ns;
	if (event_end(event) > log->end_ns)
		log->end_ns = event_end(event);
	log->events = with_room(log->events, log->count, sizeof(*event));
	log->events[log->count++] = *event;
}

struct saved_log load_log(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "rbe") : stdin;
	struct saved_log log = {};
	union {
		struct gcheap_event event;
		char bytes[LARGEST_EVENT];
	} record;
	size_t size;

	if (!file)
		die("cannot open %s: %m", path);
	read_header(file, path, &log.header);
	log.start_ns = log.header.start_ns;
	log.end_ns = log.header.start_ns;
	while (!log.truncated && (size = fread(&record, 1, log.header.event_size, file))) {
		log.truncated = size < log.header.event_size || !can_follow(&log, &record.event);
		if (!log.truncated)
			append(&log, &record.event);
	}
	if (ferror(file))
		die("cannot read %s: %m", path);
	fclose(file);
	return log;
}

FILE *create_log(const char *path, const struct gcheap_stats *stats, int pid, uint64_t start_ns)
{
	struct gcheap_record_header header = {
		.version = GCHEAP_RECORD_VERSION,
		.event_size = sizeof(struct gcheap_event),
		.collector = stats->collector,
		.pid = pid,
		.max = stats->max,
		.start_ns = start_ns,
		.engine = stats->engine,
		.tracking = stats->tracking,
	};
	FILE *file = fopen(path, "wbe");

	if (!file)
		die("cannot create %s: %m", path);
	memcpy(header.magic, GCHEAP_RECORD_MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, file);
	flush_or_die(file, path);
	return file;
}

const struct gcheap_event *log_baseline(const struct saved_log *log)
{
	static const struct gcheap_event new_heap;

	return log->count && log->events[0].sequence ? &log->events[0] : &new_heap;
}
