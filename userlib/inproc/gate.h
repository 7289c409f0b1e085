/* SPDX-License-Identifier: MIT */
/*
 * The way into one heap's collector. A thread is inside while it runs a command or works, but not
 * while it sleeps in a wait queue. Only threads that are inside hold the collector's locks.
 */
#ifndef INPROC_GATE_H
#define INPROC_GATE_H

#include <pthread.h>

#include "races.h"

/**
 * struct inproc_gate - all zero when it is open and nobody is inside
 * @state: a futex word: twice the number of threads inside, plus one while it is shut
 * @keeper: the thread that shut it, which may still pass
 * @objects: the heap behind it
 */
struct inproc_gate {
	u32 state;
	pthread_t keeper;
	struct inproc_objects objects;
};

/** inproc_enter() - go in, once @gate is open; does nothing with NULL */
void inproc_enter(struct inproc_gate *gate);
/** inproc_leave() - go out; returns the gate that the caller was inside, or NULL */
struct inproc_gate *inproc_leave(void);

/** inproc_shut_gate() - let no other thread in, and wait until all are out; one caller at a time */
void inproc_shut_gate(struct inproc_gate *gate);
void inproc_open_gate(struct inproc_gate *gate);

#endif
