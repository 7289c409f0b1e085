// SPDX-License-Identifier: MIT
/*
 * Borrows a heap's descriptor with pidfd_getfd(), so that the kernel's ptrace check decides who
 * may inspect it, and gives it commands.
 */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "clock.h"
#include "heap.h"
#include "names.h"

#define ANY_FD		   (-1)
#define RECORDS_PER_CALL   1024
#define LOOK_UP_NS	   (NS_PER_SECOND / 4)
#define DEFAULT_TIMEOUT_NS (60 * NS_PER_SECOND)

static bool read_id(const char **text, int *id)
{
	char *rest;
	long value = strtol(*text, &rest, 10);

	if (rest == *text || value < 0 || value > INT_MAX)
		return false;
	*id = value;
	*text = rest + strspn(rest, " \t\r\n");
	return true;
}

static void parse_name(const char *name, int *pid, int *fd)
{
	const char *text = name;
	bool valid = read_id(&text, pid) && *pid;

	*fd = ANY_FD;
	if (valid && *text == ':') {
		text++;
		valid = read_id(&text, fd);
	}
	if (!valid || *text)
		die_usage("a heap is named PID or PID:FD, not '%s' (see gcheapctl list)", name);
}

static _Noreturn void unreachable_process(int pid)
{
	if (errno == ESRCH || errno == ENOENT || errno == EINVAL)
		die("there is no process %d", pid);
	if (errno == EPERM || errno == EACCES)
		die("you may not inspect process %d: that takes the right to ptrace it", pid);
	die("cannot inspect process %d: %m", pid);
}

static int only_heap_of(int pid)
{
	struct sightings found = {};
	int fd;

	if (!find_heaps(pid, &found))
		unreachable_process(pid);
	if (!found.count)
		die("process %d has no heap on %s (a hosted heap is seen through record=PATH)", pid,
		    GCHEAP_DEVICE);
	fd = found.items[0].fd;
	if (found.count > 1)
		die("process %d has %zu heaps: name one, such as %d:%d (see gcheapctl list)", pid,
		    found.count, pid, fd);
	free(found.items);
	return fd;
}

/* Our copy is what is checked, because the process can put any file under that number. */
static bool is_heap_of(int copy, int pid)
{
	struct sighting sighting;

	return copy >= 0 && read_sighting(getpid(), copy, pid, &sighting);
}

struct heap open_heap(const char *name)
{
	struct heap heap;
	int process, fd;

	parse_name(name, &heap.pid, &fd);
	process = pidfd_open(heap.pid, 0);
	if (process < 0)
		unreachable_process(heap.pid);
	if (fd == ANY_FD)
		fd = only_heap_of(heap.pid);
	heap.fd = pidfd_getfd(process, fd, 0);
	if (heap.fd < 0 && errno != EBADF)
		unreachable_process(heap.pid);
	if (!is_heap_of(heap.fd, heap.pid))
		die("descriptor %d of process %d is not a heap of its own", fd, heap.pid);
	close(process);
	return heap;
}

void heap_failed(const struct heap *heap, const char *action)
{
	if (errno == ESRCH)
		die("the heap of process %d is gone", heap->pid);
	if (errno == EUCLEAN)
		die("the heap of process %d is broken, and has stopped", heap->pid);
	die("cannot %s the heap of process %d: %m", action, heap->pid);
}

struct gcheap_stats heap_stats(const struct heap *heap)
{
	struct gcheap_stats stats;

	if (ioctl(heap->fd, GCHEAP_STATS, &stats))
		heap_failed(heap, "read");
	return stats;
}

void print_setup(const struct gcheap_stats *stats)
{
	printf("collector: %s, engine: %s, tracking: %s\n", collector_name(stats->collector),
	       engine_name(stats->engine), tracking_name(stats->tracking));
	flush_or_die(stdout, "the output");
}

/*
 * Our descriptor keeps a dead heap's memory, so this looks up now and then. Sleeping in poll()
 * instead would make the process pay for a wake-up after every phase.
 */
bool heap_lasts_until(const struct heap *heap, uint64_t deadline_ns)
{
	struct pollfd hangup = { .fd = heap->fd };
	uint64_t step_ns;

	do {
		step_ns = MIN(deadline_ns, now_ns() + LOOK_UP_NS);
		sleep_until(step_ns);
		if (poll(&hangup, 1, 0) > 0)
			return false;
	} while (step_ns < deadline_ns);
	return true;
}

void *heap_list(const struct heap *heap, unsigned int command, size_t size, size_t *count)
{
	struct gcheap_list list = {};
	char *records = NULL;

	*count = 0;
	do {
		records = reallocarray(records, *count + RECORDS_PER_CALL, size);
		if (!records)
			die("out of memory");
		list.address = (uintptr_t)(records + *count * size);
		list.count = RECORDS_PER_CALL;
		if (ioctl(heap->fd, command, &list))
			heap_failed(heap, "read");
		*count += list.count;
	} while (list.count);
	return records;
}

void heap_collect(const struct heap *heap, unsigned int flags, uint64_t timeout_ns)
{
	struct gcheap_word ticket = { .flags = flags };
	struct gcheap_wait wait = {
		.condition = GCHEAP_UNTIL_CYCLE,
		.timeout_ns = timeout_ns ?: DEFAULT_TIMEOUT_NS,
	};

	if (ioctl(heap->fd, GCHEAP_START, &ticket))
		heap_failed(heap, "collect");
	wait.value = ticket.value;
	if (!ioctl(heap->fd, GCHEAP_WAIT, &wait))
		return;
	if (errno != ETIME)
		heap_failed(heap, "collect");
	die("no collection ended within %s: process %d may be stopped, or not reaching a safepoint",
	    amount(NANOSECONDS, wait.timeout_ns).s, heap->pid);
}
