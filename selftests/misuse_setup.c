// SPDX-License-Identifier: GPL-2.0
/* Making a heap with a bad configuration, or in the wrong order. */
#include <stddef.h>

#include "fixture.h"
#include "misuse/bare.h"

HEAP_FIXTURE(setup);
EVERY_COLLECTOR(setup);

#define SET(field, value, error)                                                 \
	{                                                                        \
#field " = " #value, offsetof(struct gcheap_config, field),      \
			sizeof(((struct gcheap_config *)0)->field), value, error \
	}

static const struct change {
	const char *text;
	size_t offset;
	size_t size;
	__u64 value;
	int error;
} bad_fields[] = {
	SET(version, 0, EPROTO),
	SET(version, GCHEAP_ABI_VERSION + 1, EPROTO),
	SET(flags, GCHEAP_CONFIG_FLAGS + 1, EINVAL),
	SET(flags, GCHEAP_CONSERVATIVE, EINVAL),
	SET(base, 0x100001000, EINVAL),
	SET(base, -GCHEAP_REGION_SIZE, EINVAL),
	SET(max, 0, EINVAL),
	SET(max, GCHEAP_MIN_HEAP - GCHEAP_REGION_SIZE, EINVAL),
	SET(max, GCHEAP_MIN_HEAP + PAGE, EINVAL),
	SET(max, 2UL << BARE_SPAN_SHIFT, EINVAL),
	SET(max, 2 * GCHEAP_MAX_HEAP, E2BIG),
	SET(span_shift, 0, EINVAL),
	SET(span_shift, GCHEAP_MAX_SPAN_SHIFT + 1, E2BIG),
	SET(span_shift, 64 + BARE_SPAN_SHIFT, E2BIG),
	SET(collector, GCHEAP_NR_COLLECTORS, EINVAL),
	SET(young, GCHEAP_YOUNG_OFF + 1, EINVAL),
	SET(workers, 0, EINVAL),
	SET(workers, GCHEAP_MAX_WORKERS + 1, E2BIG),
	SET(tags, 0, EINVAL),
	SET(tags, 0x100, EINVAL),
	SET(ihop, 101, EINVAL),
	SET(tenure, 0, EINVAL),
	SET(tenure, GCHEAP_MAX_TENURE + 1, EINVAL),
	SET(reserved[0], 1, EINVAL),
	SET(reserved[4], 1, EINVAL),
};

static void check_that_heap_works(void)
{
	bare_fill(500);
	bare_check();
	bare_close();
}

TEST_F(setup, bad_fields_are_refused)
{
	bare_open(gc.collector->options);
	for (size_t i = 0; i < ARRAY_SIZE(bad_fields); i++) {
		const struct change *change = &bad_fields[i];
		struct gcheap_config config = bare.config;

		memcpy((char *)&config + change->offset, &change->value, change->size);
		EXPECT_EQ(change->error, bare_command(GCHEAP_CREATE, &config))
		TH_LOG("%s", change->text);
	}
	ASSERT_EQ(EFAULT, bare_command(GCHEAP_CREATE, NULL));
	ASSERT_EQ(EFAULT, bare_command(GCHEAP_LIMITS, (void *)KERNEL_ADDRESS));
	ASSERT_EQ(0, bare_start());
	check_that_heap_works();
}

TEST_F(setup, steps_come_in_order_and_once)
{
	bare_open(gc.collector->options);
	ASSERT_EQ(EINVAL, bare_word(GCHEAP_START, 0, 0, 0));
	ASSERT_EQ(EINVAL, bare_command(GCHEAP_RUN, NULL));
	ASSERT_EQ(EINVAL, bare_map());
	ASSERT_EQ(0, bare_command(GCHEAP_CREATE, &bare.config));
	ASSERT_EQ(EBUSY, bare_command(GCHEAP_CREATE, &bare.config));
	ASSERT_EQ(EINVAL, bare_command(GCHEAP_RUN, NULL));
	ASSERT_EQ(0, bare_map());
	ASSERT_EQ(EINVAL, bare_word(GCHEAP_START, 0, 0, 0));
	ASSERT_EQ(0, bare_command(GCHEAP_RUN, NULL));
	ASSERT_EQ(EBUSY, bare_command(GCHEAP_RUN, NULL));
	ASSERT_EQ(EBUSY, bare_command(GCHEAP_CREATE, &bare.config));
	check_that_heap_works();
}

TEST_F(setup, only_a_frozen_heap_is_cloned)
{
	bare_open_filled("");
	ASSERT_EQ(NULL, bare.engine->clone(bare.device));
	ASSERT_EQ(EINVAL, errno);
	bare_check();
	bare_close();
}

TEST_F(setup, control_block_must_be_writable)
{
	bare_open(gc.collector->options);
	bare.config.control = LOW_ADDRESS;
	ASSERT_EQ(EFAULT, bare_start());
	bare_close();
}

NEEDS(has_views, "setup.only_a_frozen_heap_is_cloned");

TEST_HARNESS_MAIN
