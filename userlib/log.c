// SPDX-License-Identifier: MIT
/* Copies the collector's events to the phase log, as text, and to the record, as they are. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <gcheap_record.h>

#include "error.h"
#include "log.h"

#define BATCH	 16
#define PID_MARK "%p"

/* The module may be newer than the library. */
#define NAME_IN(names, number) \
	(((number) < ARRAY_SIZE(names) ? (names)[number] : NULL) ?: "unknown")

/* A path that record= has named. The list only grows, so fork() cannot catch it half changed. */
struct use {
	struct use *next;
	char path[];
};

/* A file that the program has closed ends without a word: standard error may be gone too. */
static void write_all(struct gch_descriptor *file, const void *data, size_t size)
{
	int fd = size ? gch_descriptor_get(file) : -1;

	while (fd >= 0 && size) {
		ssize_t written = write(fd, data, size);

		if (written >= 0) {
			data += written;
			size -= (size_t)written;
		} else if (errno != EINTR) {
			gch_warn("cannot write the log, which ends here: %m");
			gch_descriptor_close(file);
			return;
		}
	}
}

/* Not by %f, whose decimal point is the locale's. */
static int put_ms(char *text, unsigned long long ns)
{
	return sprintf(text, "%llu.%03llums", ns / 1000000, ns / 1000 % 1000);
}

static void write_event(struct gch_log *log, const struct gcheap_event *event)
{
	char line[256];
	int length = 0;

	if (event->sequence != log->next)
		length = sprintf(line, "gcheap: the log fell behind and lost %llu lines\n",
				 event->sequence - log->next);
	length += sprintf(line + length, "GC(%u) %.*s ", event->cycle, GCHEAP_NAME_SIZE,
			  event->name);
	if (event->flags & GCHEAP_EVENT_STALL) {
		length += put_ms(line + length, event->stalled_ns);
		length += sprintf(line + length, " within ");
	} else {
		length += sprintf(line + length, "%lluM->%lluM(%lluM) ", event->used_before >> 20,
				  event->used_after >> 20, event->committed >> 20);
	}
	length += put_ms(line + length, event->duration_ns);
	line[length++] = '\n';
	write_all(&log->text, line, (size_t)length);
	store_release(&log->next, event->sequence + 1);
}

/* The log uses the engine directly: a broken heap is reported by the thread that meets it. */
static int command(struct gch_log *log, unsigned int number, void *argument)
{
	return log->space->engine->command(log->space->device, number, argument);
}

static bool write_batch(struct gch_log *log)
{
	struct gcheap_event events[BATCH];
	struct gcheap_list list = { .address = (uintptr_t)events,
				    .next = log->next,
				    .count = BATCH };

	if (command(log, GCHEAP_EVENTS, &list))
		return false;
	for (uint32_t i = 0; i < list.count; i++)
		write_event(log, &events[i]);
	write_all(&log->record, events, list.count * sizeof(events[0]));
	return list.count == BATCH;
}

void gch_log_drain(struct gch_log *log)
{
	int saved = errno, cancel_state;

	if (!log->space)
		return;
	/* A thread that was cancelled in write() would keep the lock for good. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&log->lock);
	while (write_batch(log))
		;
	pthread_mutex_unlock(&log->lock);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

static void *run_writer(void *argument)
{
	struct gch_log *log = argument;

	pthread_setname_np(pthread_self(), "gcheap-log");
	for (;;) {
		struct gcheap_wait wait = {
			.value = load_acquire(&log->next),
			.condition = GCHEAP_UNTIL_EVENT,
		};

		if (!command(log, GCHEAP_WAIT, &wait))
			gch_log_drain(log);
		else if (errno != EINTR)
			break;
	}
	return NULL;
}

static int start_writer(struct gch_log *log)
{
	sigset_t all, mask;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	error = pthread_create(&log->writer, NULL, run_writer, log);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return error ? gch_fail(error, "cannot start the log's thread: %s", strerror(error)) : 0;
}

static void write_heading(struct gch_log *log)
{
	static const char *const collectors[] = { GCHEAP_COLLECTOR_NAMES };
	static const char *const engines[] = {
		[GCHEAP_KERNEL] = "kernel",
		[GCHEAP_HOSTED] = "hosted",
		[GCHEAP_USERFAULT] = "userfault",
	};
	static const char *const trackings[] = {
		[GCHEAP_UNTRACKED] = "none, so marking is done in pauses",
		[GCHEAP_WRITE_FAULTS] = "write faults",
		[GCHEAP_DIRTY_BITS] = "dirty bits",
		[GCHEAP_ASYNC_PROTECTION] = "asynchronous write-protection",
	};
	struct gcheap_stats stats;
	char text[160];
	int length;

	if (command(log, GCHEAP_STATS, &stats))
		return;
	length = snprintf(text, sizeof(text),
			  "gcheap: engine: %s, collector: %s\ngcheap: tracking: %s\n",
			  NAME_IN(engines, stats.engine), NAME_IN(collectors, stats.collector),
			  NAME_IN(trackings, stats.tracking));
	write_all(&log->text, text, (size_t)length);
}

static int open_text(struct gch_log *log, const char *path)
{
	int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, result;

	if (!strcmp(path, GCH_LOG_STDOUT))
		result = gch_descriptor_copy(&log->text, STDOUT_FILENO);
	else if (!strcmp(path, GCH_LOG_STDERR))
		result = gch_descriptor_copy(&log->text, STDERR_FILENO);
	else
		result = gch_descriptor_keep(&log->text, open(path, flags, 0666));
	if (result)
		return gch_fail(errno, "option log: cannot open %.256s: %m", path);
	write_heading(log);
	return 0;
}

static void write_record_header(struct gch_log *log)
{
	struct gcheap_record_header header = {
		.version = GCHEAP_RECORD_VERSION,
		.event_size = sizeof(struct gcheap_event),
		.collector = log->space->config.collector,
		.pid = (uint32_t)getpid(),
		.max = log->space->config.max,
	};
	struct gcheap_stats stats;
	struct timespec now;

	if (!command(log, GCHEAP_STATS, &stats)) {
		header.engine = (uint32_t)stats.engine;
		header.tracking = (uint32_t)stats.tracking;
	}
	memcpy(header.magic, GCHEAP_RECORD_MAGIC, sizeof(header.magic));
	clock_gettime(CLOCK_MONOTONIC, &now);
	header.start_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	write_all(&log->record, &header, sizeof(header));
}

static int open_record(struct gch_log *log)
{
	const char *path = log->record_pattern, *mark = strstr(path, PID_MARK);
	char expanded[PATH_MAX + 32];

	if (mark) {
		snprintf(expanded, sizeof(expanded), "%.*s%d%s", (int)(mark - path), path, getpid(),
			 mark + strlen(PID_MARK));
		path = expanded;
	}
	if (gch_descriptor_keep(&log->record,
				open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)))
		return gch_fail(errno, "option record: cannot open %.256s: %m", path);
	write_record_header(log);
	return 0;
}

static void release(struct gch_log *log)
{
	int saved = errno;

	gch_descriptor_close(&log->text);
	gch_descriptor_close(&log->record);
	free(log->record_pattern);
	*log = (struct gch_log){};
	errno = saved;
}

/* Notes a use of @path, and tells how many there have been in this process; 0 without memory. */
static unsigned int count_use(const char *path)
{
	static struct use *uses;
	struct use *use = malloc(sizeof(*use) + strlen(path) + 1);
	unsigned int count = 0;

	if (!use)
		return 0;
	memcpy(use->path, path, strlen(path) + 1);
	do {
		use->next = load_acquire(&uses);
	} while (!__sync_bool_compare_and_swap(&uses, use->next, use));
	for (; use; use = use->next)
		count += !strcmp(use->path, path);
	return count;
}

/* A record holds one heap, so later heaps that name the same path get PATH.2, PATH.3 and so on. */
static char *unique_pattern(const char *path)
{
	unsigned int count = *path ? count_use(path) : 1;
	char *pattern;

	if (count == 1)
		return strdup(path);
	return count && asprintf(&pattern, "%s.%u", path, count) >= 0 ? pattern : NULL;
}

static int open_files(struct gch_log *log, const struct gch_options *options)
{
	if (*options->log && open_text(log, options->log))
		return -1;
	log->record_pattern = unique_pattern(options->record);
	if (!log->record_pattern)
		return gch_fail(ENOMEM, "no memory for the log");
	return *options->record ? open_record(log) : 0;
}

int gch_log_open(struct gch_log *log, struct gch_space *space, const struct gch_options *options)
{
	if (!*options->log && !*options->record)
		return 0;
	*log = (struct gch_log){ .space = space };
	pthread_mutex_init(&log->lock, NULL);
	if (open_files(log, options) || start_writer(log)) {
		release(log);
		return -1;
	}
	return 0;
}

void gch_log_close(struct gch_log *log)
{
	if (!log->space)
		return;
	/* Only an event or the heap's end wakes the writer. */
	log->space->engine->stop(log->space->device, &log->space->config);
	pthread_join(log->writer, NULL);
	gch_log_drain(log);
	release(log);
}

/* The child shares the text log. It has a record only if the pid makes that a file of its own. */
void gch_log_inherit(struct gch_log *log)
{
	struct gcheap_stats stats;

	if (!log->space)
		return;
	if (!log->space->device || command(log, GCHEAP_STATS, &stats)) {
		release(log);
		return;
	}
	log->next = stats.next_event;
	pthread_mutex_init(&log->lock, NULL);
	gch_descriptor_close(&log->record);
	if ((strstr(log->record_pattern, PID_MARK) && open_record(log)) || start_writer(log)) {
		gch_warn("this child of fork() has no log: %m");
		release(log);
	}
}
