/* SPDX-License-Identifier: MIT */
/* Attributes, and single accesses that a thread sanitizer knows to be deliberate. */
/* checkpatch-ignore: DATA_RACE (the definition) */
#ifndef HOSTED_LINUX_COMPILER_H
#define HOSTED_LINUX_COMPILER_H

#include <sys/cdefs.h>

#define __user
#define __force
#define __must_hold(lock)
#define __acquires(lock)
#define __releases(lock)

#define noinline	      __attribute__((__noinline__))
#define fallthrough	      __attribute__((__fallthrough__))
#define __aligned(bytes)      __attribute__((__aligned__(bytes)))
#define __cleanup(function)   __attribute__((__cleanup__(function)))
#define __maybe_unused	      __attribute__((__unused__))
#define __must_check	      __attribute__((__warn_unused_result__))
#define __printf(text, first) __attribute__((__format__(__printf__, text, first)))
#define ____cacheline_aligned __aligned(64)

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define barrier()	    __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define HOSTED_JOIN(a, b)  a##b
#define HOSTED_PASTE(a, b) HOSTED_JOIN(a, b)
#define __UNIQUE_ID(name)  HOSTED_PASTE(name##_, __COUNTER__)

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HOSTED_TSAN
#endif
#if __has_feature(address_sanitizer)
#define HOSTED_ASAN
#endif
#endif
#ifdef __SANITIZE_THREAD__
#define HOSTED_TSAN
#pragma GCC diagnostic ignored "-Wtsan"
#endif
#ifdef __SANITIZE_ADDRESS__
#define HOSTED_ASAN
#endif

#define READ_ONCE(x)	     __atomic_load_n((volatile typeof(x) *)&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n((volatile typeof(x) *)&(x), value, __ATOMIC_RELAXED)

#ifdef HOSTED_TSAN
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);

#define data_race(expression)                                 \
	({                                                    \
		AnnotateIgnoreReadsBegin(__FILE__, __LINE__); \
		__auto_type raced_ = (expression);            \
		AnnotateIgnoreReadsEnd(__FILE__, __LINE__);   \
		raced_;                                       \
	})
#else
#define data_race(expression) (expression)
#endif

#endif
