/* SPDX-License-Identifier: MIT */
/* A lock of one futex word, which spins briefly before it sleeps. The fault handler may take it. */
#ifndef HOSTED_LINUX_MUTEX_H
#define HOSTED_LINUX_MUTEX_H

#include <linux/atomic.h>
#include <linux/cleanup.h>

enum {
	HOSTED_UNLOCKED,
	HOSTED_LOCKED,
	HOSTED_CONTENDED
};

struct mutex {
	u32 state;
	u32 spinners;
};

void hosted_mutex_wait(struct mutex *mutex);
void hosted_mutex_wake(struct mutex *mutex);

#define mutex_destroy(mutex)	  ((void)(mutex))
#define lockdep_assert_held(lock) ((void)(lock))

static inline void mutex_init(struct mutex *mutex)
{
	*mutex = (struct mutex){ HOSTED_UNLOCKED };
}

static inline bool mutex_trylock(struct mutex *mutex)
{
	u32 expected = HOSTED_UNLOCKED;

	return __atomic_compare_exchange_n(&mutex->state, &expected, HOSTED_LOCKED, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void mutex_lock(struct mutex *mutex)
{
	if (unlikely(__atomic_load_n(&mutex->spinners, __ATOMIC_RELAXED) || !mutex_trylock(mutex)))
		hosted_mutex_wait(mutex);
}

static inline int mutex_lock_killable(struct mutex *mutex)
{
	mutex_lock(mutex);
	return 0;
}

static inline void mutex_unlock(struct mutex *mutex)
{
	u32 state = __atomic_exchange_n(&mutex->state, HOSTED_UNLOCKED, __ATOMIC_RELEASE);

	if (unlikely(state == HOSTED_CONTENDED))
		hosted_mutex_wake(mutex);
}

static inline void *hosted_mutex_enter(struct mutex *mutex)
{
	mutex_lock(mutex);
	return mutex;
}

static inline void hosted_mutex_leave(void **held)
{
	mutex_unlock(*held);
}

#endif
