// SPDX-License-Identifier: GPL-2.0
/*
 * The pacer's arithmetic, linked from kmod/gc/pace/decide.c, against tables of cases.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_REUSE (parts of initializers)
 */
#include <kselftest_harness.h>

#undef __printf /* the stand-ins for the kernel's headers have their own */
#include "pace/decide.h"

#define MIB (1ULL << 20)
#define MS  1000000ULL

struct expectation {
	const char *field;
	size_t offset, size;
	u64 value;
};

#define IS(field, value)                                                    \
	{                                                                   \
#field, offsetof(struct gc_decisions, field),               \
			sizeof(((struct gc_decisions *)NULL)->field), value \
	}

/* The heap after a sweep, in MiB. */
#define HEAP(in_use, in_blocks) \
	.usage = { .used = (in_use)*MIB, .claimed = (in_blocks)*MIB, .limit = 1024 * MIB }
/* A young cycle that scanned @objects for less than a MiB of garbage. */
#define YOUNG(objects) .young = true, .scanned = (objects)
/* The pacer adds a nanosecond, so as not to divide by zero. */
#define MARKING_OF_1_MS .due = true, .marking_ns = MS - 1

/* clang-format off */
static const struct row {
	const char *name;
	struct gc_decisions last;
	struct gc_measurements cycle;
	struct expectation expected[4];
} rows[] = {
	{ "a small heap has the default minimum", {}, { HEAP(1, 1) },
	  { IS(size.live, MIB), IS(size.capacity, 32 * MIB), IS(young_ready, true) } },
	{ "or the one that was set", {}, { HEAP(1, 1), .settings.min = 8 * MIB },
	  { IS(size.capacity, 8 * MIB) } },
	{ "the capacity is 2.5 times the live data", {}, { HEAP(100, 100) },
	  { IS(size.capacity, 250 * MIB) } },
	{ "or grows as was set", {}, { HEAP(100, 100), .settings.growth = 50 },
	  { IS(size.capacity, 150 * MIB) } },
	{ "but by an eighth at least", {}, { HEAP(80, 80), .settings.growth = 1 },
	  { IS(size.capacity, 90 * MIB) } },
	{ "and not past the limit", {}, { HEAP(500, 500) },
	  { IS(size.capacity, 1024 * MIB) } },
	{ "it falls with the live data",
	  { .size.capacity = 900 * MIB }, { HEAP(100, 100), .size.capacity = 900 * MIB },
	  { IS(size.capacity, 250 * MIB) } },
	{ "what was allocated during marking does not count",
	  {}, { HEAP(700, 700), .unjudged = 600 * MIB },
	  { IS(size.live, 100 * MIB), IS(size.capacity, 250 * MIB), IS(old, 100 * MIB) } },
	{ "holes that are reused do not count",
	  {}, { HEAP(10, 400), .settings.reuses_holes = true },
	  { IS(size.capacity, 32 * MIB), IS(size.in_blocks, GCHEAP_MAX_HEAP) } },
	{ "other holes do", {}, { HEAP(10, 400) },
	  { IS(size.capacity, 450 * MIB) } },
	{ "a collector that compacts limits its blocks too",
	  {}, { HEAP(10, 400), .settings = { .reuses_holes = true, .compacts = true } },
	  { IS(size.capacity, 32 * MIB), IS(size.in_blocks, 450 * MIB) } },
	{ "a young cycle leaves the size alone",
	  {}, { HEAP(100, 100), .young = true, .size = { 20 * MIB, 50 * MIB } },
	  { IS(size.live, 20 * MIB), IS(size.capacity, 50 * MIB), IS(old, 100 * MIB) } },
	{ "each kind of cycle has its own work", { .expected_work = { 900, 5 } }, { YOUNG(70) },
	  { IS(expected_work[0], 900), IS(expected_work[1], 70) } },

	{ "a full cycle sets the cost to beat",
	  {}, { .faults = 10, .protected_pages = 100, .scanned = 5000, .freed = 9 * MIB },
	  { IS(full_cost, 2000), IS(young_cooldown, 0) } },
	{ "and shortens the cooldown", { .young_cooldown = 3 }, {},
	  { IS(young_cooldown, 2) } },
	{ "young cycles go on after a few writes", {}, { HEAP(100, 100), .written = 164 },
	  { IS(young_cooldown, 0) } },
	{ "but not after more", {}, { HEAP(100, 100), .written = 165 },
	  { IS(young_cooldown, 1) } },
	{ "they go on if a third survives",
	  { .young_ready = true }, { .young_bytes = 300, .young_survivors = 100 },
	  { IS(young_cooldown, 0) } },
	{ "but not if more does",
	  { .young_ready = true }, { .young_bytes = 300, .young_survivors = 101 },
	  { IS(young_cooldown, 1) } },
	{ "unless the cycle was the first", {}, { .young_bytes = 300, .young_survivors = 300 },
	  { IS(young_cooldown, 0) } },
	{ "a costly young cycle starts a cooldown", { .full_cost = 50 }, { YOUNG(51), .due = true },
	  { IS(young_cooldown, 4), IS(young_penalty, 8), IS(full_cost, 50) } },
	{ "which doubles", { .young_penalty = 8 }, { YOUNG(51), .due = true },
	  { IS(young_cooldown, 8), IS(young_penalty, 16) } },
	{ "up to 64 cycles", { .young_penalty = 64 }, { YOUNG(51), .due = true },
	  { IS(young_cooldown, 64), IS(young_penalty, 64) } },
	{ "a cheap one lessens the penalty",
	  { .full_cost = 50, .young_penalty = 8 }, { YOUNG(50), .due = true },
	  { IS(young_cooldown, 0), IS(young_penalty, 7) } },
	{ "one that was asked for starts no cooldown", {}, { YOUNG(51) },
	  { IS(young_cooldown, 0) } },
	{ "nor does any with young=on",
	  {}, { YOUNG(51), .due = true, .settings.young = GCHEAP_YOUNG_ON },
	  { IS(young_cooldown, 0) } },

	{ "a page that is gathered costs less than a fault", {}, { .gathered = 10 },
	  { IS(full_cost, 3000) } },
	{ "rounds that cannot catch up stop for a while",
	  {}, { .outwritten = true, .rest_bytes = 5000, .rest_ns = 9999 },
	  { IS(rounds_cooldown, 4), IS(outwriting_rate, 500) } },
	{ "and then for twice as long", { .rounds_penalty = 4 }, { .outwritten = true },
	  { IS(rounds_cooldown, 8) } },
	{ "each full cycle brings their next try nearer",
	  { .rounds_cooldown = 3, .rounds_penalty = 4 }, {},
	  { IS(rounds_cooldown, 2), IS(rounds_penalty, 4) } },
	{ "a young one does not", { .rounds_cooldown = 3 }, { YOUNG(0) },
	  { IS(rounds_cooldown, 3) } },
	{ "once they catch up, all is forgiven", { .rounds_penalty = 64 }, {},
	  { IS(rounds_penalty, 0) } },

	{ "the headroom is what a marking used up, and a quarter",
	  {}, { MARKING_OF_1_MS, .marking_bytes = 8 * MIB },
	  { IS(headroom[0], 10 * MIB), IS(headroom[1], 0), IS(expected_ns[0], MS) } },
	{ "for each kind of cycle",
	  {}, { MARKING_OF_1_MS, .marking_bytes = 8 * MIB, .young = true },
	  { IS(headroom[0], 0), IS(headroom[1], 10 * MIB), IS(expected_ns[1], MS) } },
	{ "a program that was held back half the time wants twice that",
	  {}, { MARKING_OF_1_MS, .marking_bytes = 8 * MIB, .helped_ns = MS / 2 },
	  { IS(headroom[0], 20 * MIB) } },
	{ "and never as much as 16 times",
	  {}, { MARKING_OF_1_MS, .marking_bytes = 8 * MIB, .helped_ns = 4 * MS },
	  { IS(headroom[0], 10 * MIB * 255 / 16) } },
	{ "it falls by a quarter at most", { .headroom = { 40 * MIB } }, { MARKING_OF_1_MS },
	  { IS(headroom[0], 30 * MIB) } },
	{ "a cycle that was asked for says nothing of the pace",
	  { .headroom = { MIB }, .outrun = { true } }, { .marking_bytes = 80 * MIB },
	  { IS(headroom[0], MIB), IS(outrun[0], true), IS(expected_ns[0], 0) } },
	{ "a program that allocates 100 MiB in a cycle, of 150, is kept up with",
	  { .outrun = { true } },
	  { HEAP(100, 100), .due = true, .rest_ns = MS, .rest_bytes = 100 * MIB, .cycle_ns = MS },
	  { IS(outrun[0], false) } },
	{ "one that allocates 200 is not", {},
	  { HEAP(100, 100), .due = true, .rest_ns = MS, .rest_bytes = 200 * MIB, .cycle_ns = MS },
	  { IS(outrun[0], true), IS(outrun[1], false) } },
	{ "room is kept for a full cycle's snapshots", {}, { .due = true, .snapshot_bytes = MIB },
	  { IS(for_snapshots, MIB) } },
	{ "and not for a young one's", {}, { .due = true, .snapshot_bytes = MIB, .young = true },
	  { IS(for_snapshots, 0) } },
};

/* 160 MiB are for new objects, and each headroom has a margin of 1 MiB. */
#define SIZED .size = { 100 * MIB, 260 * MIB }

static const struct {
	const char *name;
	struct gc_decisions decisions;
	bool young;
	u64 mib;
} headrooms[] = {
	{ "a quarter at first", { SIZED }, false, 41 },
	{ "then what was measured", { SIZED, .headroom = { 25 * MIB, 30 * MIB } }, false, 26 },
	{ "for that kind of cycle", { SIZED, .headroom = { 25 * MIB, 30 * MIB } }, true, 31 },
	{ "an eighth at least", { SIZED, .headroom = { 1 } }, false, 21 },
	{ "two fifths at most", { SIZED, .headroom = { 900 * MIB } }, false, 65 },
	{ "an eighth when outrun", { SIZED, .headroom = { 900 * MIB }, .outrun = { true } }, false, 21 },
	{ "snapshots come on top", { SIZED, .for_snapshots = 5 * MIB }, false, 46 },
	{ "up to a quarter", { SIZED, .for_snapshots = 900 * MIB }, false, 81 },
	{ "in a full cycle only", { SIZED, .for_snapshots = 5 * MIB }, true, 41 },
};

static const struct {
	const char *name;
	struct gc_size size;
	struct gc_usage usage;
	struct gc_triggers expected; /* for a headroom of 60 */
} triggers[] = {
	{ "the headroom", { 0, 1000, 1000 }, { 100, 100, 0, 2000 }, { 60, 60 } },
	{ "less when little is left", { 0, 1000, 2000 }, { 960, 960, 0, 2000 }, { 30, 60 } },
	{ "holes are room, but not blocks", { 0, 1000, 1000 }, { 100, 960, 20, 2000 }, { 45, 30 } },
	{ "the limit counts too", { 0, 1000, 1000 }, { 100, 100, 0, 140 }, { 30, 30 } },
	{ "at once when past the size", { 0, 1000, 1000 }, { 1200, 1200, 0, 2000 }, { 0, 0 } },
};
/* clang-format on */

TEST(decisions_follow_from_measurements)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct gc_decisions next = gc_decide(&row->last, &row->cycle);

		for (const struct expectation *wanted = row->expected; wanted->field; wanted++) {
			u64 seen = 0;

			memcpy(&seen, (char *)&next + wanted->offset, wanted->size);
			EXPECT_EQ(wanted->value, seen) TH_LOG("%s: %s", row->name, wanted->field);
		}
	}
}

TEST(the_headroom_stays_within_its_bounds)
{
	for (size_t i = 0; i < ARRAY_SIZE(headrooms); i++) {
		u64 seen = gc_headroom(&headrooms[i].decisions, headrooms[i].young);

		EXPECT_EQ(headrooms[i].mib * MIB, seen) TH_LOG("%s", headrooms[i].name);
	}
}

TEST(a_cycle_is_due_only_after_some_allocation)
{
	for (size_t i = 0; i < ARRAY_SIZE(triggers); i++) {
		struct gc_triggers seen = gc_triggers_for(&triggers[i].size, &triggers[i].usage,
							  60);

		EXPECT_EQ(triggers[i].expected.room, seen.room) TH_LOG("%s", triggers[i].name);
		EXPECT_EQ(triggers[i].expected.free, seen.free) TH_LOG("%s", triggers[i].name);
	}
}

TEST_HARNESS_MAIN
