// SPDX-License-Identifier: GPL-2.0
/*
 * The heap under test: opening it, steering its cycles, and asking what they did.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED (part of an initializer)
 */
#include <stdarg.h>

#include "support.h"

#define MARKING_HOLDS \
	GCHEAP_PHASE_PREPARE, GCHEAP_PHASE_MARK_START, GCHEAP_PHASE_MARK, GCHEAP_PHASE_MARK_END

#define DESCRIBE(number, word, traits)                                                    \
	[word##_collector].name = #word, [word##_collector].options = "collector=" #word, \
	[word##_collector].moves = (traits) & (GCHEAP_RELOCATES | GCHEAP_EVACUATES),      \
	[word##_collector].flips = (traits)&GCHEAP_RELOCATES,                             \
	[word##_collector].evacuates = (traits)&GCHEAP_EVACUATES,

/* A collector that has no lines of its own here is tested without being held. */
/* clang-format off */
struct collector all_collectors[NR_COLLECTORS] = {
	GCHEAP_COLLECTORS(DESCRIBE)

	[zgc_collector].can_be_overruled = true,
	[zgc_collector].held_flags = GCHEAP_START_MOVE_ALL,
	[zgc_collector].holds = {
		MARKING_HOLDS, GCHEAP_PHASE_MARK_FREE, GCHEAP_PHASE_REFERENCES, GCHEAP_PHASE_RESET,
		GCHEAP_PHASE_SWEEP, GCHEAP_PHASE_RELOCATE_START, GCHEAP_PHASE_RELOCATE },

	[shenandoah_collector].can_be_overruled = true,
	[shenandoah_collector].held_flags = GCHEAP_START_MOVE_ALL,
	[shenandoah_collector].holds = {
		MARKING_HOLDS, GCHEAP_PHASE_REFERENCES, GCHEAP_PHASE_SWEEP,
		GCHEAP_PHASE_RELOCATE_START, GCHEAP_PHASE_RELOCATE, GCHEAP_PHASE_UPDATE_REFS },

	[g1_collector].held_flags = GCHEAP_START_CONCURRENT,
	[g1_collector].holds = { GCHEAP_PHASE_MARK, GCHEAP_PHASE_MARK_END },

	[marksweep_collector].can_be_overruled = true,
	[marksweep_collector].holds = { MARKING_HOLDS, GCHEAP_PHASE_REFERENCES, GCHEAP_PHASE_SWEEP },

	[regrey_collector].name = "regrey",
	[regrey_collector].options = "collector=marksweep,mark=regrey",
	[regrey_collector].can_be_overruled = true,
	[regrey_collector].holds = { MARKING_HOLDS, GCHEAP_PHASE_REFERENCES, GCHEAP_PHASE_SWEEP },
};
/* clang-format on */

static bool can_be_held_without_views(const struct collector *collector, enum gcheap_phase phase)
{
	if (phase == GCHEAP_PHASE_MARK || phase == GCHEAP_PHASE_MARK_END)
		return sees_writes();
	return phase != GCHEAP_PHASE_MARK_FREE && phase != GCHEAP_PHASE_RESET &&
	       phase != GCHEAP_PHASE_UPDATE_REFS;
}

__attribute__((constructor)) void fit_collectors_to_the_engine(void)
{
	if (has_views())
		return;
	for (struct collector *each = all_collectors; each < all_collectors + NR_COLLECTORS;
	     each++) {
		enum gcheap_phase *kept = each->holds;

		each->flips = false;
		each->can_be_overruled = false;
		for (const enum gcheap_phase *phase = each->holds; *phase; phase++) {
			if (can_be_held_without_views(each, *phase))
				*kept++ = *phase;
		}
		*kept = GCHEAP_PHASE_NONE;
	}
}

struct subject gc = { .collector = &all_collectors[zgc_collector] };

void open_heap(const char *format, ...)
{
	char extra[256], options[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(extra, sizeof(extra), format, arguments);
	va_end(arguments);
	snprintf(options, sizeof(options), "%s,verify=1,workers=2,%s", gc.collector->options,
		 extra);
	gc.heap = gch_open(options);
	if (!gc.heap)
		FAIL("cannot open a heap with %s: %s", options, gch_error());
	gc.node = GCH_DEFINE(gc.heap, struct node, next, other);
	CHECK(gc.node);
	gc.thread = attach();
}

void close_heap(void)
{
	if (!gc.heap)
		return;
	CHECK(gch_hold(gc.heap, GCHEAP_PHASE_NONE) == 0);
	if (gc.thread)
		gch_detach(gc.thread);
	gch_close(gc.heap);
	gc.heap = NULL;
	gc.thread = NULL;
}

void report_state(void)
{
	struct gcheap_stats stats;

	fprintf(stderr, "# errno %d, last error: %s\n", errno, gch_error());
	if (gc.heap && gch_command(gc.heap, GCHEAP_STATS, &stats) == 0)
		fprintf(stderr, "# %s: %llu cycles, %llu young, phase %llu, view %llu, %llu used\n",
			gc.collector->options, stats.cycles, stats.young_cycles, stats.phase,
			stats.good_view, stats.used);
}

struct gcheap_stats heap_stats(void)
{
	struct gcheap_stats stats;

	CHECK(gch_command(gc.heap, GCHEAP_STATS, &stats) == 0);
	return stats;
}

uint64_t writes_seen(void)
{
	return has_views() ? heap_stats().write_faults : heap_stats().pages_gathered;
}

uint64_t offset_of(const void *object)
{
	return gch_offset(gc.heap, object);
}

static uint64_t role_and_age(const void *object)
{
	struct gcheap_word word = { .value = (uintptr_t)object };

	CHECK(gch_command(gc.heap, GCHEAP_ROLE, &word) == 0);
	return word.value;
}

unsigned int role_of(const void *object)
{
	return role_and_age(object) % 256;
}

unsigned int age_of(const void *object)
{
	return role_and_age(object) / 256;
}

static size_t read_list(unsigned int command, uint64_t first, void *records, size_t size,
			size_t room)
{
	struct gcheap_list list = { .next = first };
	size_t count = 0;

	memset(records, 0, room * size);
	do {
		list.address = (uintptr_t)records + count * size;
		list.count = room - count;
		CHECK(gch_command(gc.heap, command, &list) == 0);
		count += list.count;
	} while (list.count && count < room);
	return count;
}

uint64_t census_of(gch_type type)
{
	struct gcheap_census census[64];
	size_t count = read_list(GCHEAP_CENSUS, 0, census, sizeof(*census), 64);

	for (size_t i = 0; i < count; i++)
		if (census[i].type == type)
			return census[i].objects;
	CHECK(count < 64);
	return 0;
}

size_t read_regions(struct gcheap_region_info *regions, size_t room)
{
	return read_list(GCHEAP_REGIONS, 0, regions, sizeof(*regions), room);
}

size_t read_events(uint64_t first, struct gcheap_event *events, size_t room)
{
	size_t count = read_list(GCHEAP_EVENTS, first, events, sizeof(*events), room);

	for (size_t i = 0; i < count; i++)
		CHECK_EQ(first + i, events[i].sequence);
	return count;
}

size_t count_events(uint64_t first, const char *name)
{
	struct gcheap_event events[32];
	size_t found = 0, count;

	for (; (count = read_events(first, events, 32)); first += count)
		for (size_t i = 0; i < count; i++)
			found += !strcmp(events[i].name, name);
	return found;
}

bool has_logged(uint64_t *seen, const char *name)
{
	uint64_t first = *seen;

	*seen = heap_stats().next_event;
	return count_events(first, name);
}

void check_events(uint64_t first, const char *const *names)
{
	struct gcheap_event event;

	for (; *names && read_events(first, &event, 1); first++)
		names += !strcmp(event.name, *names);
	if (*names)
		FAIL("the event '%s' did not come in its turn", *names);
}

void collect(void)
{
	CHECK(gch_collect(gc.thread) == 0);
}

void collect_young(void)
{
	CHECK(gch_collect_with(gc.thread, GCHEAP_START_YOUNG) == 0);
}

void move_all(void)
{
	CHECK(gch_collect_with(gc.thread, GCHEAP_START_MOVE_ALL) == 0);
}

void hold_with(enum gcheap_phase phase, unsigned int flags)
{
	int held = gch_run_to(gc.thread, phase, flags);

	if (held != 1)
		FAIL("the cycle was not held at phase %d: gch_run_to() gave %d", phase, held);
}

void hold_at(enum gcheap_phase phase)
{
	hold_with(phase, gc.collector->held_flags);
}

void finish_cycle(void)
{
	CHECK_EQ(0, gch_run_to(gc.thread, GCHEAP_PHASE_NONE, 0));
}

uint64_t request_cycle(unsigned int flags)
{
	struct gcheap_word start = { .flags = flags };

	CHECK(gch_command(gc.heap, GCHEAP_START, &start) == 0);
	return start.value;
}

void collect_by_workers(unsigned int flags)
{
	struct gcheap_wait wait = { .condition = GCHEAP_UNTIL_CYCLE };

	gch_block(gc.thread);
	wait.value = request_cycle(flags);
	CHECK(gch_command(gc.heap, GCHEAP_WAIT, &wait) == 0);
	gch_unblock(gc.thread);
}

bool next_phase(unsigned int *step)
{
	unsigned int now = (*step)++, holds = 0;

	while (gc.collector->holds[holds] != GCHEAP_PHASE_NONE)
		holds++;
	if (now == 0)
		return true;
	if (now <= holds)
		hold_at(gc.collector->holds[now - 1]);
	else if (now == holds + 1)
		finish_cycle();
	else if (now == holds + 2)
		collect_young();
	else if (now == holds + 3)
		move_all();
	return now <= holds + 3;
}
