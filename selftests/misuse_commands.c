// SPDX-License-Identifier: GPL-2.0
/*
 * Every command of a running heap, with bad sizes, flags, pointers and order. A refusal must leave
 * the heap as it was, so each test ends by collecting it under the verifier.
 */
/* checkpatch-ignore: SINGLE_STATEMENT_DO_WHILE_MACRO (an expectation is several statements) */
#include <sys/ioctl.h>

#include "fixture.h"
#include "misuse/bare.h"

#define UNKNOWN_FLAG   0x80000000U
#define NO_SUCH_THREAD 999

HEAP_FIXTURE(commands);
EVERY_COLLECTOR(commands);

static const unsigned int thread_commands[] = { GCHEAP_DETACH, GCHEAP_BLOCK, GCHEAP_UNBLOCK,
						GCHEAP_POLL };
static const unsigned int object_commands[] = { GCHEAP_PIN, GCHEAP_UNPIN, GCHEAP_FINALIZE,
						GCHEAP_ROLE };
static const unsigned int other_word_commands[] = {
	GCHEAP_ATTACH, GCHEAP_REMOVE_ROOTS, GCHEAP_KEEP,   GCHEAP_NEXT_FINALIZED, GCHEAP_ACCOUNT,
	GCHEAP_HOLD,   GCHEAP_FREEZE,	    GCHEAP_NOTICE, GCHEAP_START,
};
static const unsigned int list_commands[] = { GCHEAP_EVENTS, GCHEAP_REGIONS, GCHEAP_CENSUS };
static const unsigned int structure_commands[] = { GCHEAP_DEFINE, GCHEAP_REFILL, GCHEAP_ADD_ROOTS,
						   GCHEAP_RESIZE, GCHEAP_TRACE,	 GCHEAP_WAIT,
						   GCHEAP_STATS };
static const __u64 bad_addresses[] = { 0, LOW_ADDRESS, NON_CANONICAL_ADDRESS, KERNEL_ADDRESS, -8 };

#define END(array) ((array) + ARRAY_SIZE(array))

#define EXPECT_ERROR(error, command, call)                                     \
	do {                                                                   \
		EXPECT_EQ(error, call)                                         \
		{                                                              \
			TH_LOG("command %#x", (unsigned int)_IOC_NR(command)); \
		}                                                              \
	} while (0)

static void check_bad_envelopes(const unsigned int *commands, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		unsigned int command = commands[i];

		for (const __u64 *address = bad_addresses; address < END(bad_addresses); address++)
			CHECK_EQ(EFAULT, bare_command(command, (void *)*address));
		CHECK_EQ(ENOTTY, bare_give(command + (8 << _IOC_SIZESHIFT)));
		CHECK_EQ(ENOTTY, bare_give(command - (8 << _IOC_SIZESHIFT)));
		CHECK_EQ(ENOTTY, bare_give(command ^ _IOC_READ << _IOC_DIRSHIFT));
		CHECK_EQ(ENOTTY, bare_give(command + (1 << _IOC_TYPESHIFT)));
	}
}

TEST_F(commands, with_bad_numbers_sizes_and_arguments)
{
	bare_open_filled("verify=1");
	check_bad_envelopes(thread_commands, ARRAY_SIZE(thread_commands));
	check_bad_envelopes(object_commands, ARRAY_SIZE(object_commands));
	check_bad_envelopes(other_word_commands, ARRAY_SIZE(other_word_commands));
	check_bad_envelopes(list_commands, ARRAY_SIZE(list_commands));
	check_bad_envelopes(structure_commands, ARRAY_SIZE(structure_commands));
	for (unsigned int number = 0; number < 256; number++)
		ASSERT_EQ(ENOTTY, bare_give(_IOWR(GCHEAP_IOCTL, number, __u64)));
	bare_check();
}

TEST_F(commands, with_unknown_flags_and_threads)
{
	bare_open_filled("verify=1");
	for (const unsigned int *command = thread_commands; command < END(thread_commands);
	     command++) {
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, 0, bare.thread, UNKNOWN_FLAG));
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, 0, 0, 0));
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, 0, NO_SUCH_THREAD, 0));
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, 0, UINT32_MAX, 0));
	}
	for (const unsigned int *command = object_commands; command < END(object_commands);
	     command++)
		EXPECT_ERROR(EINVAL, *command,
			     bare_word(*command, bare.memory->roots[0], 0, UNKNOWN_FLAG));
	for (const unsigned int *command = other_word_commands; command < END(other_word_commands);
	     command++)
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, 0, 0, UNKNOWN_FLAG));
	EXPECT_EQ(EINVAL, bare_word(GCHEAP_HOLD, GCHEAP_NR_PHASES, 0, 0));
	EXPECT_EQ(EINVAL, bare_word(GCHEAP_HOLD, 1UL << 32, 0, 0));
	bare_check();
}

TEST_F(commands, with_words_that_are_no_objects)
{
	bare_open_filled("verify=1");
	for (const unsigned int *command = object_commands; command < END(object_commands);
	     command++) {
		__u64 last = address_of(bare_view(bare.memory->control.good_view + 1)) - 16;

		for (const __u64 *address = bad_addresses; address < END(bad_addresses); address++)
			EXPECT_ERROR(EINVAL, *command, bare_word(*command, *address, 0, 0));
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, last, 0, 0));
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, bare.config.base - 16, 0, 0));
		EXPECT_ERROR(EINVAL, *command,
			     bare_word(*command, address_of(bare_view(GCHEAP_NR_VIEWS)), 0, 0));
	}
	bare_check();
}

static int define(struct gcheap_layout layout, __u64 offset)
{
	bare.memory->scratch.words[0] = offset;
	layout.refs = layout.refs ?: address_of(bare.memory->scratch.words);
	layout.elem_refs = layout.elem_refs ?: address_of(bare.memory->scratch.words);
	bare.memory->argument.layout = layout;
	return bare_give(GCHEAP_DEFINE);
}

#define DEFINE(offset, ...) define((struct gcheap_layout){ __VA_ARGS__ }, offset)

TEST_F(commands, define_with_bad_layouts)
{
	bare_open_filled("verify=1");
	EXPECT_EQ(0, DEFINE(8, .size = 16, .nrefs = 1));
	EXPECT_EQ(EINVAL, DEFINE(16, .size = 16, .nrefs = 1));
	EXPECT_EQ(EINVAL, DEFINE(8, .size = 12, .nrefs = 1));
	EXPECT_EQ(EINVAL, DEFINE(4, .size = 16, .nrefs = 1));
	EXPECT_EQ(EINVAL, DEFINE(-8, .size = 16, .nrefs = 1));
	EXPECT_EQ(EINVAL, DEFINE(0, .size = 16, .nelem_refs = 1));
	EXPECT_EQ(EINVAL, DEFINE(8, .elem_size = 8, .nelem_refs = 1));
	EXPECT_EQ(EINVAL, DEFINE(0, .elem_size = 12, .nelem_refs = 1));
	EXPECT_EQ(EINVAL, DEFINE(0, .size = 4, .elem_size = 8, .nelem_refs = 1));
	EXPECT_EQ(EINVAL, DEFINE(0, .size = 16, .flags = UNKNOWN_FLAG));
	EXPECT_EQ(EINVAL, DEFINE(0, .elem_size = 8, .flags = GCHEAP_LAYOUT_ALL_WORDS));
	EXPECT_EQ(E2BIG, DEFINE(0, .size = -8));
	EXPECT_EQ(E2BIG, DEFINE(0, .elem_size = -8));
	EXPECT_EQ(E2BIG, DEFINE(0, .size = MIB, .nrefs = GCHEAP_MAX_TYPE_REFS + 1));
	EXPECT_EQ(E2BIG, DEFINE(0, .elem_size = MIB, .nelem_refs = UINT32_MAX));
	EXPECT_EQ(EFAULT, DEFINE(0, .size = 16, .nrefs = 1, .refs = KERNEL_ADDRESS));
	EXPECT_EQ(EFAULT, DEFINE(0, .elem_size = 8, .nelem_refs = 1, .elem_refs = LOW_ADDRESS));
	bare_check();
}

TEST_F(commands, define_with_a_name_that_has_no_end)
{
	struct gcheap_layout layout = { .size = 16 };
	const struct gcheap_census *census;
	uint32_t type;

	bare_open_filled("verify=1");
	census = (const struct gcheap_census *)bare.memory->scratch.words;
	memset(layout.name, 'x', sizeof(layout.name));
	ASSERT_EQ(0, define(layout, 0));
	type = bare.memory->argument.layout.type;
	bare.memory->argument.list = (struct gcheap_list){ address_of(census), type, 1 };
	ASSERT_EQ(0, bare_give(GCHEAP_CENSUS));
	ASSERT_EQ(type, census->type);
	ASSERT_EQ(GCHEAP_NAME_SIZE - 1, strnlen(census->name, GCHEAP_NAME_SIZE));
	bare_check();
}

static struct gcheap_refill *good_refill(void)
{
	bare.memory->argument.refill =
		(struct gcheap_refill){ bare.thread, bare.node, sizeof(struct node),
					address_of(bare.memory->scratch.grants), 1 };
	return &bare.memory->argument.refill;
}

static int refill_array(__u64 size)
{
	good_refill()->type = GCHEAP_TYPE_REFS;
	bare.memory->argument.refill.size = size;
	return bare_give(GCHEAP_REFILL);
}

#define REFILL_WITH(field, value) (good_refill()->field = (value), bare_give(GCHEAP_REFILL))

TEST_F(commands, refill_with_bad_requests)
{
	bare_open_filled("verify=1");
	EXPECT_EQ(EINVAL, REFILL_WITH(thread, 0));
	EXPECT_EQ(EINVAL, REFILL_WITH(thread, NO_SUCH_THREAD));
	EXPECT_EQ(EINVAL, REFILL_WITH(type, 0));
	EXPECT_EQ(EINVAL, REFILL_WITH(type, bare.node + 1));
	EXPECT_EQ(EINVAL, REFILL_WITH(type, UINT32_MAX));
	EXPECT_EQ(EINVAL, REFILL_WITH(size, 0));
	EXPECT_EQ(EINVAL, REFILL_WITH(size, 16));
	EXPECT_EQ(EINVAL, REFILL_WITH(size, (1UL << 32) + sizeof(struct node)));
	EXPECT_EQ(EINVAL, REFILL_WITH(count, 0));
	EXPECT_EQ(0, REFILL_WITH(count, UINT32_MAX));
	EXPECT_LE(bare.memory->argument.refill.count, GCHEAP_MAX_GRANTS);
	EXPECT_EQ(EFAULT, REFILL_WITH(grants, KERNEL_ADDRESS));
	EXPECT_EQ(EINVAL, refill_array(0));
	EXPECT_EQ(EINVAL, refill_array(24));
	EXPECT_EQ(EINVAL, refill_array(272));
	EXPECT_EQ(ENOMEM, refill_array(bare.config.max + 1));
	EXPECT_EQ(ENOMEM, refill_array(1UL << 47));
	EXPECT_EQ(ENOMEM, refill_array(-1));
	bare_check();
}

TEST_F(commands, roots_and_records_at_bad_addresses)
{
	bare_open_filled("verify=1");
	EXPECT_EQ(EINVAL, bare_add_roots(address_of(&bare.memory->roots[1]) + 1, 1));
	EXPECT_EQ(E2BIG, bare_add_roots(address_of(&bare.memory->roots[1]), 1UL << 61));
	EXPECT_EQ(EINVAL, bare_word(GCHEAP_ATTACH, address_of(&bare.memory->threads[1]) + 1, 0, 0));
	for (const __u64 *address = bad_addresses; address < END(bad_addresses); address++)
		EXPECT_EQ(EFAULT, bare_word(GCHEAP_ATTACH, *address, 0, 0));
	bare_check();
}

static int wait_for(__u64 value, uint32_t thread, uint32_t condition)
{
	bare.memory->argument.wait = (struct gcheap_wait){ value, 1000000, thread, condition };
	return bare_give(GCHEAP_WAIT);
}

TEST_F(commands, waits_and_lists_that_make_no_sense)
{
	bare_open_filled("verify=1");
	bare_check();
	EXPECT_EQ(EINVAL, wait_for(0, 0, GCHEAP_NR_CONDITIONS));
	EXPECT_EQ(EINVAL, wait_for(0, NO_SUCH_THREAD, GCHEAP_UNTIL_CYCLE));
	EXPECT_EQ(ETIME, wait_for(-1, bare.thread, GCHEAP_UNTIL_EVENT));
	EXPECT_EQ(ETIME, wait_for(0, 0, GCHEAP_UNTIL_FINALIZABLE));
	for (const unsigned int *command = list_commands; command < END(list_commands); command++) {
		struct gcheap_list *list = &bare.memory->argument.list;

		*list = (struct gcheap_list){ KERNEL_ADDRESS, 0, 16 };
		EXPECT_ERROR(EFAULT, *command, bare_give(*command));
		*list = (struct gcheap_list){ address_of(&bare.memory->scratch), 0, 1,
					      UNKNOWN_FLAG };
		EXPECT_ERROR(EINVAL, *command, bare_give(*command));
		*list = (struct gcheap_list){ address_of(&bare.memory->scratch), -1, UINT32_MAX };
		EXPECT_ERROR(0, *command, bare_give(*command));
		EXPECT_ERROR(0, *command, list->count);
	}
	bare_check();
}

TEST_F(commands, out_of_order)
{
	__u64 slots, pinned;

	bare_open_filled("verify=1");
	slots = address_of(&bare.memory->roots[1]);
	EXPECT_EQ(EINVAL, bare_command(GCHEAP_THAW, NULL));
	bare.memory->argument.trace = (struct gcheap_trace){ .op = GCHEAP_TRACE_DONE };
	EXPECT_EQ(EINVAL, bare_give(GCHEAP_TRACE));

	ASSERT_EQ(0, bare_add_roots(slots, 1));
	EXPECT_EQ(0, bare_word(GCHEAP_REMOVE_ROOTS, slots, 0, 0));
	EXPECT_EQ(ENOENT, bare_word(GCHEAP_REMOVE_ROOTS, slots, 0, 0));

	ASSERT_EQ(0, bare_word(GCHEAP_PIN, bare.memory->roots[0], 0, 0));
	pinned = bare.memory->argument.word.value;
	EXPECT_EQ(0, bare_word(GCHEAP_UNPIN, pinned, 0, 0));
	EXPECT_EQ(EINVAL, bare_word(GCHEAP_UNPIN, pinned, 0, 0));
	bare_check();

	ASSERT_EQ(0, bare_word(GCHEAP_DETACH, 0, bare.thread, 0));
	for (const unsigned int *command = thread_commands; command < END(thread_commands);
	     command++)
		EXPECT_ERROR(EINVAL, *command, bare_word(*command, 0, bare.thread, 0));
	EXPECT_EQ(EINVAL, REFILL_WITH(count, 1));
}

TEST_HARNESS_MAIN
