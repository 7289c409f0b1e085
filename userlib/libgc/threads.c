// SPDX-License-Identifier: MIT
/* Registering threads, and keeping track of the part of each stack that is to be scanned. */
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "threads.h"

struct lgc_thread *lgc_threads;
struct lgc_thread lgc_nobody;
__thread struct lgc_thread *lgc_self = &lgc_nobody;
char *GC_stackbottom;

static pthread_key_t exit_key;

static bool find_stack(char **limit, char **bottom)
{
	pthread_attr_t attributes;
	size_t size;
	void *low;

	if (pthread_getattr_np(pthread_self(), &attributes))
		return false;
	pthread_attr_getstack(&attributes, &low, &size);
	pthread_attr_destroy(&attributes);
	*limit = low;
	*bottom = *limit + size;
	return true;
}

int GC_get_stack_base(struct GC_stack_base *base)
{
	char *limit, *bottom;

	if (!find_stack(&limit, &bottom))
		return GC_UNIMPLEMENTED;
	base->mem_base = bottom;
	return GC_SUCCESS;
}

static void unblock_stop_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, GC_get_suspend_signal());
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

/* A @stack_bottom of NULL stands for the end of the thread's own stack. */
static void register_thread(char *stack_bottom)
{
	struct lgc_thread *self = lgc_map_pages(sizeof(*self));

	if (!self || pthread_setspecific(exit_key, self))
		lgc_die("no memory to register a thread");
	if (!find_stack(&self->stack_limit, &self->stack_bottom))
		lgc_die("cannot find this thread's stack: is /proc mounted?");
	if (stack_bottom)
		self->stack_bottom = stack_bottom;
	self->id = pthread_self();
	self->thread_pointer = __builtin_thread_pointer();
	unblock_stop_signal();

	GC_alloc_lock();
	lgc_self = self;
	self->next = lgc_threads;
	lgc_threads = self;
	GC_alloc_unlock();
}

static void remove_thread(struct lgc_thread *thread)
{
	struct lgc_thread **link = &lgc_threads;

	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	lgc_free_runs(thread);
	munmap(thread, sizeof(*thread));
}

int GC_unregister_my_thread(void)
{
	struct lgc_thread *self = lgc_self;

	if (self == &lgc_nobody)
		return GC_SUCCESS;
	pthread_setspecific(exit_key, NULL);
	GC_alloc_lock();
	lgc_self = &lgc_nobody;
	remove_thread(self);
	GC_alloc_unlock();
	return GC_SUCCESS;
}

/* The program's own key destructors may use the heap, so a thread stays until their last round. */
static void leave_at_exit(void *record)
{
	/* Not in the record, which a destructor that allocates later makes anew. */
	static __thread unsigned int rounds;
	struct lgc_thread *self = record;

	/* It may have been cancelled inside GC_do_blocking(). */
	GC_alloc_lock();
	self->blocking = false;
	GC_alloc_unlock();
	if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
		pthread_setspecific(exit_key, self);
	else
		GC_unregister_my_thread();
}

void lgc_start_threads(void)
{
	if (pthread_key_create(&exit_key, leave_at_exit))
		lgc_die("no thread-specific data key is left");
	lgc_install_stop_handler();
	register_thread(GC_stackbottom);
	GC_stackbottom = lgc_self->stack_bottom;
}

struct lgc_thread *lgc_enter(void)
{
	if (lgc_self == &lgc_nobody)
		GC_init();
	if (lgc_self == &lgc_nobody) {
		register_thread(NULL);
		lgc_self->unasked = true;
	}
	return lgc_self;
}

void lgc_forget_other_threads(void)
{
	struct lgc_thread *thread, *next;

	for (thread = lgc_threads; thread; thread = next) {
		next = thread->next;
		if (thread != lgc_self)
			remove_thread(thread);
	}
}

void GC_allow_register_threads(void)
{
	GC_init();
}

int GC_register_my_thread(const struct GC_stack_base *base)
{
	GC_init();
	if (GC_thread_is_registered())
		return GC_DUPLICATE;
	if (lgc_self == &lgc_nobody)
		register_thread(base->mem_base);
	lgc_self->unasked = false;
	return GC_SUCCESS;
}

int GC_thread_is_registered(void)
{
	return lgc_self != &lgc_nobody && !lgc_self->unasked;
}

/* A thread that stops on its signal stack says so itself; only the ordinary one is news. */
void GC_register_altstack(void *stack, GC_word stack_size, void *altstack, GC_word altstack_size)
{
	if (stack)
		lgc_enter()->stack_limit = stack;
}

void *GC_get_my_stackbottom(struct GC_stack_base *base)
{
	struct lgc_thread *self = lgc_enter();

	GC_alloc_lock();
	base->mem_base = self->stack_bottom;
	GC_alloc_unlock();
	return self;
}

void GC_set_stackbottom(void *handle, const struct GC_stack_base *base)
{
	struct lgc_thread *thread = handle ? handle : lgc_self;

	if (thread == &lgc_nobody)
		GC_stackbottom = base->mem_base;
	else
		thread->stack_bottom = base->mem_base;
}

/* After a call, this keeps the caller's frame from being given up to a tail call. */
static inline void keep_frame(void)
{
	__asm__ volatile("" : : : "memory");
}

void *GC_call_with_stack_base(GC_stack_base_func work, void *argument)
{
	struct GC_stack_base base = { __builtin_frame_address(0) };
	void *result = work(&base, argument);

	keep_frame();
	return result;
}

static noinline void note_stack_top(struct lgc_thread *self)
{
	stack_t signal_stack;

	self->stack_top = __builtin_frame_address(0);
	self->signal_stack_bottom = NULL;
	if (self->stack_top > self->stack_limit && self->stack_top < self->stack_bottom)
		return;
	if (!sigaltstack(NULL, &signal_stack) && (signal_stack.ss_flags & SS_ONSTACK))
		self->signal_stack_bottom = (char *)signal_stack.ss_sp + signal_stack.ss_size;
}

noinline void *lgc_with_registers_saved(GC_fn_type work, void *argument)
{
	void *result;

	__builtin_unwind_init();
	note_stack_top(lgc_self);
	result = work(argument);
	keep_frame();
	return result;
}

struct call {
	GC_fn_type work;
	void *argument;
};

/* Entered with the lock held, so that no scan sees a stack_top that is being written. */
static void *call_blocking(void *argument)
{
	struct call *call = argument;
	void *result;

	lgc_self->blocking = true;
	GC_alloc_unlock();
	result = call->work(call->argument);
	GC_alloc_lock();
	lgc_self->blocking = false;
	return result;
}

void *GC_do_blocking(GC_fn_type work, void *argument)
{
	struct call call = { work, argument };
	void *result;

	if (lgc_enter()->blocking)
		return work(argument);
	GC_alloc_lock();
	result = lgc_with_registers_saved(call_blocking, &call);
	GC_alloc_unlock();
	return result;
}

void *GC_call_with_gc_active(GC_fn_type work, void *argument)
{
	struct lgc_thread *self = lgc_enter();
	char *frame = __builtin_frame_address(0), *top, *signal_bottom;
	bool was_blocking;
	void *result;

	GC_alloc_lock();
	if (self->stack_bottom < frame)
		self->stack_bottom = frame;
	was_blocking = self->blocking;
	top = self->stack_top;
	signal_bottom = self->signal_stack_bottom;
	self->blocking = false;
	GC_alloc_unlock();

	result = work(argument);
	if (was_blocking) {
		GC_alloc_lock();
		self->blocking = true;
		self->stack_top = top;
		self->signal_stack_bottom = signal_bottom;
		GC_alloc_unlock();
	}
	keep_frame();
	return result;
}

noinline void *GC_clear_stack(void *result)
{
	char dead_frames[4096];

	explicit_bzero(dead_frames, sizeof(dead_frames));
	return result;
}
