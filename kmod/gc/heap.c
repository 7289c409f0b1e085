// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's life: checking its configuration, making it, starting it, breaking it and freeing it.
 */
#include <linux/err.h>
#include <linux/kernel.h>

#include "pacing.h"
#include "tracing.h"

#define MAX_ADDRESS BIT_ULL(56)

static bool flags_agree(const struct gcheap_config *config)
{
	if (config->flags & ~GCHEAP_CONFIG_FLAGS)
		return false;
	if (config->flags & GCHEAP_REGREY)
		return config->collector == GCHEAP_MARKSWEEP;
	return !(config->flags & GCHEAP_CONSERVATIVE);
}

static int check_config(const struct gcheap_config *config)
{
	if (config->version != GCHEAP_ABI_VERSION)
		return -EPROTO;
	if (config->span_shift > GCHEAP_MAX_SPAN_SHIFT || config->max > GCHEAP_MAX_HEAP ||
	    config->workers > GCHEAP_MAX_WORKERS || config->mark_stack > GC_LOCAL_STACK)
		return -E2BIG;
	if (memchr_inv(config->reserved, 0, sizeof(config->reserved)) || !flags_agree(config) ||
	    !gc_collector(config->collector) || config->young > GCHEAP_YOUNG_OFF)
		return -EINVAL;
	if (config->max < GCHEAP_MIN_HEAP || config->max > BIT_ULL(config->span_shift) ||
	    config->max % GCHEAP_REGION_SIZE || config->min > config->max)
		return -EINVAL;
	if (!config->base || config->base % GCHEAP_REGION_SIZE || config->base > MAX_ADDRESS ||
	    !config->control || config->control % 8 || !config->blocks || config->blocks % 8)
		return -EINVAL;
	if (!config->workers || !config->tags || config->tags > U8_MAX || config->ihop > 100 ||
	    !config->tenure || config->tenure > GCHEAP_MAX_TENURE)
		return -EINVAL;
	return 0;
}

static void init_locks_and_lists(struct gc_heap *heap)
{
	mutex_init(&heap->lock);
	mutex_init(&heap->types.lock);
	mutex_init(&heap->space.lock);
	mutex_init(&heap->roots.lock);
	mutex_init(&heap->marking.lock);
	mutex_init(&heap->ephemerons.lock);
	mutex_init(&heap->finalizers.lock);
	mutex_init(&heap->eden.lock);
	mutex_init(&heap->client.lock);
	mutex_init(&heap->client.objects_lock);
	spin_lock_init(&heap->schedule.request_lock);
	spin_lock_init(&heap->log.lock);
	init_waitqueue_head(&heap->schedule.worker_queue);
	init_waitqueue_head(&heap->schedule.volunteer_queue);
	init_waitqueue_head(&heap->schedule.waiter_queue);
	INIT_LIST_HEAD(&heap->space.quarantine);
	INIT_LIST_HEAD(&heap->space.snapshots);
	INIT_LIST_HEAD(&heap->eden.young);
	INIT_LIST_HEAD(&heap->eden.collected);
	INIT_LIST_HEAD(&heap->schedule.idle_workers);
	for (u32 id = 0; id < GC_NR_TRACES; id++)
		heap->traces[id].id = id;
}

static int init_parts(struct gc_heap *heap)
{
	size_t policy_size = heap->collector->state_size;

	heap->policy = policy_size ? gc_alloc(heap, policy_size) : NULL;
	heap->log.events = gc_alloc(heap, GC_NR_EVENTS * sizeof(struct gcheap_event));
	if ((policy_size && !heap->policy) || !heap->log.events)
		return -ENOMEM;
	return gc_space_init(heap) ?: gc_types_init(heap) ?: gc_work_init(heap);
}

struct gc_heap *gc_heap_create(struct gc_platform *platform, const struct gcheap_config *config)
{
	int error = check_config(config);
	struct gc_heap *heap;

	if (error)
		return ERR_PTR(error);
	heap = plat_alloc(platform, sizeof(*heap));
	if (!heap)
		return ERR_PTR(-ENOMEM);
	heap->config = *config;
	heap->platform = platform;
	heap->collector = gc_collector(config->collector);
	/* As if a marking had just ended there, so that the first needs no flip. */
	gc_set_colours(heap, 0, GCHEAP_MAPPED1, GC_NO_VIEW);
	heap->last_mapped = GCHEAP_MAPPED1;
	heap->next_view = GC_NO_VIEW;
	heap->old_view = GC_NO_VIEW;
	heap->watching = heap->collector->has_eden;
	heap->eden.to_space = GCHEAP_ROLE_SURVIVOR0;
	heap->pacer.min = config->min;
	init_locks_and_lists(heap);
	error = init_parts(heap);
	if (!error)
		return heap;
	gc_heap_destroy(heap);
	return ERR_PTR(error);
}

const struct gcheap_config *gc_heap_config(const struct gc_heap *heap)
{
	return &heap->config;
}

const char *gc_collector_name(const struct gc_heap *heap)
{
	return heap->collector->name;
}

int gc_heap_run(struct gc_heap *heap)
{
	struct gcheap_control control = {
		.run_epoch = heap->run_epoch,
		.good_view = gc_colours(heap).view,
	};

	if (copy_to_user(u64_to_user_ptr(heap->config.control), &control, sizeof(control)))
		return -EFAULT;
	gc_reopen(heap);
	gc_pace_init(heap);
	return gc_dead(heap);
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

void gc_heap_destroy(struct gc_heap *heap)
{
	gc_plan_end(heap);
	gc_forget_ephemerons(heap);
	gc_vector_free(heap, &heap->roots.globals);
	gc_vector_free(heap, &heap->finalizers.objects);
	gc_vector_free(heap, &heap->client.objects);
	gc_threads_destroy(heap);
	gc_work_destroy(heap);
	gc_space_destroy(heap);
	gc_types_destroy(heap);
	gc_free(heap, heap->log.events, GC_NR_EVENTS * sizeof(struct gcheap_event));
	gc_free(heap, heap->policy, heap->collector->state_size);
	plat_free(heap->platform, heap, sizeof(*heap));
}
