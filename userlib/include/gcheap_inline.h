/* SPDX-License-Identifier: MIT */
/*
 * What the macros and inline functions of gcheap.h are made of. Programs use none of it by name.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,TRAILING_SEMICOLON,SPACING (argument lists)
 */
#ifndef GCHEAP_INLINE_H
#define GCHEAP_INLINE_H

#include <stddef.h>
#include <stdint.h>

#include <gcheap_abi.h>

struct gch_range;

/* Zeroed slots of `size` bytes, from cursor up to limit. */
struct gch_run {
	char *cursor;
	char *limit;
	size_t size;
	struct gch_holes *holes; /* where the next ones come from */
};

/* The start of a thread's state. Under stress=N, nr_runs is 0 and always_poll is set. */
struct gch_thread {
	struct gcheap_thread record;
	struct gch_run *runs; /* by type */
	uint32_t nr_runs;
	uint32_t always_poll;
};

/* The links are integers, which also keeps -Wdangling-pointer quiet. */
static inline struct gcheap_frame gch_enter_frame(struct gch_thread *thread, uintptr_t address,
						  uint64_t count)
{
	struct gcheap_frame frame = { thread->record.frames, (uintptr_t)&thread->record.frames,
				      count };

	thread->record.frames = address;
	return frame;
}

/* A frame says where its list's head is, so that gch_detach() can point it somewhere harmless. */
static inline void gch_leave_frame(void *address)
{
	const struct gcheap_frame *frame = (const struct gcheap_frame *)address;

	*(__u64 *)(uintptr_t)frame->library = frame->previous;
}

static inline uintptr_t gch_range_address(const struct gch_range *range)
{
	return (uintptr_t)range;
}

/* clang-format off */
#define GCH_PASTE_(a, b) a##b
#define GCH_PASTE(a, b) GCH_PASTE_(a, b)

#define GCH_COUNT_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
	a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n, ...) n
#define GCH_COUNT(...) \
	GCH_COUNT_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
		   16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

/* GCH_EACH(m, x, a, b) is m(x, a) m(x, b). */
#define GCH_EACH(m, x, ...) GCH_PASTE(GCH_EACH_, GCH_COUNT(__VA_ARGS__))(m, x, __VA_ARGS__)
#define GCH_EACH_1(m, x, a) m(x, a)
#define GCH_EACH_2(m, x, a, ...) m(x, a) GCH_EACH_1(m, x, __VA_ARGS__)
#define GCH_EACH_3(m, x, a, ...) m(x, a) GCH_EACH_2(m, x, __VA_ARGS__)
#define GCH_EACH_4(m, x, a, ...) m(x, a) GCH_EACH_3(m, x, __VA_ARGS__)
#define GCH_EACH_5(m, x, a, ...) m(x, a) GCH_EACH_4(m, x, __VA_ARGS__)
#define GCH_EACH_6(m, x, a, ...) m(x, a) GCH_EACH_5(m, x, __VA_ARGS__)
#define GCH_EACH_7(m, x, a, ...) m(x, a) GCH_EACH_6(m, x, __VA_ARGS__)
#define GCH_EACH_8(m, x, a, ...) m(x, a) GCH_EACH_7(m, x, __VA_ARGS__)
#define GCH_EACH_9(m, x, a, ...) m(x, a) GCH_EACH_8(m, x, __VA_ARGS__)
#define GCH_EACH_10(m, x, a, ...) m(x, a) GCH_EACH_9(m, x, __VA_ARGS__)
#define GCH_EACH_11(m, x, a, ...) m(x, a) GCH_EACH_10(m, x, __VA_ARGS__)
#define GCH_EACH_12(m, x, a, ...) m(x, a) GCH_EACH_11(m, x, __VA_ARGS__)
#define GCH_EACH_13(m, x, a, ...) m(x, a) GCH_EACH_12(m, x, __VA_ARGS__)
#define GCH_EACH_14(m, x, a, ...) m(x, a) GCH_EACH_13(m, x, __VA_ARGS__)
#define GCH_EACH_15(m, x, a, ...) m(x, a) GCH_EACH_14(m, x, __VA_ARGS__)
#define GCH_EACH_16(m, x, a, ...) m(x, a) GCH_EACH_15(m, x, __VA_ARGS__)
#define GCH_EACH_17(m, x, a, ...) m(x, a) GCH_EACH_16(m, x, __VA_ARGS__)
#define GCH_EACH_18(m, x, a, ...) m(x, a) GCH_EACH_17(m, x, __VA_ARGS__)
#define GCH_EACH_19(m, x, a, ...) m(x, a) GCH_EACH_18(m, x, __VA_ARGS__)
#define GCH_EACH_20(m, x, a, ...) m(x, a) GCH_EACH_19(m, x, __VA_ARGS__)
#define GCH_EACH_21(m, x, a, ...) m(x, a) GCH_EACH_20(m, x, __VA_ARGS__)
#define GCH_EACH_22(m, x, a, ...) m(x, a) GCH_EACH_21(m, x, __VA_ARGS__)
#define GCH_EACH_23(m, x, a, ...) m(x, a) GCH_EACH_22(m, x, __VA_ARGS__)
#define GCH_EACH_24(m, x, a, ...) m(x, a) GCH_EACH_23(m, x, __VA_ARGS__)
#define GCH_EACH_25(m, x, a, ...) m(x, a) GCH_EACH_24(m, x, __VA_ARGS__)
#define GCH_EACH_26(m, x, a, ...) m(x, a) GCH_EACH_25(m, x, __VA_ARGS__)
#define GCH_EACH_27(m, x, a, ...) m(x, a) GCH_EACH_26(m, x, __VA_ARGS__)
#define GCH_EACH_28(m, x, a, ...) m(x, a) GCH_EACH_27(m, x, __VA_ARGS__)
#define GCH_EACH_29(m, x, a, ...) m(x, a) GCH_EACH_28(m, x, __VA_ARGS__)
#define GCH_EACH_30(m, x, a, ...) m(x, a) GCH_EACH_29(m, x, __VA_ARGS__)
#define GCH_EACH_31(m, x, a, ...) m(x, a) GCH_EACH_30(m, x, __VA_ARGS__)
#define GCH_EACH_32(m, x, a, ...) m(x, a) GCH_EACH_31(m, x, __VA_ARGS__)

/* GCH_REST(m, x, a, b) is m(x, a) m(x, b) too, and GCH_REST(m, x) is nothing. */
#define GCH_REST(m, ...) GCH_PASTE(GCH_REST_, GCH_ONE_OR_MANY(__VA_ARGS__))(m, __VA_ARGS__)
#define GCH_REST_ONE(m, x)
#define GCH_REST_MANY GCH_EACH
#define GCH_ONE_OR_MANY(...) \
	GCH_COUNT_(__VA_ARGS__, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
		   MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
		   MANY, MANY, MANY, MANY, MANY, MANY, MANY, ONE, 0)

#define GCH_NAME_AND_SIZE(type, ...) #type, sizeof(type)
#define GCH_OFFSET(type, member) , offsetof(type, member)
#define GCH_DESCRIBE(...) \
	GCH_NAME_AND_SIZE(__VA_ARGS__, 0), GCH_COUNT(__VA_ARGS__) - 1 \
	GCH_REST(GCH_OFFSET, __VA_ARGS__)

#ifdef __cplusplus
#define GCH_ASSERT static_assert
#else
#define GCH_ASSERT __extension__ _Static_assert
#endif

/* The conditional is what makes clang fold the call in C. */
#define GCH_HAS_AMPERSAND(text) (__builtin_constant_p(1) ? !!__builtin_strchr(text, '&') : 0)
#define GCH_CHECK_ROOT(unused, root) \
	GCH_ASSERT(GCH_HAS_AMPERSAND(#root) && \
		   sizeof((uintptr_t)*(root)) == sizeof(__typeof__(*(root))), \
		   "GCH_ROOTS takes addresses of pointer variables, as in GCH_ROOTS(t, &a, &b)");
#define GCH_ADDRESS(unused, root) (uintptr_t)(root),

#define GCH_NAMED_FRAME(name, thread, count, words, ...) \
	struct { struct gcheap_frame frame; __u64 slots[words]; } name \
		__attribute__((cleanup(gch_leave_frame), unused)) = \
		{ gch_enter_frame(thread, (uintptr_t)&name, count), { __VA_ARGS__ } }
#define GCH_FRAME(...) GCH_NAMED_FRAME(GCH_PASTE(gch_frame_, __COUNTER__), __VA_ARGS__)
#define GCH_CHECKED_FRAME(thread, ...) \
	GCH_EACH(GCH_CHECK_ROOT, 0, __VA_ARGS__) \
	GCH_FRAME(thread, GCH_COUNT(__VA_ARGS__), GCH_COUNT(__VA_ARGS__), \
		  GCH_EACH(GCH_ADDRESS, 0, __VA_ARGS__))
/* clang-format on */

#endif
