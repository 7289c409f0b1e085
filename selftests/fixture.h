/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kselftest harness, with the collector as a fixture variant. A program includes this once:
 *
 *	HEAP_FIXTURE(lists);
 *	EVERY_COLLECTOR(lists);
 *
 *	TEST_F(lists, survive_a_cycle)
 *	{
 *		open_heap("max=16m");
 *		...
 *	}
 *
 *	TEST_HARNESS_MAIN
 *
 * checkpatch-ignore: COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE,SPACING (they declare things)
 */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include <kselftest_harness.h>

#include "lib/sample.h"
#include "lib/support.h"

/* A time limit is there to end a hang, so it grows with the machine's slowness. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300
#undef TEST_F
#define TEST_F(fixture, name) TEST_F_TIMEOUT(fixture, name, time_limit())

/* A failed test may have left threads running, so its heap is reported on and not closed. */
#define HEAP_FIXTURE(fixture)                      \
	FIXTURE(fixture){};                        \
	FIXTURE_VARIANT(fixture)                   \
	{                                          \
		const struct collector *collector; \
	};                                         \
	FIXTURE_SETUP(fixture)                     \
	{                                          \
		gc.collector = variant->collector; \
	}                                          \
	FIXTURE_TEARDOWN(fixture)                  \
	{                                          \
		if (_metadata->exit_code)          \
			report_state();            \
		else                               \
			close_heap();              \
	}                                          \
	struct needs_a_semicolon

/* name is one in gcheap_collectors.h, or regrey. */
#define COLLECTOR(fixture, name)                  \
	FIXTURE_VARIANT_ADD(fixture, name)        \
	{                                         \
		&all_collectors[name##_collector] \
	}

#define FLIPPING_COLLECTORS(fixture) \
	COLLECTOR(fixture, zgc);     \
	COLLECTOR(fixture, shenandoah)

#define EVACUATING_COLLECTORS(fixture) \
	COLLECTOR(fixture, g1);        \
	COLLECTOR(fixture, generational)

#define SWEEPING_COLLECTORS(fixture)   \
	COLLECTOR(fixture, marksweep); \
	COLLECTOR(fixture, regrey)

#define MOVING_COLLECTORS(fixture)    \
	FLIPPING_COLLECTORS(fixture); \
	EVACUATING_COLLECTORS(fixture)

/* Those with sticky young cycles, which also are those that can be held at every phase. */
#define STICKY_COLLECTORS(fixture)    \
	FLIPPING_COLLECTORS(fixture); \
	SWEEPING_COLLECTORS(fixture)

/* Those that mark while the program runs. */
#define CONCURRENT_COLLECTORS(fixture) \
	STICKY_COLLECTORS(fixture);    \
	COLLECTOR(fixture, g1)

/* What COLLECTOR() does, in a loop: the table's macro cannot be told the fixture. */
#define EVERY_COLLECTOR(fixture)                                                               \
	static void __attribute__((constructor)) add_variants_to_##fixture(void)               \
	{                                                                                      \
		static struct __fixture_variant_metadata entries[NR_COLLECTORS];               \
		static FIXTURE_VARIANT(fixture) variants[NR_COLLECTORS];                       \
		for (int i = 0; i < NR_COLLECTORS; i++) {                                      \
			variants[i].collector = &all_collectors[i];                            \
			entries[i].name = all_collectors[i].name;                              \
			entries[i].data = &variants[i];                                        \
			__register_fixture_variant(&_##fixture##_fixture_object, &entries[i]); \
		}                                                                              \
	}                                                                                      \
	struct needs_a_semicolon

#define ASSERT_CONTAINS(text, part) \
	ASSERT_TRUE(strstr(text, part)) TH_LOG("'%s' is not in: %s", part, text)

/* The call gives @result and sets errno to @number. */
#define ASSERT_FAILS(call, result, number)                                   \
	do {                                                                 \
		errno = 0;                                                   \
		ASSERT_EQ(result, call);                                     \
		ASSERT_EQ(number, errno) TH_LOG("message: %s", gch_error()); \
	} while (0)

#endif
