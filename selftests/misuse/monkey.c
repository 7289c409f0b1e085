// SPDX-License-Identifier: GPL-2.0
/* Reads the monkey's script, makes its heap, and judges the engine's answers. */
#include <sys/ioctl.h>
#include <sys/time.h>

#include "monkey.h"

#define RANDOM_SCRIPT_SIZE 1500

struct monkey_tally monkey_tally;
void (*monkey_fail_allocation)(unsigned int nth);

int monkey_interruption;

static const uint8_t *cursor, *script_end;
static bool stopped;

uint32_t draw(uint32_t limit)
{
	uint64_t value = 0;

	for (uint64_t range = 1; range < limit && cursor < script_end; range <<= 8)
		value = value << 8 | *cursor++;
	return value % limit;
}

__u64 draw_word(void)
{
	__u64 root = bare.memory->roots[draw(BARE_ROOTS)];

	switch (draw(12)) {
	case 0:
		return draw(64);
	case 1:
		return draw(1 << 16);
	case 2:
		return (1ULL << draw(64)) - draw(2);
	case 3:
		return -(__u64)draw(256);
	case 4:
		return (__u64)draw(UINT32_MAX) << 32 | draw(UINT32_MAX);
	case 5:
		return address_of(bare.memory) + 8 * draw(256);
	case 6:
		return address_of(bare.memory + 1) - draw(256);
	case 7:
		return address_of(bare_view(draw(GCHEAP_NR_VIEWS + 1))) + 8 * draw(1 << 20);
	case 8:
		return bare_recolour(root, draw(GCHEAP_NR_VIEWS));
	case 9:
		return root + draw(PAGE);
	default:
		return root;
	}
}

struct attempt {
	unsigned int command;
	void *argument;
	int error;
};

static void attempt_command(void *data)
{
	struct attempt *attempt = data;

	attempt->error = bare_command(attempt->command, attempt->argument);
}

static bool is_known_error(int error)
{
	static const int known[] = { E2BIG,  EAGAIN, EBUSY,	  EEXIST, EFAULT,  EINVAL,
				     ENOENT, ENOMEM, EINPROGRESS, ENOTTY, EUCLEAN, EPERM,
				     ESRCH,  ETIME,  EINTR,	  EBADF,  EDEADLK };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (error == known[i])
			return true;
	return false;
}

int monkey_give(unsigned int command)
{
	struct attempt attempt = { command, &bare.memory->argument, EINTR };
	uint32_t words = _IOC_SIZE(command) / sizeof(__u64), luck = draw(256);

	if (luck == 255)
		attempt.argument = (void *)draw_word();
	else if (luck > 235 && words && words <= ARRAY_SIZE(bare.memory->argument.words))
		bare.memory->argument.words[draw(words)] = draw_word();
	finishes(attempt_command, &attempt);
	if (attempt.error && !is_known_error(attempt.error))
		FAIL("command %#x gave errno %d", command, attempt.error);
	monkey_tally.commands++;
	monkey_tally.accepted += !attempt.error;
	monkey_tally.broken += attempt.error == EUCLEAN && !stopped;
	/* A stopped heap still gets a few more moves. */
	if ((attempt.error == EUCLEAN || attempt.error == ESRCH) && !stopped) {
		stopped = true;
		script_end = script_end - cursor > 100 ? cursor + 100 : script_end;
	}
	/* Callers may trust the answer only to a request that was the one they made. */
	return attempt.error ?: luck > 235 ? EINVAL : 0;
}

static void draw_config(struct gcheap_config *config, bool collector_given)
{
	static const uint32_t mark_stacks[] = { 0, 0, 1, 64 };

	if (!collector_given) {
		uint32_t collector = draw(GCHEAP_NR_COLLECTORS + 2);

		config->collector = collector < GCHEAP_NR_COLLECTORS ? collector : GCHEAP_MARKSWEEP;
		config->flags = collector >= GCHEAP_NR_COLLECTORS ? GCHEAP_REGREY : 0;
	}
	if (config->flags & GCHEAP_REGREY && draw(2))
		config->flags |= GCHEAP_CONSERVATIVE;
	config->flags |= (draw(8) == 7 ? GCHEAP_VERIFY : 0) | (draw(8) == 7 ? GCHEAP_STRESS : 0);
	config->max = GCHEAP_MIN_HEAP + draw(4) * GCHEAP_REGION_SIZE;
	config->span_shift = BARE_SPAN_SHIFT - draw(4);
	config->young = draw(3);
	config->workers = 1 + draw(2);
	config->tags = draw(4) == 3 ? 1 + draw(255) : 0xff;
	config->ihop = 1 + draw(100);
	config->tenure = 1 + draw(3);
	config->pause_ns = 1000ULL << draw(20);
	config->mark_stack = mark_stacks[draw(ARRAY_SIZE(mark_stacks))];
}

void monkey_run(const char *options, const uint8_t *script, size_t size)
{
	cursor = script;
	script_end = script + size;
	stopped = false;
	bare_open(options ?: "");
	draw_config(&bare.config, options);
	CHECK_EQ(0, bare_start());
	monkey_begin();
	while (cursor < script_end && bare.device)
		monkey_step();
	if (bare.device && bare_command(GCHEAP_STATS, &bare.memory->argument) == 0) {
		CHECK(bare.memory->argument.stats.peak_committed <= bare.config.max);
		monkey_tally.cycles += bare.memory->argument.stats.cycles;
	}
	bare_close();
}

void monkey_run_random(const char *options, uint64_t seed)
{
	struct timeval period = { .tv_usec = slowdown() > 10 ? 200000 : 50000 };
	uint8_t script[RANDOM_SCRIPT_SIZE];

	for (size_t i = 0; i < sizeof(script); i++)
		script[i] = next_random(&seed);
	monkey_interruption = SIGALRM;
	interrupt_with(SIGALRM);
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL) == 0);
	monkey_run(options, script, sizeof(script));
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL) == 0);
}
