// SPDX-License-Identifier: GPL-2.0
/* The least that a client of the ABI must do to have a heap with a list in it. */
#include <stddef.h>
#include <sys/mman.h>

#include "../../userlib/engines.h"
#include "../../userlib/options.h"
#include "bare.h"

#define UNBACKED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* Far from the test's own memory, which an address near the heap's must not hit. */
#define PREFERRED_PLACE ((void *)0x234500000000)
#define MARGIN		(256 * MIB)
#define VIEWS_SIZE	((size_t)GCHEAP_NR_VIEWS << BARE_SPAN_SHIFT)
#define RESERVED	(VIEWS_SIZE + 3 * MARGIN)

struct bare bare;

static void *reservation;
static __u64 held_ticket;

static void reserve(void)
{
	reservation = mmap(PREFERRED_PLACE, RESERVED, PROT_NONE, UNBACKED, -1, 0);
	CHECK(reservation != MAP_FAILED);
	bare.config.base = (address_of(reservation) + MARGIN) & -GCHEAP_REGION_SIZE;
	bare.memory = (struct bare_memory *)(bare.config.base + VIEWS_SIZE + MARGIN);
	CHECK(mprotect(bare.memory, sizeof(*bare.memory), PROT_READ | PROT_WRITE) == 0);
	bare.config.control = address_of(&bare.memory->control);
	bare.config.blocks = address_of(bare.memory->blocks);
	bare.config.span_shift = BARE_SPAN_SHIFT;
}

void bare_open(const char *options)
{
	struct gch_options parsed;
	char text[256];

	snprintf(text, sizeof(text), "max=16m,workers=2,%s", options);
	CHECK(gch_options_parse(&parsed, text) == 0);
	bare = (struct bare){ .config = parsed.config };
	held_ticket = 0;
	reserve();
	bare.device = gch_engine_open(parsed.engine, &bare.engine);
	CHECK(bare.device);
}

int bare_map(void)
{
	return bare.engine->map(bare.device, &bare.config) ? errno : 0;
}

int bare_start(void)
{
	bare.memory->argument.config = bare.config;
	return bare_give(GCHEAP_CREATE) ?: bare_map() ?: bare_command(GCHEAP_RUN, NULL);
}

void bare_close(void)
{
	if (!bare.memory)
		return;
	if (bare.device)
		bare.engine->close(bare.device);
	munmap(reservation, RESERVED);
	bare = (struct bare){};
}

size_t bare_span(void)
{
	return 1UL << bare.config.span_shift;
}

char *bare_view(unsigned int view)
{
	return (char *)bare.config.base + view * bare_span();
}

__u64 bare_recolour(__u64 address, unsigned int view)
{
	return address_of(bare_view(view)) + (address - bare.config.base) % bare_span();
}

int bare_command(unsigned int command, void *argument)
{
	return bare.engine->command(bare.device, command, argument) ? errno : 0;
}

int bare_give(unsigned int command)
{
	int error;

	do
		error = bare_command(command, &bare.memory->argument);
	while (error == EINPROGRESS);
	return error;
}

int bare_word(unsigned int command, __u64 value, uint32_t thread, uint32_t flags)
{
	bare.memory->argument.word = (struct gcheap_word){ value, thread, flags };
	return bare_give(command);
}

int bare_add_roots(__u64 slots, __u64 count)
{
	bare.memory->argument.roots = (struct gcheap_roots){ slots, count };
	return bare_give(GCHEAP_ADD_ROOTS);
}

static void attach_first_thread(void)
{
	struct gcheap_thread *record = &bare.memory->threads[0];
	__u64 *frame = bare.memory->frames[0];

	*(struct gcheap_frame *)frame = (struct gcheap_frame){ .count = 1 };
	frame[sizeof(struct gcheap_frame) / sizeof(*frame)] = address_of(&bare.memory->roots[0]);
	*record = (struct gcheap_thread){ .blocked = 1,
					  .tid = gettid(),
					  .frames = address_of(frame) };
	CHECK_EQ(0, bare_word(GCHEAP_ATTACH, address_of(record), 0, 0));
	bare.thread = bare.memory->argument.word.value;
	__atomic_store_n(&record->blocked, 0, __ATOMIC_SEQ_CST);
	CHECK_EQ(0, bare_word(GCHEAP_UNBLOCK, 0, bare.thread, 0));
}

static void define_node(void)
{
	bare.memory->scratch.words[0] = offsetof(struct node, next);
	bare.memory->scratch.words[1] = offsetof(struct node, other);
	bare.memory->argument.layout = (struct gcheap_layout){
		.name = "node",
		.size = sizeof(struct node),
		.refs = address_of(bare.memory->scratch.words),
		.nrefs = 2,
	};
	CHECK_EQ(0, bare_give(GCHEAP_DEFINE));
	bare.node = bare.memory->argument.layout.type;
}

/* Every fourth slot joins the list, so that compacting pays. */
static void add_block_of_nodes(void)
{
	const struct gcheap_grant *grant = bare.memory->scratch.grants;

	bare.memory->argument.refill = (struct gcheap_refill){
		.thread = bare.thread,
		.type = bare.node,
		.size = sizeof(struct node),
		.grants = address_of(grant),
		.count = 1,
	};
	CHECK_EQ(0, bare_give(GCHEAP_REFILL));
	for (size_t i = 0; i < GCHEAP_BLOCK_SIZE / sizeof(struct node); i++) {
		struct node *node = (struct node *)grant->address + i;

		if (grant->taken[i / 64] >> i % 64 & 1)
			continue;
		*node = (struct node){};
		if (i % 4)
			continue;
		node->next = (struct node *)bare.memory->roots[0];
		node->id = ++bare.nodes;
		bare.memory->roots[0] = address_of(node);
	}
}

void bare_fill(size_t nodes)
{
	attach_first_thread();
	define_node();
	while (bare.nodes < nodes)
		add_block_of_nodes();
}

void bare_open_filled(const char *options)
{
	char text[128];

	snprintf(text, sizeof(text), "%s,min=16m,%s", gc.collector->options, options);
	bare_open(text);
	CHECK_EQ(0, bare_start());
	bare_fill(2000);
}

/* Like gch_run_to(), so the cycle may end without meeting @phase. */
static int run_to(enum gcheap_phase phase, uint32_t flags)
{
	int error = bare_word(GCHEAP_HOLD, phase, 0, 0);

	if (!error && !held_ticket) {
		error = bare_word(GCHEAP_START, 0, 0, flags);
		held_ticket = bare.memory->argument.word.value;
	}
	if (error)
		return error;
	bare.memory->argument.wait = (struct gcheap_wait){
		.value = held_ticket,
		.thread = bare.thread,
		.condition = phase ? GCHEAP_UNTIL_HELD : GCHEAP_UNTIL_CYCLE,
	};
	if (!phase)
		held_ticket = 0;
	return bare_give(GCHEAP_WAIT);
}

void bare_hold_at(enum gcheap_phase phase)
{
	CHECK_EQ(0, run_to(phase, gc.collector->held_flags));
	if (!phase)
		return;
	bare.memory->argument.wait = (struct gcheap_wait){ .value = held_ticket, .timeout_ns = 1 };
	CHECK_EQ(ETIME, bare_give(GCHEAP_WAIT));
}

void bare_check(void)
{
	if (held_ticket)
		CHECK_EQ(0, run_to(GCHEAP_PHASE_NONE, 0));
	CHECK_EQ(0, run_to(GCHEAP_PHASE_NONE, GCHEAP_START_MOVE_ALL));
	check_list((struct node *)bare.memory->roots[0], bare.nodes);
}
