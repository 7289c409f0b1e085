// SPDX-License-Identifier: GPL-2.0
/*
 * The monkey's second thread. It borrows another's number, so that its commands and faults come
 * in the middle of pauses, when the collector believes that every thread stands still.
 */
#include <time.h>

#include "monkey.h"

#define JOIN_NS 20000000

_Thread_local bool monkey_is_stray;

static pthread_t stray;
static atomic_bool stopping;
static uint32_t borrowed;
static uint64_t random_state;

static uint32_t pick(uint32_t limit)
{
	return next_random(&random_state) % limit;
}

static __u64 *pick_root(void)
{
	return &bare.memory->roots[pick(BARE_ROOTS)];
}

static __u64 pick_object(void)
{
	return __atomic_load_n(pick_root(), __ATOMIC_RELAXED);
}

static int give(unsigned int command, union bare_argument argument)
{
	bare.memory->stray_argument = argument;
	return bare_command(command, &bare.memory->stray_argument);
}

static int give_word(unsigned int command, __u64 value, uint32_t thread)
{
	return give(command, (union bare_argument){ .word = { value, thread } });
}

static void touch(__u64 address)
{
	if (address - bare.config.base < GCHEAP_NR_VIEWS * bare_span())
		try_store(address, pick_object());
}

static void allocate(void)
{
	struct gcheap_refill refill = { borrowed, GCHEAP_TYPE_BYTES + pick(GCHEAP_FIRST_TYPE - 1),
					16, address_of(bare.memory->stray_grants),
					ARRAY_SIZE(bare.memory->stray_grants) };
	bool large = refill.type <= GCHEAP_TYPE_REFS && pick(2);
	__u64 object;
	int error;

	if (large)
		refill.size = GCHEAP_BLOCK_SIZE + 8 + (GCHEAP_BLOCK_SIZE << pick(8));
	error = give(GCHEAP_REFILL, (union bare_argument){ .refill = refill });
	if (error)
		return;
	object = large ? bare.memory->stray_argument.refill.grants :
			 bare.memory->stray_grants[0].address;
	touch(object);
	__atomic_store_n(pick_root(), object, __ATOMIC_RELAXED);
}

static void act(void *unused)
{
	static const unsigned int on_objects[] = { GCHEAP_PIN,	    GCHEAP_PIN,
						   GCHEAP_KEEP,	    GCHEAP_ROLE,
						   GCHEAP_FINALIZE, GCHEAP_NEXT_FINALIZED };
	static const unsigned int on_threads[] = { GCHEAP_POLL, GCHEAP_BLOCK, GCHEAP_UNBLOCK };
	struct gcheap_list list = { address_of(bare.memory->stray_grants), 0, 8 };

	switch (pick(8)) {
	case 0:
	case 1:
		give_word(on_objects[pick(ARRAY_SIZE(on_objects))], pick_object(), 0);
		break;
	case 2:
		give_word(GCHEAP_UNPIN, bare_recolour(pick_object(), GCHEAP_RAW), 0);
		break;
	case 3:
		give_word(on_threads[pick(ARRAY_SIZE(on_threads))], 0, borrowed);
		break;
	case 4:
		touch(bare_recolour(pick_object(), pick(GCHEAP_NR_VIEWS)) +
		      pick(GCHEAP_BLOCK_SIZE));
		break;
	case 5:
		give(pick(2) ? GCHEAP_CENSUS : GCHEAP_REGIONS,
		     (union bare_argument){ .list = list });
		break;
	default:
		allocate();
	}
}

static void *wander(void *unused)
{
	monkey_is_stray = true;
	while (!stopping)
		finishes(act, NULL);
	return NULL;
}

void start_stray(uint32_t number, uint64_t seed)
{
	borrowed = number;
	random_state = seed;
	stopping = false;
	stray = start_thread(wander, NULL);
}

static bool joins_soon(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += (deadline.tv_nsec + JOIN_NS) / 1000000000;
	deadline.tv_nsec = (deadline.tv_nsec + JOIN_NS) % 1000000000;
	return !pthread_timedjoin_np(stray, NULL, &deadline);
}

void stop_stray(void)
{
	stopping = true;
	while (!joins_soon())
		if (monkey_interruption)
			pthread_kill(stray, monkey_interruption);
}
