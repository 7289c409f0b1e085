// SPDX-License-Identifier: MIT
/* The sleeping halves of mutexes and wait queues. */
#include <errno.h>

#include <linux/mutex.h>
#include <linux/wait.h>

#include "futex.h"
#include "gate.h"

#define MUTEX_SPINS 2000 /* about as long as a batch of pages takes */
#define HEAD_START  16

/* A newcomer lets earlier spinners go first, or a worker's next batch would starve a fault. */
static bool spin_for(struct mutex *mutex)
{
	bool taken = false;
	int turn = __atomic_fetch_add(&mutex->spinners, 1, __ATOMIC_RELAXED) ? HEAD_START : 0;

	for (int i = 0; i < MUTEX_SPINS && !taken; i++) {
		cpu_relax();
		taken = i >= turn && READ_ONCE(mutex->state) == INPROC_UNLOCKED &&
			mutex_trylock(mutex);
	}
	__atomic_fetch_sub(&mutex->spinners, 1, __ATOMIC_RELAXED);
	return taken;
}

void inproc_mutex_wait(struct mutex *mutex)
{
	if (spin_for(mutex))
		return;
	while (xchg(&mutex->state, INPROC_CONTENDED) != INPROC_UNLOCKED)
		futex(&mutex->state, FUTEX_WAIT, INPROC_CONTENDED, NULL);
}

void inproc_mutex_wake(struct mutex *mutex)
{
	futex(&mutex->state, FUTEX_WAKE, 1, NULL);
}

bool inproc_sleep(wait_queue_head_t *queue, u32 turn, u64 deadline)
{
	struct timespec until = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };
	struct inproc_gate *gate = inproc_leave();

	futex(&queue->turn, FUTEX_WAIT_BITSET, turn, &until);
	inproc_enter(gate);
	return ktime_get_ns() < deadline;
}

void wake_up_all(wait_queue_head_t *queue)
{
	u32 turn;

	if (!wq_has_sleeper(queue))
		return;
	/* Whoever ends the turn wakes its sleepers, so that a burst of calls makes one system call. */
	turn = READ_ONCE(queue->turn);
	if (turn & 1 && try_cmpxchg(&queue->turn, &turn, turn + 1))
		futex(&queue->turn, FUTEX_WAKE, INT_MAX, NULL);
}
