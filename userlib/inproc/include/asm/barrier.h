/* SPDX-License-Identifier: MIT */
/* Memory barriers, as C11 orderings. */
/* checkpatch-ignore: MEMORY_BARRIER (these are the definitions) */
#ifndef INPROC_ASM_BARRIER_H
#define INPROC_ASM_BARRIER_H

#include <linux/compiler.h>

#define smp_mb()  __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define smp_rmb() __atomic_thread_fence(__ATOMIC_ACQUIRE)
/* On x86-64 every atomic change is a full barrier already. */
#define smp_mb__after_atomic()		  barrier()
#define smp_load_acquire(pointer)	  __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

#define cpu_relax() __builtin_ia32_pause()

#endif
