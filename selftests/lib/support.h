/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the selftests share. Unlike the harness's assertions, all of it works in any thread or
 * child process: a helper that cannot do its job says why and aborts, which fails the test.
 */
/* checkpatch-ignore: MACRO_ARG_UNUSED (a column of the table of collectors) */
#ifndef SELFTESTS_SUPPORT_H
#define SELFTESTS_SUPPORT_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#include <gcheap_debug.h>

#define KIB  1024UL
#define MIB  (1024 * KIB)
#define PAGE (4 * KIB)

#define SLOTS_PER_PAGE (PAGE / sizeof(void *))

/* environment.c */

#define FAIL(...)	 fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("expected %s", #condition))
#define CHECK_EQ(expected, seen) \
	check_equal(__FILE__, __LINE__, #seen, (uint64_t)(expected), (uint64_t)(seen))

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

static inline void check_equal(const char *file, int line, const char *text, uint64_t expected,
			       uint64_t seen)
{
	if (expected != seen)
		fail_at(file, line, "%s is %#lx, not %#lx", text, seen, expected);
}

/** engine_under_test() - the enum gcheap_engine that GCHEAP_OPTIONS picks */
unsigned int engine_under_test(void);
bool on_module(void);
/** has_option() - whether the last setting of @name in GCHEAP_OPTIONS starts with @value */
bool has_option(const char *name, const char *value);
/** has_views() - and so flips, healing, snapshots and relocation while the program runs */
bool has_views(void);
bool has_no_views(void);
/** sees_writes() - whether the engine should be able to mark while the program runs */
bool sees_writes(void);
/** setting() - the number in the environment variable @name, or @fallback if it is not set */
uint64_t setting(const char *name, uint64_t fallback);
/** slowdown() - roughly how much slower than plain native code this runs; GCHEAP_TEST_SLOWDOWN */
unsigned int slowdown(void);
/** scaled() - @full divided by slowdown(), but at least @least */
size_t scaled(size_t full, size_t least);
/** time_limit() - seconds after which a test is taken to hang; GCHEAP_TEST_TIMEOUT */
int time_limit(void);
/** test_seed() - GCHEAP_TEST_SEED or a fixed one, which is printed */
uint64_t test_seed(void);

static inline uint64_t next_random(uint64_t *state)
{
	uint64_t word = (*state += 0x9e3779b97f4a7c15);

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

/* heap.c */

/**
 * struct collector - a fixture variant
 * @name: of the variant
 * @options: for gch_open()
 * @moves: it can move small objects
 * @flips: it changes the good view
 * @evacuates: its young collections are evacuation pauses
 * @can_be_overruled: GCHEAP_START's flags decide how its marking sees writes
 * @held_flags: GCHEAP_START's, for a cycle that passes all of @holds
 * @holds: the phases that a cycle can be held at, in order, and then GCHEAP_PHASE_NONE
 */
struct collector {
	const char *name;
	const char *options;
	bool moves;
	bool flips;
	bool evacuates;
	bool can_be_overruled;
	unsigned int held_flags;
	enum gcheap_phase holds[GCHEAP_NR_PHASES];
};

#define COLLECTOR_INDEX(number, name, traits) name##_collector,

/* Those of gcheap_collectors.h, and then marksweep with mark=regrey. */
enum {
	GCHEAP_COLLECTORS(COLLECTOR_INDEX) regrey_collector,
	NR_COLLECTORS
};

/* As they are on the engine under test. */
extern struct collector all_collectors[NR_COLLECTORS];

/** fit_collectors_to_the_engine() - done at the start; again after leaving one with views */
void fit_collectors_to_the_engine(void);

#define RUNS_UNDER(name) (gc.collector == &all_collectors[name##_collector])

/* The heap under test, and the main thread's handle. Each test is a process of its own. */
extern struct subject {
	const struct collector *collector;
	gch_heap *heap;
	gch_thread *thread;
	gch_type node;
} gc;

/* So large a minimum that a small test sees only the cycles that it asks for. */
#define QUIET "min=64m,max=64m"

/** open_heap() - fill in gc, with the variant's collector, verify=1, two workers, then @format */
void open_heap(const char *format, ...) __attribute__((format(printf, 1, 2)));
/** close_heap() - let a held cycle go, detach and close; does nothing if no heap is open */
void close_heap(void);
/** report_state() - print where the heap stands, after a failure */
void report_state(void);

struct gcheap_stats heap_stats(void);
/** writes_seen() - the pages that the collector has found written, by a fault or by gathering */
uint64_t writes_seen(void);
/** offset_of() - gch_offset() in the heap under test */
uint64_t offset_of(const void *object);
/** role_of() - the enum gcheap_role of @object's block */
unsigned int role_of(const void *object);
unsigned int age_of(const void *object);
/** census_of() - how many objects of @type are not yet found dead */
uint64_t census_of(gch_type type);
/** read_regions() - up to @room committed regions; returns how many */
size_t read_regions(struct gcheap_region_info *regions, size_t room);
/** read_events() - up to @room events from number @first on, none of them lost; returns how many */
size_t read_events(uint64_t first, struct gcheap_event *events, size_t room);
/** count_events() - of those from number @first on, how many are called @name */
size_t count_events(uint64_t first, const char *name);
/** has_logged() - whether an event called @name has come since the last call; *@seen starts at 0 */
bool has_logged(uint64_t *seen, const char *name);
/** check_events() - from number @first on, the NULL-terminated @names come in this order */
void check_events(uint64_t first, const char *const *names);
/** request_cycle() - ask for a cycle with GCHEAP_START's @flags; returns its ticket at once */
uint64_t request_cycle(unsigned int flags);

/* These are safepoints of the main thread. */
void collect(void);
void collect_young(void);
/** move_all() - a full cycle that moves every object that the collector can move */
void move_all(void);
/** hold_at() - run the held cycle, or a new one with the collector's held_flags, up to @phase */
void hold_at(enum gcheap_phase phase);
/** hold_with() - the same, but a new cycle has GCHEAP_START's @flags */
void hold_with(enum gcheap_phase phase, unsigned int flags);
/** finish_cycle() - let the held cycle run to its end */
void finish_cycle(void);
/** collect_by_workers() - start a cycle with @flags, and stay blocked until workers have run it */
void collect_by_workers(unsigned int flags);
/**
 * next_phase() - for "while (next_phase(&step))", with @step from 0
 * @step: the loop's state
 *
 * The body runs before any cycle, at each hold of one cycle, after that cycle, after a young one,
 * and after a full one that moves all that it can.
 */
bool next_phase(unsigned int *step);

/* objects.c */

struct node {
	struct node *next;
	void *other;
	uint64_t id;
	uint64_t value;
};

struct node *new_node(gch_thread *thread, uint64_t id);
/** push_node() - put a new node in front of the root *@list */
void push_node(gch_thread *thread, struct node **list, uint64_t id);
/** new_list() - @count nodes, whose ids count down from @count to 1 */
struct node *new_list(gch_thread *thread, size_t count);
/** new_sparse_list() - the same, with @gap dead nodes after each */
struct node *new_sparse_list(gch_thread *thread, size_t count, size_t gap);
void check_list(const struct node *list, size_t count);
/** new_table() - an array of references to @count nodes, each with its index as its id */
struct node **new_table(gch_thread *thread, size_t count);
void check_table(struct node *const *table, size_t count);
/** churn() - allocate @bytes of dead nodes with all their integers set, to overwrite what is free */
void churn(gch_thread *thread, size_t bytes);
/** grow_chain() - put arrays of @slots slots in front of the root *@chain; returns their bytes */
size_t grow_chain(void ***chain, size_t slots, size_t most_bytes);
/** chain_bytes() - what grow_chain() has put on @chain */
size_t chain_bytes(void **chain);
/** thin_chain() - unlink all but every eighth array of @chain */
void thin_chain(void **chain);
/** write_barrier() - the value of sabotage= that lets hide_from_the_marker() succeed */
const char *write_barrier(void);
/** hide_from_the_marker() - hold a cycle, and leave live nodes where only that barrier finds them */
void hide_from_the_marker(void);
void fill_pattern(void *bytes, size_t size, uint64_t seed);
bool has_pattern(const void *bytes, size_t size, uint64_t seed);
/** new_bytes() - a pointer-free object that has the pattern of @seed */
void *new_bytes(gch_thread *thread, size_t size, uint64_t seed);
/** new_pages() - an array of @pages pages, each with the only pointer to a node in its first slot */
struct node **new_pages(size_t pages);
/** steal_nodes() - move those nodes to a list, as check_list() wants it, with no safepoint */
struct node *steal_nodes(struct node **array, size_t pages);

/* process.c */

/* How a child ended, and the start of what it wrote to standard error. */
struct outcome {
	int status;
	char text[4096];
};

/** run_child() - fork, call @body, and wait; a child that returns exits with 0 */
struct outcome run_child(void (*body)(void *), void *argument);
/** start_child() - fork and call @body, with standard error shared */
pid_t start_child(void (*body)(void *), void *argument);
/** fork_while_cancelled() - a thread's body; stores the pid of a child that exits in @child */
void *fork_while_cancelled(void *child);
/** wait_for_child() - its status; the main thread is blocked meanwhile if a heap is open */
int wait_for_child(pid_t child);
/** shared_counter() - a zero that children share */
atomic_int *shared_counter(void);
/** kill_child() - SIGKILL it, and check that nothing else ended it first */
void kill_child(pid_t child);
/** side_by_side() - call @body in a child for each collector, or the sample's, at once, for tests that mostly wait */
void side_by_side(void (*body)(void *));
/** catch_faults() - make try_read() work; comes before the heap is opened */
void catch_faults(void);
/** try_read() - load a word, unless that gives SIGSEGV */
bool try_read(const void *address, uint64_t *value);
pthread_t start_thread(void *(*body)(void *), void *argument);
/** join_thread() - the main thread is blocked meanwhile if a heap is open */
void *join_thread(pthread_t thread);
/** attach() - gch_attach() to the heap under test */
gch_thread *attach(void);
/** nap() - sleep for a millisecond, with @thread blocked unless it is NULL */
void nap(gch_thread *thread);
/** await() - nap until *@stage is at least @value */
void await(gch_thread *thread, atomic_int *stage, int value);
/** WAIT_UNTIL() - nap until @condition holds, and fail with its text before the test's time is up */
#define WAIT_UNTIL(condition)                                                  \
	do {                                                                   \
		time_t since = seconds_awake();                                \
		for (; !(condition); nap(NULL))                                \
			check_patience(__FILE__, __LINE__, #condition, since); \
	} while (0)
time_t seconds_awake(void);
void check_patience(const char *file, int line, const char *condition, time_t since);
/** read_number() - the number after the first @key in the file at @path; "" reads the first */
uint64_t read_number(const char *path, const char *key);
size_t count_lines(const char *path);
void write_text(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
