// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The collectors by number, and the way from the driver to a heap's own.
 */
/* checkpatch-ignore: BRACKET_SPACE (a designator) */
#include "collectors.h"

#define ENTRY(number, name, traits) [GCHEAP_##number] = { &gc_##name, #name, traits },

static const struct entry {
	const struct gc_collector *collector;
	const char *name;
	u32 traits;
} entries[] = { GCHEAP_COLLECTORS(ENTRY) };

static const struct entry *entry_for(const struct gcheap_config *config)
{
	return &entries[array_index_nospec(config->collector, GCHEAP_NR_COLLECTORS)];
}

const struct gc_collector *gc_collector_for(const struct gcheap_config *config)
{
	return config->flags & GCHEAP_CONSERVATIVE ? &gc_conservative :
						     entry_for(config)->collector;
}

struct gc_traits gc_traits_for(const struct gcheap_config *config)
{
	return (struct gc_traits){
		.compacts = entry_for(config)->traits & (GCHEAP_RELOCATES | GCHEAP_EVACUATES),
		.ambiguous = config->flags & GCHEAP_CONSERVATIVE,
		.self_stopping = config->flags & GCHEAP_CONSERVATIVE,
	};
}

const char *gc_collector_name(const struct gc_heap *heap)
{
	return entry_for(&heap->config)->name;
}

int gc_policy_init(struct gc_heap *heap, struct gc_heap *parent)
{
	const struct gc_collector *collector = gc_collector_for(&heap->config);
	int error;

	heap->policy = gc_alloc(heap, sizeof(*heap->policy) + collector->state_size);
	if (!heap->policy)
		return -ENOMEM;
	heap->policy->collector = collector;
	error = collector->nursery->init ? collector->nursery->init(heap, parent) : 0;
	return error ?: collector->init ? collector->init(heap) : 0;
}

void gc_policy_destroy(struct gc_heap *heap)
{
	const struct gc_collector *collector = gc_collector_for(&heap->config);

	if (!heap->policy)
		return;
	if (collector->destroy)
		collector->destroy(heap);
	if (collector->nursery->destroy)
		collector->nursery->destroy(heap);
	gc_free(heap, heap->policy, sizeof(*heap->policy) + collector->state_size);
}

static struct gc_script choose(struct gc_heap *heap, u32 wanted)
{
	struct gc_script script;

	if (wanted & (GC_WANT_FULL | GC_WANT_LAST_RESORT))
		gc_forget_ceiling(heap);
	if (wanted & GC_WANT_LAST_RESORT)
		WRITE_ONCE(heap->policy->allocated_at_last_resort, gc_allocated(heap));
	gc_set_starved(heap, false);
	gc_set_outwritten(heap, false);
	gc_learn_means(heap);
	script = heap->policy->collector->choose(heap, wanted);
	gc_pace_start(heap, script.terms.young);
	return script;
}

static struct gc_script interrupt(struct gc_heap *heap, u32 wanted)
{
	return (struct gc_script){ heap->policy->collector->interrupt,
				   gc_terms_for(heap, wanted, true, GC_STOPPED) };
}

const struct gc_director gc_director = { choose, interrupt, gc_pace_end };
