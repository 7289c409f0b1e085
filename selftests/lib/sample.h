/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The harness's main(), which with GCHEAP_TEST_SAMPLE=N runs each test under one of its variants,
 * and which names and leaves out the tests whose NEEDS() are not met.
 *
 * The test's name picks the variant, so that adding a test changes no other's. As N counts up,
 * the variants take turns.
 *
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL,MULTISTATEMENT_MACRO_USE_DO_WHILE (they define functions)
 */
#ifndef SELFTESTS_SAMPLE_H
#define SELFTESTS_SAMPLE_H

#include <fnmatch.h>
#include <kselftest_harness.h>

#include "support.h"

#define WHOLE_MATRIX UINT64_MAX

/*
 * What a Needs line is to a file, for the tests whose "fixture.name" matches the shell's @pattern.
 * A test outside any fixture is in "global". Unless @holds(), selftests/run counts and names them.
 */
#define NEEDS(holds, pattern)		    NEEDS_AT_LINE(holds, pattern, __LINE__)
#define NEEDS_AT_LINE(holds, pattern, line) NEEDS_AS_FUNCTION(holds, pattern, line)
#define NEEDS_AS_FUNCTION(holds, pattern, number)                           \
	static void __attribute__((constructor)) need_##number(void)        \
	{                                                                   \
		static struct need need = { holds, #holds, pattern, NULL }; \
		need.next = needs;                                          \
		needs = &need;                                              \
	}                                                                   \
	struct needs_a_semicolon

struct need {
	bool (*is_met)(void);
	const char *name;
	const char *tests;
	struct need *next;
};

static struct need *needs;

/* Returns how many of @fixture's tests have @need. */
static inline int apply_need(const struct need *need, struct __fixture_metadata *fixture,
			     bool leave_out)
{
	int count = 0;

	for (struct __test_metadata **link = &fixture->tests; *link;) {
		char name[256];
		bool has_it;

		snprintf(name, sizeof(name), "%s.%s", fixture->name, (*link)->name);
		has_it = !fnmatch(need->tests, name, 0);
		count += has_it;
		if (!has_it || !leave_out) {
			link = &(*link)->next;
			continue;
		}
		printf("# left out: %s needs %s\n", name, need->name);
		*link = (*link)->next;
	}
	return count;
}

static inline int apply_to_all(const struct need *need, bool leave_out)
{
	int count = 0;

	for (struct __fixture_metadata *fixture = __fixture_list; fixture; fixture = fixture->next)
		count += apply_need(need, fixture, leave_out);
	return count;
}

static inline void leave_out_inapplicable(void)
{
	for (const struct need *need = needs; need; need = need->next) {
		if (!apply_to_all(need, false))
			FAIL("NEEDS() names no test with '%s'", need->tests);
	}
	for (const struct need *need = needs; need; need = need->next)
		apply_to_all(need, !need->is_met());
	fflush(stdout);
}

static inline const char *sampled_variant(const struct __fixture_metadata *fixture,
					  const char *test, uint64_t sample)
{
	const struct __fixture_variant_metadata *variant;
	uint64_t hash = 0, count = 0;

	for (variant = fixture->variant; variant; variant = variant->next)
		count++;
	for (; *test; test++)
		hash = hash * 31 + *test;
	hash = (uint32_t)next_random(&hash) + sample;
	for (variant = fixture->variant; variant; variant = variant->next)
		if (hash++ % (count ?: 1) == 0)
			return variant->name;
	return "";
}

/* Appends the harness's option for running @test alone, and returns the new count. */
static inline int name_test(char ***argv, int argc, const struct __fixture_metadata *fixture,
			    const char *test, uint64_t sample)
{
	const char *variant = sampled_variant(fixture, test, sample);

	*argv = reallocarray(*argv, argc + 2, sizeof(**argv));
	CHECK(*argv);
	CHECK(asprintf(&(*argv)[argc], "-r%s.%s%s%s", fixture->name, variant, *variant ? "." : "",
		       test) > 0);
	(*argv)[argc + 1] = NULL;
	return argc + 1;
}

/* Whoever gives options has chosen the tests. */
static inline int run_sample(int argc, char **argv)
{
	uint64_t sample = setting("GCHEAP_TEST_SAMPLE", WHOLE_MATRIX);
	static char **chosen; /* The harness exits, and LeakSanitizer must still find it. */

	leave_out_inapplicable();
	if (sample == WHOLE_MATRIX || argc != 1)
		return test_harness_run(argc, argv);
	chosen = calloc(2, sizeof(*chosen));
	CHECK(chosen);
	chosen[0] = argv[0];
	for (struct __fixture_metadata *fixture = __fixture_list; fixture; fixture = fixture->next)
		for (struct __test_metadata *test = fixture->tests; test; test = test->next)
			argc = name_test(&chosen, argc, fixture, test->name, sample);
	return test_harness_run(argc, chosen);
}

#undef TEST_HARNESS_MAIN
#define TEST_HARNESS_MAIN                      \
	int main(int argc, char **argv)        \
	{                                      \
		return run_sample(argc, argv); \
	}

#endif
