// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target: the monkey's scripts, against the collector on the userfault engine. */
#include <asm/access_ok.h>

#include "../misuse/monkey.h"
#include "../misuse/starve.h"
#include "fuzz.h"
#include "platform.h"

/* A script that has given no command for this long is waiting for itself. */
#define PATIENCE_US 100000
#define STALL_US    1500

typeof(gc_heap_run) __wrap_gc_heap_run, __real_gc_heap_run;
typeof(gc_heap_destroy) __wrap_gc_heap_destroy, __real_gc_heap_destroy;

typeof(plat_map_begin) __wrap_plat_map_begin, __real_plat_map_begin;

static pthread_mutex_t running_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gc_heap *running;

/* A process can stall its thread wherever the module touches user memory or takes mmap_lock. */
static void stall(void)
{
	static _Thread_local uint64_t random;

	if (monkey_is_stray && next_random(&random) % 4 == 0)
		usleep(next_random(&random) % STALL_US);
}

void __wrap_plat_map_begin(struct gc_platform *platform, struct gc_mapper *mapper)
{
	stall();
	__real_plat_map_begin(platform, mapper);
}

bool inproc_access_ok(const volatile void *pointer, size_t size, bool write)
{
	size_t distance = address_of(pointer) - address_of(bare.memory);

	stall();
	return distance <= sizeof(*bare.memory) && size <= sizeof(*bare.memory) - distance;
}

int __wrap_gc_heap_run(struct gc_heap *heap)
{
	int error = __real_gc_heap_run(heap);

	pthread_mutex_lock(&running_lock);
	running = heap;
	pthread_mutex_unlock(&running_lock);
	return error;
}

void __wrap_gc_heap_destroy(struct gc_heap *heap)
{
	pthread_mutex_lock(&running_lock);
	if (running == heap)
		running = NULL;
	pthread_mutex_unlock(&running_lock);
	__real_gc_heap_destroy(heap);
}

/* Killing must end every wait and loop. If it does not, libFuzzer reports a time-out. */
static void *watch(void *unused)
{
	for (;;) {
		uint64_t commands = monkey_tally.commands;

		usleep(PATIENCE_US);
		pthread_mutex_lock(&running_lock);
		if (running && monkey_tally.commands == commands)
			gc_heap_kill(running);
		pthread_mutex_unlock(&running_lock);
	}
	return NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	unsetenv("GCHEAP_OPTIONS");
	monkey_fail_allocation = fail_nth;
	start_thread(watch, NULL);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fail_nth(0);
	monkey_run(NULL, data, size);
	return 0;
}
