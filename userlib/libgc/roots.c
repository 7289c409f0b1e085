// SPDX-License-Identifier: MIT
/* Finding the roots: static data, added ranges, stacks and thread-local storage. */
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "threads.h"

struct range {
	char *from;
	char *to;
};

static void scan_stacks(void);

int GC_no_dls;
/* No header declares this, but programs older than its setter assign to it. */
GC_API GC_push_other_roots_proc GC_push_other_roots;
GC_push_other_roots_proc GC_push_other_roots = scan_stacks;

static struct lgc_vector added = LGC_VECTOR(struct range);
static struct lgc_vector excluded = LGC_VECTOR(struct range);
static GC_has_static_roots_func has_static_roots;

LGC_SETTING(int, no_dls, GC_no_dls);
LGC_SETTING(GC_push_other_roots_proc, push_other_roots, GC_push_other_roots);

void GC_register_has_static_roots_callback(GC_has_static_roots_func callback)
{
	has_static_roots = callback;
}

static void add_range(struct lgc_vector *ranges, struct range range)
{
	for (size_t i = 0; i < ranges->count; i++) {
		struct range *known = lgc_vector_at(ranges, i);

		if (known->from == range.from) {
			known->to = range.to > known->to ? range.to : known->to;
			return;
		}
	}
	if (!lgc_vector_add(ranges, &range))
		lgc_die("no memory to note a range of roots");
}

void GC_add_roots(void *from, void *to)
{
	GC_alloc_lock();
	add_range(&added, (struct range){ from, to });
	GC_alloc_unlock();
}

void GC_remove_roots(void *from, void *to)
{
	GC_alloc_lock();
	for (size_t i = added.count; i--;) {
		struct range *range = lgc_vector_at(&added, i);

		if (range->from >= (char *)from && range->to <= (char *)to)
			lgc_vector_remove(&added, range);
	}
	GC_alloc_unlock();
}

void GC_clear_roots(void)
{
	GC_alloc_lock();
	added.count = 0;
	GC_alloc_unlock();
}

void GC_exclude_static_roots(void *from, void *to)
{
	GC_alloc_lock();
	add_range(&excluded, (struct range){ from, to });
	GC_alloc_unlock();
}

void GC_clear_exclusion_table(void)
{
	excluded.count = 0;
}

/* The excluded range that starts first among those that overlap @range, or else its empty end. */
static struct range first_gap(struct range range)
{
	struct range gap = { range.to, range.to };

	for (size_t i = 0; i < excluded.count; i++) {
		const struct range *other = lgc_vector_at(&excluded, i);

		if (other->to > range.from && other->from < gap.from)
			gap = *other;
	}
	return gap;
}

static void scan_static(struct range range)
{
	while (range.from < range.to) {
		struct range gap = first_gap(range);

		lgc_scan(range.from, gap.from);
		range.from = gap.to;
	}
}

static struct range range_of(const struct dl_phdr_info *library, const Elf64_Phdr *segment)
{
	char *from = (char *)(library->dlpi_addr + segment->p_vaddr);

	return (struct range){ from, from + segment->p_memsz };
}

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *library, unsigned int type)
{
	for (int i = 0; i < library->dlpi_phnum; i++)
		if (library->dlpi_phdr[i].p_type == type)
			return &library->dlpi_phdr[i];
	return NULL;
}

static bool holds(struct range range, const void *address)
{
	return (const char *)address >= range.from && (const char *)address < range.to;
}

static void scan_segment(const struct dl_phdr_info *library, struct range data)
{
	const Elf64_Phdr *relro = find_segment(library, PT_GNU_RELRO);

	/* This library's own data is full of addresses that must keep nothing alive. */
	if (holds(data, &lgc_heap))
		return;
	if (has_static_roots &&
	    !has_static_roots(library->dlpi_name, data.from, data.to - data.from))
		return;
	if (relro && holds(range_of(library, relro), data.from))
		data.from = range_of(library, relro).to;
	scan_static(data);
}

static int scan_library(struct dl_phdr_info *library, size_t size, void *unused)
{
	for (int i = 0; i < library->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &library->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
			scan_segment(library, range_of(library, segment));
	}
	return 0;
}

void lgc_scan_static_roots(void)
{
	if (!GC_no_dls)
		dl_iterate_phdr(scan_library, NULL);
	for (size_t i = 0; i < added.count; i++)
		scan_static(*(struct range *)lgc_vector_at(&added, i));
	lgc_scan_uncollectable();
	lgc_scan_finalizer_roots();
	lgc_scan_thread_results();
}

static int call_once(struct dl_phdr_info *library, size_t size, void *work)
{
	(*(void (**)(void))work)();
	return 1;
}

/* The loader's lock is recursive. Taking it first also means that no stopped thread can hold it. */
void lgc_with_libraries_held(void (*work)(void))
{
	dl_iterate_phdr(call_once, &work);
}

/* An entry of glibc's dynamic thread vector, which is indexed by module. Entry -1 has its length. */
struct tls_entry {
	union {
		char *block;
		size_t length;
	};
	void *allocation; /* from malloc(), unless the block is static */
};

#ifdef __x86_64__
#define THREAD_VECTOR_WORD 1
#else
#define THREAD_VECTOR_WORD 0
#endif

/* The C library has no call for another thread's blocks, so this reads them as a debugger does. */
static void scan_tls_block(const struct lgc_thread *thread, size_t module, size_t size)
{
	const struct tls_entry *vector =
		((struct tls_entry **)thread->thread_pointer)[THREAD_VECTOR_WORD];
	struct tls_entry entry;
	char *end;

	if (module > vector[-1].length)
		return;
	entry = vector[module];
	if (!entry.block || entry.block == (char *)-1)
		return;
	end = entry.block + size;
	/* The block may be left over from a smaller module that had the same number. */
	if (entry.allocation &&
	    end > (char *)entry.allocation + malloc_usable_size(entry.allocation))
		return;
	lgc_scan(entry.block, end);
}

static int scan_library_tls(struct dl_phdr_info *library, size_t size, void *unused)
{
	const Elf64_Phdr *segment = find_segment(library, PT_TLS);
	struct lgc_thread *thread;

	if (!segment || !library->dlpi_tls_modid)
		return 0;
	lgc_for_each_thread(thread)
		scan_tls_block(thread, library->dlpi_tls_modid, segment->p_memsz);
	return 0;
}

/* The furthest that a stack may have grown: a main thread's is mapped only as far as it has. */
static char *mapped_limit(const struct lgc_thread *thread)
{
	size_t page = getpagesize();
	char *limit = thread->stack_bottom - (uintptr_t)thread->stack_bottom % page;
	unsigned char resident;

	while (limit - page >= thread->stack_limit && !mincore(limit - page, page, &resident))
		limit -= page;
	return limit;
}

static void scan_stacks(void)
{
	struct lgc_thread *thread;

	lgc_for_each_thread(thread) {
		if (thread->signal_stack_bottom) {
			lgc_scan(thread->stack_top, thread->signal_stack_bottom);
			lgc_scan(mapped_limit(thread), thread->stack_bottom);
		} else {
			lgc_scan(thread->stack_top, thread->stack_bottom);
		}
	}
}

void lgc_scan_thread_roots(void)
{
	dl_iterate_phdr(scan_library_tls, NULL);
	if (GC_push_other_roots)
		GC_push_other_roots();
}
