// SPDX-License-Identifier: GPL-2.0
/*
 * Where the tests are running, how large they can afford to be there, and how they fail.
 */
#include <ctype.h>
#include <stdarg.h>
#include <sys/utsname.h>

#include "support.h"

void fail_at(const char *file, int line, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "# %s:%d: %s\n", file, line, text);
	report_state();
	abort();
}

bool has_option(const char *name, const char *value)
{
	const char *text = getenv("GCHEAP_OPTIONS") ?: "", *last = NULL;

	while ((text = strcasestr(text, name))) {
		text += strlen(name);
		last = text + strspn(text, " =");
	}
	return last && !strncasecmp(last, value, strlen(value));
}

unsigned int engine_under_test(void)
{
	if (has_option("engine", "userfault"))
		return GCHEAP_USERFAULT;
	if (has_option("engine", "hosted"))
		return GCHEAP_HOSTED;
	if (has_option("engine", "kernel") || !access(GCHEAP_DEVICE, R_OK | W_OK))
		return GCHEAP_KERNEL;
	return GCHEAP_HOSTED;
}

bool on_module(void)
{
	return engine_under_test() == GCHEAP_KERNEL;
}

bool has_views(void)
{
	return engine_under_test() != GCHEAP_HOSTED;
}

bool has_no_views(void)
{
	return !has_views();
}

static bool kernel_is_at_least(long major, long minor)
{
	struct utsname system;
	long first;
	char *rest;

	CHECK(uname(&system) == 0);
	first = strtol(system.release, &rest, 10);
	return first > major || (first == major && strtol(rest + 1, NULL, 10) >= minor);
}

/* Not asked of the library, or one that had lost its tracking would excuse itself. */
bool sees_writes(void)
{
	return has_views() || (!has_option("tracking", "basic") && kernel_is_at_least(6, 7));
}

uint64_t setting(const char *name, uint64_t fallback)
{
	const char *text = getenv(name);
	uint64_t value;
	char *end;

	if (!text || !*text)
		return fallback;
	errno = 0;
	value = strtoull(text, &end, 10);
	while (end != text && isspace((unsigned char)*end))
		end++;
	if (errno || *end || strchr(text, '-'))
		FAIL("%s must be a whole number, not '%s'", name, text);
	return value;
}

#ifdef __SANITIZE_THREAD__
/* A forked child starts workers of its own, which ThreadSanitizer refuses by default. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
	return "die_after_fork=0";
}
#endif

unsigned int slowdown(void)
{
	const char *kernel = getenv("GCHEAP_KERNEL");
	unsigned int usual = 1;

#ifdef __SANITIZE_ADDRESS__
	usual = 4;
#endif
#ifdef __SANITIZE_THREAD__
	usual = 20;
#endif
	if (kernel)
		usual = strcmp(kernel, "debug") ? 10 : 40;
	return setting("GCHEAP_TEST_SLOWDOWN", usual) ?: 1;
}

size_t scaled(size_t full, size_t least)
{
	size_t size = full / slowdown();

	return size > least ? size : least;
}

int time_limit(void)
{
	return setting("GCHEAP_TEST_TIMEOUT", 60 + 5 * slowdown());
}

uint64_t test_seed(void)
{
	uint64_t seed = setting("GCHEAP_TEST_SEED", 1);

	fprintf(stderr, "# GCHEAP_TEST_SEED=%lu\n", seed);
	return seed;
}
