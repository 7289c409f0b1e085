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

/* A path that record= has named. The list only grows, so fork() cannot catch it half changed. */
struct use {
	struct use *next;
	char path[];
};

static void close_file(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void write_all(int *fd, const void *data, size_t size)
{
	while (*fd >= 0 && size) {
		ssize_t written = write(*fd, data, size);

		if (written >= 0) {
			data += written;
			size -= (size_t)written;
		} else if (errno != EINTR) {
			gch_warn("cannot write the log, which ends here: %m");
			close_file(fd);
		}
	}
}

static void write_event(struct gch_log *log, const struct gcheap_event *event)
{
	char line[256];
	int length = 0;

	if (event->sequence != log->next)
		length = sprintf(line, "gcheap: the log fell behind and lost %llu lines\n",
				 event->sequence - log->next);
	length += sprintf(line + length, "GC(%u) %.*s %lluM->%lluM(%lluM) %llu.%03llums\n",
			  event->cycle, GCHEAP_NAME_SIZE, event->name, event->used_before >> 20,
			  event->used_after >> 20, event->committed >> 20,
			  event->duration_ns / 1000000, event->duration_ns / 1000 % 1000);
	write_all(&log->text_fd, line, (size_t)length);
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
	write_all(&log->record_fd, events, list.count * sizeof(events[0]));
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

static int open_text(struct gch_log *log, const char *path)
{
	if (!strcmp(path, GCH_LOG_STDOUT))
		log->text_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (!strcmp(path, GCH_LOG_STDERR))
		log->text_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else
		log->text_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	return log->text_fd < 0 ? gch_fail(errno, "option log: cannot open %.256s: %m", path) : 0;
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
	struct timespec now;

	memcpy(header.magic, GCHEAP_RECORD_MAGIC, sizeof(header.magic));
	clock_gettime(CLOCK_MONOTONIC, &now);
	header.start_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	write_all(&log->record_fd, &header, sizeof(header));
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
	log->record_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (log->record_fd < 0)
		return gch_fail(errno, "option record: cannot open %.256s: %m", path);
	write_record_header(log);
	return 0;
}

static void release(struct gch_log *log)
{
	int saved = errno;

	close_file(&log->text_fd);
	close_file(&log->record_fd);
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
	*log = (struct gch_log){ .space = space, .text_fd = -1, .record_fd = -1 };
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
	close_file(&log->record_fd);
	if ((strstr(log->record_pattern, PID_MARK) && open_record(log)) || start_writer(log)) {
		gch_warn("this child of fork() has no log: %m");
		release(log);
	}
}
