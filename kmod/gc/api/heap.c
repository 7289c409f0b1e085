// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's life: checking its configuration, making it or copying it, starting it and freeing it.
 */
#include <linux/err.h>

#include "api.h"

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
	    config->workers > GCHEAP_MAX_WORKERS || config->mark_stack > GCHEAP_MAX_MARK_STACK)
		return -E2BIG;
	if (memchr_inv(config->reserved, 0, sizeof(config->reserved)) || !flags_agree(config) ||
	    config->collector >= GCHEAP_NR_COLLECTORS || config->young > GCHEAP_YOUNG_OFF)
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

/* The floors that every heap has, in one allocation. */
struct building {
	struct gc_heap heap;
	struct gc_space space;
	struct gc_marking marking;
	struct gc_barrier barrier;
	struct gc_run run;
	struct gc_phases phases;
	struct gc_pacer pacer;
};

/* Every floor is set up, whatever fails, so that gc_heap_destroy() can take it down. */
static int build(struct building *all, struct gc_platform *platform,
		 const struct gcheap_config *config)
{
	struct gc_heap *heap = &all->heap;
	int error = gc_base_init(heap, platform, config, gc_traits_for(config));

	error = gc_space_init(heap, &all->space) ?: error;
	gc_marking_init(heap, &all->marking);
	gc_barrier_init(heap, &all->barrier);
	error = gc_run_init(heap, &all->run, &gc_director) ?: error;
	gc_phases_init(heap, &all->phases);
	gc_pace_init(heap, &all->pacer, gc_collector_for(config)->nursery);
	return error;
}

/*
 * A forked child gets the same objects at the same addresses, with only the forking thread. Any
 * marking is abandoned, so the child's first is a full one.
 */
static int copy(struct gc_heap *heap, struct gc_heap *parent)
{
	int error;

	/* Held throughout, it keeps the parent from being thawed. */
	guard(mutex)(&parent->run->roots.lock);
	if (!parent->run->roots.frozen)
		return -EINVAL;
	gc_pace_copy(heap, parent);
	error = gc_roots_copy(heap, parent) ?: gc_threads_copy(heap, parent);
	error = error ?: gc_copy_finalizers(heap, parent);
	error = error ?: gc_space_copy(heap, parent);
	gc_adopt_view(heap);
	return error ?: gc_policy_init(heap, parent);
}

static struct gc_heap *make(struct gc_platform *platform, const struct gcheap_config *config,
			    struct gc_heap *parent)
{
	struct building *all = plat_alloc(platform, sizeof(*all));
	int error;

	if (!all)
		return ERR_PTR(-ENOMEM);
	error = build(all, platform, config);
	if (!error)
		error = parent ? copy(&all->heap, parent) : gc_policy_init(&all->heap, NULL);
	if (!error)
		return &all->heap;
	gc_heap_destroy(&all->heap);
	return ERR_PTR(error);
}

struct gc_heap *gc_heap_create(struct gc_platform *platform, const struct gcheap_config *config)
{
	int error = check_config(config);

	return error ? ERR_PTR(error) : make(platform, config, NULL);
}

struct gc_heap *gc_heap_clone(struct gc_platform *platform, struct gc_heap *parent)
{
	return make(platform, &parent->config, parent);
}

int gc_heap_inherit(struct gc_heap *heap)
{
	gc_forget_sleepers(heap);
	gc_unclaim_orphans(heap);
	return gc_thaw_in_child(heap);
}

/* A copy starts with all that the program expects to find mapped. */
static void reopen_block(struct gc_access *access, struct gc_block *block)
{
	if (block->state == GC_FREE)
		return;
	if (block->raw)
		gc_change(access, GC_MAP_WRITE, GCHEAP_RAW, block, GC_ALL_PAGES);
	gc_open(access, block, GC_ALL_PAGES, true);
}

int gc_heap_run(struct gc_heap *heap)
{
	struct gcheap_control control = {
		.run_epoch = heap->space->run_epoch,
		.good_view = gc_colours(heap).view,
	};
	struct gc_region *region;

	if (copy_to_user(u64_to_user_ptr(heap->config.control), &control, sizeof(control)))
		return -EFAULT;
	gc_for_each_region(region, heap)
		gc_with_blocks(heap, region, GC_REGION_BLOCKS, reopen_block);
	gc_announce_finalizable(heap);
	gc_pace_run(heap);
	return gc_dead(heap);
}

void gc_heap_destroy(struct gc_heap *heap)
{
	gc_policy_destroy(heap);
	gc_run_destroy(heap);
	gc_marking_destroy(heap);
	gc_space_destroy(heap);
	gc_base_destroy(heap);
	plat_free(heap->platform, heap, sizeof(struct building));
}
