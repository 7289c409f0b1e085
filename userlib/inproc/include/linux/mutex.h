/* SPDX-License-Identifier: MIT */
/* A lock of one futex word, which spins briefly before it sleeps. The fault handler may take it. */
#ifndef INPROC_LINUX_MUTEX_H
#define INPROC_LINUX_MUTEX_H

#include <linux/atomic.h>
#include <linux/cleanup.h>

enum {
	INPROC_UNLOCKED,
	INPROC_LOCKED,
	INPROC_CONTENDED
};

struct mutex {
	u32 state;
	u32 spinners;
};

void inproc_mutex_wait(struct mutex *mutex);
void inproc_mutex_wake(struct mutex *mutex);

#define mutex_destroy(mutex)	  ((void)(mutex))
#define lockdep_assert_held(lock) ((void)(lock))

static inline void mutex_init(struct mutex *mutex)
{
	*mutex = (struct mutex){ INPROC_UNLOCKED };
}

static inline bool mutex_trylock(struct mutex *mutex)
{
	u32 expected = INPROC_UNLOCKED;

	return __atomic_compare_exchange_n(&mutex->state, &expected, INPROC_LOCKED, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void mutex_lock(struct mutex *mutex)
{
	if (unlikely(__atomic_load_n(&mutex->spinners, __ATOMIC_RELAXED) || !mutex_trylock(mutex)))
		inproc_mutex_wait(mutex);
}

static inline int mutex_lock_killable(struct mutex *mutex)
{
	mutex_lock(mutex);
	return 0;
}

static inline void mutex_unlock(struct mutex *mutex)
{
	u32 state = __atomic_exchange_n(&mutex->state, INPROC_UNLOCKED, __ATOMIC_RELEASE);

	if (unlikely(state == INPROC_CONTENDED))
		inproc_mutex_wake(mutex);
}

static inline void *inproc_mutex_enter(struct mutex *mutex)
{
	mutex_lock(mutex);
	return mutex;
}

static inline void inproc_mutex_leave(void **held)
{
	mutex_unlock(*held);
}

#endif
