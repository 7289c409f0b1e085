/* SPDX-License-Identifier: MIT */
/* Attributes, and single accesses that a thread sanitizer knows to be deliberate. */
#ifndef INPROC_LINUX_COMPILER_H
#define INPROC_LINUX_COMPILER_H

#include <sys/cdefs.h>

#define __user

#define noinline	      __attribute__((__noinline__))
#define __aligned(bytes)      __attribute__((__aligned__(bytes)))
#define __cleanup(function)   __attribute__((__cleanup__(function)))
#define __maybe_unused	      __attribute__((__unused__))
#define __printf(text, first) __attribute__((__format__(__printf__, text, first)))

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define barrier()	    __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define INPROC_JOIN(a, b)  a##b
#define INPROC_PASTE(a, b) INPROC_JOIN(a, b)
#define __UNIQUE_ID(name)  INPROC_PASTE(name##_, __COUNTER__)

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define INPROC_TSAN
#endif
#if __has_feature(address_sanitizer)
#define INPROC_ASAN
#endif
#endif
#ifdef __SANITIZE_THREAD__
#define INPROC_TSAN
#pragma GCC diagnostic ignored "-Wtsan"
#endif
#ifdef __SANITIZE_ADDRESS__
#define INPROC_ASAN
#endif

#ifdef INPROC_TSAN
/** inproc_peek() - @word, or if it lies in an object that the program may be writing, a copy */
const volatile void *inproc_peek(const volatile void *word);
#else
#define inproc_peek(word) (word)
#endif

#define READ_ONCE(x)	     __atomic_load_n((volatile typeof(x) *)inproc_peek(&(x)), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n((volatile typeof(x) *)&(x), value, __ATOMIC_RELAXED)

#endif
