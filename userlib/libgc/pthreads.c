// SPDX-License-Identifier: MIT
/* What gc.h turns a program's pthread calls into. A thread's result is a root until it is joined. */
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

#include "threads.h"

/* A joinable thread. The next one may get its id as soon as it is joined, so ids can repeat. */
struct joinable {
	pthread_t id;
	void *result;
	unsigned long serial;
};

struct launch {
	void *(*start)(void *argument);
	void *argument;
	bool joinable;
	sem_t registered;
};

static struct lgc_vector joinables = LGC_VECTOR(struct joinable);
static unsigned long last_serial;

void lgc_scan_thread_results(void)
{
	for (size_t i = 0; i < joinables.count; i++)
		lgc_mark(((struct joinable *)lgc_vector_at(&joinables, i))->result);
}

void lgc_forget_thread_results(void)
{
	joinables.count = 0;
}

static struct joinable *find_joinable(pthread_t id)
{
	for (size_t i = 0; i < joinables.count; i++) {
		struct joinable *joinable = lgc_vector_at(&joinables, i);

		if (pthread_equal(joinable->id, id))
			return joinable;
	}
	return NULL;
}

static void become_joinable(void)
{
	struct joinable self = { .id = pthread_self() }, *stale;

	GC_alloc_lock();
	stale = find_joinable(self.id);
	if (stale)
		lgc_vector_remove(&joinables, stale);
	self.serial = ++last_serial;
	if (!lgc_vector_add(&joinables, &self))
		lgc_die("no memory to register a thread");
	GC_alloc_unlock();
}

static void *keep_result(void *result)
{
	struct joinable *self;

	GC_alloc_lock();
	self = find_joinable(pthread_self());
	if (self)
		self->result = result;
	GC_alloc_unlock();
	return result;
}

static unsigned long serial_of(pthread_t id)
{
	struct joinable *joinable;
	unsigned long serial;

	GC_alloc_lock();
	joinable = find_joinable(id);
	serial = joinable ? joinable->serial : 0;
	GC_alloc_unlock();
	return serial;
}

static void drop_result(pthread_t id, unsigned long serial)
{
	struct joinable *joinable;

	GC_alloc_lock();
	joinable = find_joinable(id);
	if (joinable && joinable->serial == serial)
		lgc_vector_remove(&joinables, joinable);
	GC_alloc_unlock();
}

static void *run_thread(void *argument)
{
	struct launch *launch = argument;
	void *(*start)(void *argument) = launch->start;

	argument = launch->argument;
	lgc_enter()->unasked = false;
	if (launch->joinable)
		become_joinable();
	sem_post(&launch->registered);
	return keep_result(start(argument));
}

/* Until the new thread is registered, it is the creator's stack that keeps its argument alive. */
static void await_registration(struct launch *launch)
{
	int cancel_state, saved = errno;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	while (sem_wait(&launch->registered))
		continue;
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

int GC_pthread_create(pthread_t *id, const pthread_attr_t *attributes,
		      void *(*start)(void *argument), void *argument)
{
	struct launch launch = { .start = start, .argument = argument };
	int detach_state = PTHREAD_CREATE_JOINABLE, error;

	GC_init();
	if (attributes)
		pthread_attr_getdetachstate(attributes, &detach_state);
	launch.joinable = detach_state == PTHREAD_CREATE_JOINABLE;
	sem_init(&launch.registered, 0, 0);
	error = pthread_create(id, attributes, run_thread, &launch);
	if (!error)
		await_registration(&launch);
	sem_destroy(&launch.registered);
	return error;
}

int GC_pthread_join(pthread_t id, void **result)
{
	unsigned long serial = serial_of(id);
	int error = pthread_join(id, result);

	if (!error)
		drop_result(id, serial);
	return error;
}

int GC_pthread_detach(pthread_t id)
{
	unsigned long serial = serial_of(id);
	int error = pthread_detach(id);

	if (!error)
		drop_result(id, serial);
	return error;
}

void GC_pthread_exit(void *result)
{
	pthread_exit(keep_result(result));
}

int GC_pthread_cancel(pthread_t id)
{
	return pthread_cancel(id);
}

int GC_pthread_sigmask(int how, const sigset_t *signals, sigset_t *old)
{
	sigset_t allowed;

	if (!signals || how == SIG_UNBLOCK)
		return pthread_sigmask(how, signals, old);
	allowed = *signals;
	sigdelset(&allowed, GC_get_suspend_signal());
	return pthread_sigmask(how, &allowed, old);
}

void *GC_dlopen(const char *path, int mode)
{
	return dlopen(path, mode);
}
