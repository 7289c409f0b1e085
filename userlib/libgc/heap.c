// SPDX-License-Identifier: MIT
/* Starting the heap, and giving it commands under the lock. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "log.h"
#include "threads.h"

struct lgc_heap lgc_heap;
int GC_all_interior_pointers = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gch_options options;
static struct gch_log event_log;
static bool started;

void GC_alloc_lock(void)
{
	pthread_mutex_lock(&lock);
}

void GC_alloc_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void *GC_call_with_alloc_lock(GC_fn_type work, void *argument)
{
	void *result;

	GC_alloc_lock();
	result = work(argument);
	GC_alloc_unlock();
	return result;
}

static void fail_command(unsigned int command)
{
	lgc_die("the heap's command %#x failed: %m", _IOC_NR(command));
}

int lgc_try_command(unsigned int command, void *argument)
{
	int saved = errno, error = 0;

	if (gch_space_command(&lgc_heap.space, command, argument))
		error = errno;
	if (error && error != EAGAIN && error != ENOMEM && error != E2BIG)
		fail_command(command);
	errno = saved;
	return error;
}

void lgc_command(unsigned int command, void *argument)
{
	if (gch_space_command(&lgc_heap.space, command, argument))
		fail_command(command);
}

/* A thread that was stopped inside an engine in user space could hold one of its locks. */
void lgc_quick_command(unsigned int command, void *argument)
{
	struct lgc_thread *self = lgc_self;

	if (self == &lgc_nobody) {
		lgc_command(command, argument);
		return;
	}
	lgc_defer_stops(self);
	lgc_command(command, argument);
	lgc_allow_stops(self);
}

void lgc_inherit_heap(bool frozen)
{
	gch_space_inherit(&lgc_heap.space, frozen);
	gch_log_inherit(&event_log);
}

static void drain_log(void)
{
	gch_log_drain(&event_log);
}

/* A mistake in the set-up is not a crash, so it leaves no core. */
static void fail_to_start(void)
{
	lgc_log("libgc on gcheap: %s\n", gch_error());
	_exit(EXIT_FAILURE);
}

static void open_heap(void)
{
	struct gcheap_config *config = &options.config;
	struct gch_space *space = &lgc_heap.space;

	if (gch_options_parse(&options, NULL))
		fail_to_start();
	config->collector = GCHEAP_MARKSWEEP;
	config->flags |= GCHEAP_REGREY | GCHEAP_CONSERVATIVE;
	config->young = GCHEAP_YOUNG_OFF;
	lgc_configure(config);
	if (gch_space_open(space, &options))
		fail_to_start();
	if (gch_log_open(&event_log, space, &options))
		fail_to_start();

	lgc_heap.extent = gch_space_size(space);
	lgc_heap.padding = GC_all_interior_pointers;
	lgc_heap.stress = options.stress;
	/* The program may hold copies of these two, so neither must point into an object. */
	GC_least_plausible_heap_addr = (char *)space->config.base - 1;
	GC_greatest_plausible_heap_addr = (char *)space->config.base + lgc_heap.extent;
}

static void start(void)
{
	int saved = errno;

	GC_alloc_lock();
	open_heap();
	lgc_define_builtin_kinds();
	lgc_apply_sizes();
	GC_alloc_unlock();
	lgc_start_threads();
	if (atexit(drain_log))
		lgc_die("no memory to prepare for exit()");
	store_release(&started, true);
	errno = saved;
}

void GC_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
}

int GC_is_init_called(void)
{
	return load_acquire(&started);
}

/* The heap ends with the process. */
void GC_deinit(void)
{
}

void GC_set_all_interior_pointers(int all)
{
	GC_all_interior_pointers = !!all;
	lgc_heap.padding = !!all;
}

int GC_get_all_interior_pointers(void)
{
	return GC_all_interior_pointers;
}

unsigned int GC_get_version(void)
{
	return GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8 | GC_VERSION_MICRO;
}
