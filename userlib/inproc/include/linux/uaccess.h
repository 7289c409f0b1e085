/* SPDX-License-Identifier: MIT */
/* User memory is our own. Words are read with acquire and written with release ordering. */
#ifndef INPROC_LINUX_UACCESS_H
#define INPROC_LINUX_UACCESS_H

#include <asm/access_ok.h>
#include <asm/barrier.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

static inline unsigned long copy_from_user(void *to, const void __user *from, unsigned long size)
{
	if (unlikely(!inproc_access_ok(from, size, false))) {
		memset(to, 0, size);
		return size;
	}
	memcpy(to, from, size);
	return 0;
}

static inline unsigned long copy_to_user(void __user *to, const void *from, unsigned long size)
{
	if (unlikely(!inproc_access_ok(to, size, true)))
		return size;
	memcpy(to, from, size);
	return 0;
}

/* An atomic access must be aligned. */
static inline bool inproc_word_ok(const volatile void *pointer, size_t size, bool write)
{
	return (uintptr_t)pointer % size == 0 && inproc_access_ok(pointer, size, write);
}

#define get_user(variable, pointer)                                                            \
	({                                                                                     \
		__auto_type from_ = (pointer);                                                 \
		bool readable_ = inproc_word_ok(from_, sizeof(*from_), false);                 \
		(variable) = likely(readable_) ? __atomic_load_n(from_, __ATOMIC_ACQUIRE) : 0; \
		readable_ ? 0 : -EFAULT;                                                       \
	})

#define put_user(value, pointer)                                          \
	({                                                                \
		__auto_type to_ = (pointer);                              \
		typeof(*to_) stored_ = (value);                           \
		bool writable_ = inproc_word_ok(to_, sizeof(*to_), true); \
		if (likely(writable_))                                    \
			__atomic_store_n(to_, stored_, __ATOMIC_RELEASE); \
		writable_ ? 0 : -EFAULT;                                  \
	})

#endif
