// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The commands: each argument is copied in once, checked, acted on, and copied out.
 */
/* checkpatch-ignore: BRACKET_SPACE (a designated initializer in a macro) */
#include "api.h"

union argument {
	struct gcheap_word word;
	struct gcheap_layout layout;
	struct gcheap_refill refill;
	struct gcheap_roots roots;
	struct gcheap_sizing sizing;
	struct gcheap_wait wait;
	struct gcheap_trace trace;
	struct gcheap_stats stats;
	struct gcheap_list list;
};

static int hold(struct gc_heap *heap, u64 phase)
{
	if (phase >= GCHEAP_NR_PHASES)
		return -EINVAL;
	gc_hold(heap, phase);
	return 0;
}

static int condition_holds(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return gc_ready(heap, waiter->detail, waiter->value);
}

static int wait(struct gc_heap *heap, const struct gcheap_wait *request, bool owner)
{
	struct gc_waiter waiter = { condition_holds, request->value, request->condition };
	bool reads = request->condition == GCHEAP_UNTIL_EVENT;
	bool helps = owner && heap->traits.self_stopping && !reads;
	int error;

	if (request->thread && !owner)
		return -EPERM;
	if (request->timeout_ns)
		waiter.deadline_ns = ktime_get_ns() + min_t(u64, request->timeout_ns, S64_MAX / 2);
	gc_count_reader(heap, reads);
	if (request->thread || helps) {
		waiter.help = GC_HELP_FULLY;
		error = gc_wait_parked(heap, request->thread, &waiter);
	} else {
		error = gc_wait(heap, &waiter);
	}
	gc_count_reader(heap, -reads);
	return error;
}

static int start(struct gc_heap *heap, struct gcheap_word *word)
{
	s64 ticket = gc_start(heap, word->flags);

	word->value = max_t(s64, ticket, 0);
	return min_t(s64, ticket, 0);
}

static int role(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_colours colours = gc_colours(heap);
	struct gc_block *block = gc_object_of(&colours, word->value).block;

	if (!block)
		return -EINVAL;
	word->value = READ_ONCE(block->role) + 256 * READ_ONCE(block->age);
	return 0;
}

static int run_for_anyone(struct gc_heap *heap, unsigned int command, union argument *argument,
			  bool owner)
{
	switch (command) {
	case GCHEAP_START:
		return start(heap, &argument->word);
	case GCHEAP_WAIT:
		return wait(heap, &argument->wait, owner);
	case GCHEAP_STATS:
		gc_read_stats(heap, &argument->stats);
		return 0;
	case GCHEAP_EVENTS:
		return gc_read_events(heap, &argument->list);
	case GCHEAP_REGIONS:
		return gc_list_regions(heap, &argument->list);
	default:
		return gc_take_census(heap, &argument->list);
	}
}

static int run_for_owner(struct gc_heap *heap, unsigned int command, union argument *argument)
{
	struct gcheap_word *word = &argument->word;

	switch (command) {
	case GCHEAP_DEFINE:
		return gc_define(heap, &argument->layout);
	case GCHEAP_ATTACH:
		return gc_attach(heap, word);
	case GCHEAP_DETACH:
		return gc_detach(heap, word);
	case GCHEAP_BLOCK:
		return gc_block_thread(heap, word);
	case GCHEAP_UNBLOCK:
		return gc_unblock_thread(heap, word);
	case GCHEAP_POLL:
		return gc_paced_safepoint(heap, word->thread);
	case GCHEAP_REFILL:
		return gc_refill(heap, &argument->refill);
	case GCHEAP_ADD_ROOTS:
		return gc_add_roots(heap, &argument->roots);
	case GCHEAP_REMOVE_ROOTS:
		return gc_remove_roots(heap, word);
	case GCHEAP_PIN:
		return gc_pin(heap, word);
	case GCHEAP_UNPIN:
		return gc_unpin(heap, word);
	case GCHEAP_KEEP:
		return gc_keep(heap, word);
	case GCHEAP_FINALIZE:
		return gc_add_finalizer(heap, word);
	case GCHEAP_NEXT_FINALIZED:
		return gc_next_finalized(heap, word);
	case GCHEAP_ACCOUNT:
		return gc_account(heap, word);
	case GCHEAP_HOLD:
		return hold(heap, word->value);
	case GCHEAP_FREEZE:
		return gc_freeze(heap, word);
	case GCHEAP_THAW:
		return gc_thaw(heap);
	case GCHEAP_TRACE:
		return gc_answer(heap, &argument->trace);
	case GCHEAP_RESET_PEAKS:
		gc_reset_peaks(heap);
		return 0;
	case GCHEAP_NOTICE:
		return gc_notice(heap, word);
	case GCHEAP_ACKNOWLEDGE:
		gc_acknowledge(heap);
		return 0;
	case GCHEAP_ROLE:
		return role(heap, word);
	default:
		return gc_resize(heap, &argument->sizing);
	}
}

/**
 * struct rule - what a command accepts
 * @command: its whole ioctl number, which holds its argument's size
 * @is_word: that argument is a struct gcheap_word
 * @has_thread: whose `thread` is used
 * @flags: and may have these
 */
struct rule {
	unsigned int command;
	bool is_word;
	bool has_thread;
	u8 flags;
};

#define FIRST_NUMBER	   _IOC_NR(GCHEAP_DEFINE)
#define RULE(command, ...) [_IOC_NR(command) - FIRST_NUMBER] = { command, __VA_ARGS__ }

static const struct rule rules[] = {
	RULE(GCHEAP_DEFINE),
	RULE(GCHEAP_ATTACH, true),
	RULE(GCHEAP_DETACH, true, true),
	RULE(GCHEAP_BLOCK, true, true),
	RULE(GCHEAP_UNBLOCK, true, true),
	RULE(GCHEAP_POLL, true, true),
	RULE(GCHEAP_REFILL),
	RULE(GCHEAP_ADD_ROOTS),
	RULE(GCHEAP_REMOVE_ROOTS, true),
	RULE(GCHEAP_PIN, true),
	RULE(GCHEAP_UNPIN, true),
	RULE(GCHEAP_KEEP, true, false, GCHEAP_KEEP_PEEK),
	RULE(GCHEAP_FINALIZE, true),
	RULE(GCHEAP_NEXT_FINALIZED, true),
	RULE(GCHEAP_ACCOUNT, true),
	RULE(GCHEAP_HOLD, true),
	RULE(GCHEAP_FREEZE, true),
	RULE(GCHEAP_THAW),
	RULE(GCHEAP_TRACE),
	RULE(GCHEAP_RESET_PEAKS),
	RULE(GCHEAP_NOTICE, true),
	RULE(GCHEAP_ACKNOWLEDGE),
	RULE(GCHEAP_ROLE, true),
	RULE(GCHEAP_RESIZE),
	RULE(GCHEAP_START, true, false, GCHEAP_START_FLAGS),
	RULE(GCHEAP_WAIT),
	RULE(GCHEAP_STATS),
	RULE(GCHEAP_EVENTS),
	RULE(GCHEAP_REGIONS),
	RULE(GCHEAP_CENSUS),
};

long gc_command(struct gc_heap *heap, unsigned int command, void __user *user, bool owner)
{
	u32 index = _IOC_NR(command) - FIRST_NUMBER, size = _IOC_SIZE(command);
	bool for_anyone = _IOC_NR(command) >= _IOC_NR(GCHEAP_START);
	union argument argument;
	const struct rule *rule;
	int error;

	if (index >= ARRAY_SIZE(rules))
		return -ENOTTY;
	rule = &rules[array_index_nospec(index, ARRAY_SIZE(rules))];
	if (rule->command != command)
		return -ENOTTY;
	if (!for_anyone && (!owner || gc_dead(heap)))
		return owner ? gc_dead(heap) : -EPERM;
	argument.word = (struct gcheap_word){};
	if (_IOC_DIR(command) & _IOC_WRITE && copy_from_user(&argument, user, size))
		return -EFAULT;
	if (rule->is_word &&
	    (argument.word.flags & ~rule->flags || (argument.word.thread && !rule->has_thread)))
		return -EINVAL;
	error = for_anyone ? run_for_anyone(heap, command, &argument, owner) :
			     run_for_owner(heap, command, &argument);
	/* A refill that is to be given again carries its progress in its argument. */
	if (_IOC_DIR(command) & _IOC_READ && (!error || command == GCHEAP_REFILL) &&
	    copy_to_user(user, &argument, size))
		return -EFAULT;
	return error;
}
