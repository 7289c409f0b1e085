// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target: the option parser either explains a refusal, or gives values in range. */
#include <asm/access_ok.h>
#include "../lib/support.h"
#include "fuzz.h"
#include "options.h"

static void check_ranges(const struct gch_options *options)
{
	const struct gcheap_config *config = &options->config;

	CHECK(config->collector < GCHEAP_NR_COLLECTORS && config->young <= GCHEAP_YOUNG_OFF);
	CHECK(!(config->flags & ~GCHEAP_CONFIG_FLAGS));
	CHECK(!config->max || (config->max >= GCHEAP_MIN_HEAP && config->max <= GCHEAP_MAX_HEAP));
	CHECK(config->min <= GCHEAP_MAX_HEAP && config->workers <= GCHEAP_MAX_WORKERS);
	CHECK(config->tags && config->tags <= 0xff && config->pause_ns);
	CHECK(config->ihop && config->ihop <= 100);
	CHECK(config->tenure && config->tenure <= GCHEAP_MAX_TENURE);
	CHECK(memchr(options->log, 0, PATH_MAX) && memchr(options->record, 0, PATH_MAX));
}

/* The library brings the hosted engine with it, and this target opens no heap. */
bool inproc_access_ok(const volatile void *pointer, size_t size, bool write)
{
	abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return unsetenv("GCHEAP_OPTIONS");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct gch_options options;

	CHECK(text);
	if (gch_options_parse(&options, text) == 0)
		check_ranges(&options);
	else
		CHECK(errno == EINVAL && strstr(gch_error(), "option"));
	free(text);
	return 0;
}
