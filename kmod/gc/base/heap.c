// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's handle: making it, telling the program things, and stopping it for good.
 */
#include <linux/kernel.h>

#include "base.h"

int gc_base_init(struct gc_heap *heap, struct gc_platform *platform,
		 const struct gcheap_config *config, struct gc_traits traits)
{
	heap->config = *config;
	heap->traits = traits;
	heap->platform = platform;
	spin_lock_init(&heap->log.lock);
	gc_forget_sleepers(heap);
	heap->log.events = gc_alloc(heap, GC_NR_EVENTS * sizeof(struct gcheap_event));
	return heap->log.events ? 0 : -ENOMEM;
}

void gc_base_destroy(struct gc_heap *heap)
{
	gc_free(heap, heap->log.events, GC_NR_EVENTS * sizeof(struct gcheap_event));
}

const struct gcheap_config *gc_heap_config(const struct gc_heap *heap)
{
	return &heap->config;
}

static void stop(struct gc_heap *heap, int error)
{
	cmpxchg(&heap->dead, 0, error);
	gc_wake_workers(heap);
	gc_wake_waiters(heap);
}

void gc_heap_kill(struct gc_heap *heap)
{
	stop(heap, -ESRCH);
}

void gc_break(struct gc_heap *heap, const char *format, ...)
{
	struct gcheap_control __user *control = u64_to_user_ptr(heap->config.control);
	char message[sizeof(control->message)] = "";
	va_list arguments;

	if (gc_dead(heap))
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	if (!copy_to_user(control->message, message, sizeof(message)))
		put_user(1, &control->broken);
	stop(heap, -EUCLEAN);
}

void gc_tell_word(struct gc_heap *heap, size_t offset, u32 value)
{
	if (put_user(value, (u32 __user *)u64_to_user_ptr(heap->config.control + offset)))
		stop(heap, -EUCLEAN);
}
