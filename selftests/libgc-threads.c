// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: threads, the ways that they join and leave, and fork().
 * Needs: plain
 */
#include "libgc/probe.h"

#define WORKERS 4

static atomic_int stage;
static struct crowd *crowd;

static void *hold_until_released(void *unused)
{
	void *volatile on_stack[CROWD];

	crowd = make_crowd((void *)on_stack, 1);
	stage = 1;
	await(NULL, &stage, 2);
	return NULL;
}

static void check_held_by(pthread_t thread, int (*join_with)(pthread_t thread, void **result))
{
	await(NULL, &stage, 1);
	litter_for(2);
	CHECK_EQ(CROWD, survivors(crowd));
	stage = 2;
	CHECK_EQ(0, join_with(thread, NULL));
	CHECK(survivors(crowd) <= STRAGGLERS);
}

static void check_plain_thread(void *(*body)(void *))
{
	GC_INIT();
	GC_allow_register_threads();
	check_held_by(start_thread(body, NULL), pthread_join);
}

static void *block_signals_and_hold(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	GC_pthread_sigmask(SIG_SETMASK, &all, NULL);
	return hold_until_released(NULL);
}

TEST(a_created_threads_stack_is_a_root)
{
	check_held_by(spawn(block_signals_and_hold, NULL), GC_pthread_join);
}

static void *register_and_hold(struct GC_stack_base *base, void *unused)
{
	CHECK(!GC_thread_is_registered());
	CHECK_EQ(GC_SUCCESS, GC_register_my_thread(base));
	CHECK_EQ(GC_DUPLICATE, GC_register_my_thread(base));
	hold_until_released(NULL);
	CHECK_EQ(GC_SUCCESS, GC_unregister_my_thread());
	return NULL;
}

static void *register_myself(void *unused)
{
	return GC_call_with_stack_base(register_and_hold, NULL);
}

TEST(a_thread_registers_itself)
{
	check_plain_thread(register_myself);
}

TEST(a_thread_that_never_registers_is_taken_in_and_let_go)
{
	check_plain_thread(hold_until_released);
}

static pthread_key_t late_key;

/* The last call comes after the library has let the thread go. */
static void allocate_while_exiting(void *rounds)
{
	make_node(0);
	if ((uintptr_t)rounds > 1)
		pthread_setspecific(late_key, (char *)rounds - 1);
}

static void *set_late_key(void *unused)
{
	pthread_setspecific(late_key, (void *)3);
	return NULL;
}

TEST(a_thread_that_allocates_as_it_exits_is_let_go)
{
	GC_INIT();
	ASSERT_EQ(0, pthread_key_create(&late_key, allocate_while_exiting));
	join(spawn(set_late_key, NULL));
	ASSERT_DEAD(make_crowd(NULL, 0));
}

static void *free_it(void *object)
{
	GC_free(object);
	return NULL;
}

TEST(what_an_unscanned_thread_frees_is_left_to_the_sweep)
{
	void *first = GC_malloc_uncollectable(64 * KIB), *second = GC_malloc_uncollectable(64);

	GC_disable();
	ASSERT_EQ(0, pthread_join(start_thread(free_it, first), NULL));
	GC_do_blocking(free_it, second);
	ASSERT_NE(first, GC_malloc_uncollectable(64 * KIB));
	ASSERT_NE(second, GC_malloc_uncollectable(64));
}

static void *allocate_again(void *unused)
{
	return make_node(7);
}

static void *sleep_undisturbed(void *unused)
{
	CHECK_EQ(7, ((struct node *)GC_call_with_gc_active(allocate_again, NULL))->id);
	stage = 1;
	while (stage < 2)
		CHECK_EQ(0, usleep(20000));
	return &stage;
}

static void *hold_while_blocking(void *unused)
{
	void *volatile on_stack[CROWD];

	crowd = make_crowd((void *)on_stack, 1);
	CHECK(GC_do_blocking(sleep_undisturbed, NULL) == &stage);
	return NULL;
}

TEST(a_blocking_thread_gets_no_signal_and_keeps_its_roots)
{
	check_held_by(spawn(hold_while_blocking, NULL), GC_pthread_join);
}

static void linger(int signal)
{
	stage = 1;
	await(NULL, &stage, 2);
}

static void *hold_under_a_signal_stack(void *unused)
{
	struct sigaction action = { .sa_handler = linger, .sa_flags = SA_ONSTACK };
	stack_t stack = { .ss_sp = malloc(256 * KIB), .ss_size = 256 * KIB };
	void *volatile on_stack[CROWD];

	crowd = make_crowd((void *)on_stack, 1);
	CHECK(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL));
	raise(SIGUSR1);
	return NULL;
}

TEST(a_thread_is_stopped_on_its_signal_stack)
{
	check_held_by(spawn(hold_under_a_signal_stack, NULL), GC_pthread_join);
}

static void *return_a_crowd(void *by_exit)
{
	void *slots = GC_malloc(CROWD * sizeof(void *));

	crowd = make_crowd(slots, 1);
	stage++;
	if (by_exit)
		GC_pthread_exit(slots);
	return slots;
}

TEST(a_result_is_kept_until_it_is_joined)
{
	for (uintptr_t by_exit = 0; by_exit < 2; by_exit++) {
		pthread_t thread = spawn(return_a_crowd, (void *)by_exit);

		await(NULL, &stage, by_exit + 1);
		litter_for(5);
		ASSERT_ALIVE(crowd);
		ASSERT_EQ(crowd->members[1], ((void **)join(thread))[1]);
	}
}

TEST(a_cancelled_thread_leaves)
{
	pthread_t thread = spawn(hold_until_released, NULL);

	await(NULL, &stage, 1);
	ASSERT_EQ(0, GC_pthread_cancel(thread));
	GC_gcollect();
	ASSERT_EQ(PTHREAD_CANCELED, join(thread));
	ASSERT_DEAD(crowd);
}

static struct node *_Atomic mailboxes[64];

static struct node *make_chain(uint64_t id, size_t length)
{
	struct node *chain = NULL;

	while (length--) {
		struct node *node = make_node(id++);

		node->next = chain;
		node->other = memcpy(GC_malloc_atomic(8 + id % 500), "payload", 8);
		chain = node;
	}
	return chain;
}

static void use_up_chain(struct node *chain, bool by_hand)
{
	for (struct node *next; chain; chain = next) {
		next = chain->next;
		CHECK(chain->value == ~chain->id && (!next || next->id == chain->id - 1));
		CHECK(!strcmp(chain->other, "payload"));
		if (by_hand)
			GC_free(chain);
	}
}

static void trade(uint64_t *random)
{
	uint64_t choice = next_random(random);
	struct node *chain = make_chain(choice >> 8, choice % 97);

	use_up_chain(atomic_exchange(&mailboxes[choice % 64], chain), choice & 64);
	free(malloc(choice % 5000));
}

static void *trade_for_a_while(void *seed)
{
	uint64_t random = (uintptr_t)seed;

	for (int i = 0; i < 100; i++)
		trade(&random);
	return NULL;
}

static void *trade_until_released(void *seed)
{
	uint64_t random = (uintptr_t)seed;

	while (!stage)
		trade(&random);
	return NULL;
}

static atomic_size_t suspensions;

static void count_suspension(GC_EventType event, void *thread)
{
	suspensions += event == GC_EVENT_THREAD_SUSPENDED;
}

TEST(threads_trade_objects_and_come_and_go)
{
	uint64_t seed = test_seed();
	pthread_t threads[WORKERS];

	GC_set_on_thread_event(count_suspension);
	for (size_t i = 0; i < WORKERS; i++)
		threads[i] = spawn(trade_until_released, (void *)next_random(&seed));
	while (GC_get_gc_no() < scaled(200, 20))
		join(spawn(trade_for_a_while, (void *)next_random(&seed)));
	stage = 1;
	for (size_t i = 0; i < WORKERS; i++)
		join(threads[i]);
	ASSERT_LE(10 * WORKERS, atomic_load(&suspensions));
}

static void carry_on_in_child(void *slots)
{
	litter_for(1);
	CHECK_EQ(CROWD, survivors(crowd));
	for (size_t i = 0; i < CROWD; i++)
		((struct node **)slots)[i]->value = 0;
	CHECK_EQ(7, ((struct node *)join(spawn(allocate_again, NULL)))->id);
}

TEST(a_child_of_fork_has_its_own_heap_at_any_point_of_a_cycle)
{
	void *slots = GC_malloc(CROWD * sizeof(void *));
	pthread_t thread = spawn(trade_until_released, (void *)test_seed());

	crowd = make_crowd(slots, 1);
	for (size_t i = scaled(20, 5); i; i--) {
		struct outcome outcome = run_child(carry_on_in_child, slots);

		ASSERT_EQ(0, outcome.status) TH_LOG("%s", outcome.text);
	}
	stage = 1;
	join(thread);
	ASSERT_ALIVE(crowd);
	GC_reachable_here(slots);
}

TEST_HARNESS_MAIN
