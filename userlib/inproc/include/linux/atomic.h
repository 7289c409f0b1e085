/* SPDX-License-Identifier: MIT */
/* Atomic counters and exchanges. As in the kernel, those that return a value are fully ordered. */
/* checkpatch-ignore: MEMORY_BARRIER (a definition) */
#ifndef INPROC_LINUX_ATOMIC_H
#define INPROC_LINUX_ATOMIC_H

#include <asm/barrier.h>
#include <linux/types.h>

#define xchg(pointer, value)	     __atomic_exchange_n(pointer, value, __ATOMIC_SEQ_CST)
#define cmpxchg(pointer, old, value) __sync_val_compare_and_swap(pointer, old, value)
#define try_cmpxchg(pointer, old, value) \
	__atomic_compare_exchange_n(pointer, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)

#define atomic_read(atom)		     READ_ONCE((atom)->counter)
#define atomic_read_acquire(atom)	     smp_load_acquire(&(atom)->counter)
#define atomic_set(atom, value)		     WRITE_ONCE((atom)->counter, value)
#define atomic_add(n, atom)		     ((void)__atomic_fetch_add(&(atom)->counter, n, __ATOMIC_RELAXED))
#define atomic_sub(n, atom)		     ((void)__atomic_fetch_sub(&(atom)->counter, n, __ATOMIC_RELAXED))
#define atomic_inc(atom)		     atomic_add(1, atom)
#define atomic_dec(atom)		     atomic_sub(1, atom)
#define atomic_add_return(n, atom)	     __atomic_add_fetch(&(atom)->counter, n, __ATOMIC_SEQ_CST)
#define atomic_inc_return(atom)		     atomic_add_return(1, atom)
#define atomic_try_cmpxchg(atom, old, value) try_cmpxchg(&(atom)->counter, old, value)

#define atomic64_or(bits, atom) ((void)__atomic_fetch_or(&(atom)->counter, bits, __ATOMIC_SEQ_CST))
#define atomic64_read		atomic_read
#define atomic64_set		atomic_set
#define atomic64_add		atomic_add
#define atomic64_sub		atomic_sub
#define atomic64_inc		atomic_inc
#define atomic64_add_return	atomic_add_return
#define atomic64_try_cmpxchg	atomic_try_cmpxchg

#endif
