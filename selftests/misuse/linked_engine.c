// SPDX-License-Identifier: GPL-2.0
/*
 * The userfault engine, linked into the program with its allocations wrapped so that they can fail.
 * LINKED_ENGINE_FLAGS in build.mk names the wrapped functions.
 */
#include "platform.h"
#include "engines.h"
#include "starve.h"

extern const struct gch_engine gcheap_userfault_engine;

typeof(gch_engine_open) __wrap_gch_engine_open;
typeof(plat_alloc) __wrap_plat_alloc, __real_plat_alloc;

static atomic_long countdown;
static atomic_uint share, calls;

void fail_nth(unsigned int nth)
{
	countdown = nth;
}

bool nth_has_failed(void)
{
	return countdown <= 0;
}

void fail_share(unsigned int percent)
{
	share = percent;
}

/* plat_commit() gets its memory here too. */
void *__wrap_plat_alloc(struct gc_platform *platform, size_t size)
{
	uint64_t call = calls++;

	if (--countdown == 0 || next_random(&call) % 100 < share)
		return NULL;
	return __real_plat_alloc(platform, size);
}

struct gch_device *__wrap_gch_engine_open(unsigned int wanted, const struct gch_engine **engine)
{
	*engine = &gcheap_userfault_engine;
	return gcheap_userfault_engine.open();
}
