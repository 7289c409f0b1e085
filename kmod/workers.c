// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The collector's threads. They are vhost tasks: threads of the owning process that stay in the
 * kernel, so their time and memory are the owner's, and they stop, freeze and die with it.
 *
 * Such a task ends only when it is told to or killed, and whoever tells it has to wait for it, which
 * a stopped one would make endless. So a worker that is done kills itself, and only on its way out
 * hands what is left of it to a work item.
 */
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "device.h"

struct worker {
	struct gc_platform *platform;
	struct vhost_task *task;
	struct work_struct reap;
};

static struct workqueue_struct *reapers;

bool plat_thread_exists(u32 tid)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(find_vpid(tid), PIDTYPE_PID);
	return task && same_thread_group(task, current) &&
	       !(READ_ONCE(task->flags) & (PF_EXITING | PF_USER_WORKER));
}

/* Task work runs wherever signals are looked for: in a worker's loop, and as a system call ends. */
bool plat_signal_if_throttled(void)
{
	if (!gcheap_throttle_is_pending())
		return false;
	set_thread_flag(TIF_NOTIFY_SIGNAL);
	return true;
}

/* A program's last thread can leave by exit(2) without ending its process. */
static bool program_has_left(void)
{
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(current, task) {
		if (!(READ_ONCE(task->flags) & (PF_EXITING | PF_USER_WORKER)))
			return false;
	}
	return true;
}

static void reap(struct work_struct *work)
{
	struct worker *worker = container_of(work, struct worker, reap);
	struct gc_platform *platform = worker->platform;

	vhost_task_stop(worker->task);
	kfree(worker);
	gcheap_put(platform);
}

/* Called on the worker, once it has been killed. */
static void retire(void *data)
{
	struct worker *worker = data;

	gcheap_kill(worker->platform);
	gcheap_close_if_killed(worker->platform);
	gcheap_leave(worker->platform);
	queue_work(reapers, &worker->reap);
}

/* send_sig() would take the whole process along. A vhost task that finds SIGKILL ends alone. */
static void kill_this_thread(void)
{
	/* Only the task itself changes this pointer. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);

	spin_lock_irq(&sighand->siglock);
	sigaddset(&current->pending.signal, SIGKILL);
	set_thread_flag(TIF_SIGPENDING);
	spin_unlock_irq(&sighand->siglock);
}

/* Entered in TASK_INTERRUPTIBLE. */
static bool work(void *data)
{
	struct worker *worker = data;

	__set_current_state(TASK_RUNNING);
	if (!gc_worker(worker->platform->heap) || program_has_left())
		kill_this_thread();
	cond_resched();
	return true;
}

static int start_worker(struct gc_platform *platform)
{
	struct worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL_ACCOUNT);
	char name[TASK_COMM_LEN];
	struct vhost_task *task;

	if (!worker)
		return -ENOMEM;
	if (!gcheap_enter(platform)) {
		kfree(worker);
		return -ESRCH;
	}
	snprintf(name, sizeof(name), "gcheap/%u", platform->workers);
	task = gcheap_task_create(work, retire, worker, name);
	if (IS_ERR(task)) {
		gcheap_leave(platform);
		kfree(worker);
		return PTR_ERR(task);
	}
	worker->platform = platform;
	worker->task = task;
	INIT_WORK(&worker->reap, reap);
	refcount_inc(&platform->users);
	platform->workers++;
	vhost_task_start(task);
	return 0;
}

int gcheap_start_workers(struct gc_platform *platform)
{
	int error = 0;

	lockdep_assert_held(&platform->setup);
	while (!error && platform->workers < gc_heap_config(platform->heap)->workers)
		error = start_worker(platform);
	return error;
}

int gcheap_workers_init(void)
{
	reapers = alloc_workqueue("gcheap_reap", WQ_UNBOUND, WQ_UNBOUND_MAX_ACTIVE);
	return reapers ? 0 : -ENOMEM;
}

void gcheap_workers_exit(void)
{
	destroy_workqueue(reapers);
}
