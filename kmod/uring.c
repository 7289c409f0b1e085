// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * IORING_OP_URING_CMD: waits for the collector's conditions that tie up no thread.
 *
 * A waiting request is on its heap's list. Whoever takes it off, under the heap's lock, is the one
 * to complete it. It completes in the task that submitted it, which has the right address space.
 */
#include <linux/slab.h>

#include <gcheap_uring_abi.h>

#include "compat.h"
#include "device.h"

/**
 * struct waiter - one command
 * @link: in gc_platform.requests
 * @cmd: io_uring's side of it
 * @value: for @condition
 * @address: of the buffer for events
 * @count: its length
 * @condition: enum gcheap_condition
 * @verdict: what ended the wait: 1 if the condition held, or a negative errno
 */
struct waiter {
	struct list_head link;
	struct io_uring_cmd *cmd;
	u64 value;
	u64 address;
	u32 count;
	u32 condition;
	int verdict;
};

static struct waiter **state_of(struct io_uring_cmd *cmd)
{
	return io_uring_cmd_to_pdu(cmd, struct waiter *);
}

static int result_of(const struct waiter *request)
{
	struct gc_platform *platform = request->cmd->file->private_data;
	struct gcheap_list list = { request->address, request->value, request->count };

	if (request->verdict < 0)
		return request->verdict;
	if (request->condition != GCHEAP_UNTIL_EVENT)
		return 0;
	return gc_read_events(platform->heap, &list) ?: list.count;
}

static void finish(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct waiter *request = *state_of(cmd);
	bool abandoned = issue_flags & IO_URING_F_CANCEL;

	gcheap_uring_done(cmd, abandoned ? -ECANCELED : result_of(request), issue_flags);
	kfree(request);
}

GCHEAP_URING_TASK_WORK(finish_in_task, finish)

static void unlist(struct gc_platform *platform, struct waiter *request)
{
	lockdep_assert_held(&platform->lock);
	list_del_init(&request->link);
	platform->nr_requests--;
}

static void end_wait(struct waiter *request, int verdict)
{
	request->verdict = verdict;
	io_uring_cmd_complete_in_task(request->cmd, finish_in_task);
}

void gcheap_uring_notify(struct gc_platform *platform)
{
	struct waiter *request, *next;

	spin_lock(&platform->lock);
	list_for_each_entry_safe(request, next, &platform->requests, link) {
		int verdict = gc_ready(platform->heap, request->condition, request->value);

		if (verdict) {
			unlist(platform, request);
			end_wait(request, verdict);
		}
	}
	spin_unlock(&platform->lock);
}

/* Asks again under the lock, so that a notification since the first look is not lost. */
static void enlist(struct gc_platform *platform, struct waiter *request)
{
	int verdict;

	spin_lock(&platform->lock);
	verdict = gc_ready(platform->heap, request->condition, request->value);
	if (verdict || platform->nr_requests == GCHEAP_URING_MAX_WAITING) {
		end_wait(request, verdict ?: -EBUSY);
	} else {
		list_add_tail(&request->link, &platform->requests);
		platform->nr_requests++;
	}
	spin_unlock(&platform->lock);
}

static int await(struct gc_platform *platform, struct waiter *wanted, unsigned int issue_flags)
{
	struct waiter *request;

	wanted->verdict = gc_ready(platform->heap, wanted->condition, wanted->value);
	if (wanted->verdict)
		return result_of(wanted);
	request = kmemdup(wanted, sizeof(*wanted), GFP_KERNEL_ACCOUNT);
	if (!request)
		return -ENOMEM;
	INIT_LIST_HEAD(&request->link);
	*state_of(request->cmd) = request;
	io_uring_cmd_mark_cancelable(request->cmd, issue_flags);
	enlist(platform, request);
	return -EIOCBQUEUED;
}

/* The ring or the task is going. For a request that is not listed, io_uring waits and asks again. */
static void abandon(struct gc_platform *platform, struct io_uring_cmd *cmd,
		    unsigned int issue_flags)
{
	struct waiter *request = *state_of(cmd);
	bool listed;

	spin_lock(&platform->lock);
	listed = !list_empty(&request->link);
	if (listed)
		unlist(platform, request);
	spin_unlock(&platform->lock);
	if (listed)
		finish(cmd, issue_flags);
}

static int cancel(struct gc_platform *platform, struct io_uring_cmd *cmd, u64 user_data)
{
	struct waiter *request, *next;
	int count = 0;

	spin_lock(&platform->lock);
	list_for_each_entry_safe(request, next, &platform->requests, link) {
		const struct io_kiocb *target = cmd_to_io_kiocb(request->cmd);

		if (target->ctx != cmd_to_io_kiocb(cmd)->ctx || target->cqe.user_data != user_data)
			continue;
		unlist(platform, request);
		end_wait(request, -ECANCELED);
		count++;
	}
	spin_unlock(&platform->lock);
	return count ?: -ENOENT;
}

static int collect(struct gc_platform *platform, struct waiter *request, u32 flags,
		   unsigned int issue_flags)
{
	s64 ticket = gc_start(platform->heap, flags);

	/* EAGAIN would make io_uring issue the command again. */
	if (ticket < 0)
		return ticket == -EAGAIN ? -EBUSY : ticket;
	request->condition = GCHEAP_UNTIL_CYCLE;
	request->value = ticket;
	return await(platform, request, issue_flags);
}

static int issue(struct gc_platform *platform, struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	/* The SQE may still be in the ring that user space shares. */
	const struct gcheap_uring_cmd *argument = (const void *)cmd->sqe->cmd;
	u32 flags = READ_ONCE(argument->flags);
	struct waiter request = {
		.cmd = cmd,
		.value = READ_ONCE(argument->value),
		.address = READ_ONCE(cmd->sqe->addr),
		.count = READ_ONCE(cmd->sqe->len),
	};
	bool has_buffer = request.address || request.count;

	if (READ_ONCE(argument->reserved) || READ_ONCE(cmd->sqe->uring_cmd_flags))
		return -EINVAL;
	switch (cmd->cmd_op) {
	case GCHEAP_URING_COLLECT:
		if (has_buffer || request.value)
			return -EINVAL;
		return collect(platform, &request, flags, issue_flags);
	case GCHEAP_URING_FINALIZABLE:
		if (has_buffer || request.value || flags)
			return -EINVAL;
		request.condition = GCHEAP_UNTIL_FINALIZABLE;
		return await(platform, &request, issue_flags);
	case GCHEAP_URING_EVENTS:
		if (!request.count || flags)
			return -EINVAL;
		request.condition = GCHEAP_UNTIL_EVENT;
		return await(platform, &request, issue_flags);
	case GCHEAP_URING_CANCEL:
		return has_buffer || flags ? -EINVAL : cancel(platform, cmd, request.value);
	}
	return -ENOTTY;
}

int gcheap_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct gc_platform *platform = cmd->file->private_data;

	if (issue_flags & IO_URING_F_CANCEL) {
		abandon(platform, cmd, issue_flags);
		return 0;
	}
	if (issue_flags & IO_URING_F_COMPAT)
		return -ENOTTY;
	if (!gcheap_reached(platform, GCHEAP_STAGE_RUNNING))
		return -EINVAL;
	if (!gcheap_uring_has_sqe(cmd, issue_flags))
		return -ESTALE;
	return issue(platform, cmd, issue_flags);
}
