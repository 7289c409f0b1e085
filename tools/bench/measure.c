// SPDX-License-Identifier: MIT
/* Runs a workload's threads through warm-up and a timed stretch, in a closed or an open loop. */
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "measure.h"

#define FLOOR_NS      (50 * NS_PER_MS)
#define WARM_UP_SHARE 10
#define FILLER_BYTES  1024

enum stage {
	SETTING_UP,
	WARMING_UP,
	TIMED,
};

struct sample {
	uint64_t time_ns, cpu_ns;
	struct heap_stats heap;
};

/* What the threads share. Sizes are for one thread. */
struct run {
	const struct config *config;
	uint32_t items;
	uint64_t ops, filler_bytes;
	double interval_ns;
	pthread_barrier_t barrier;
	struct sample start, end;
};

struct worker {
	struct run *run;
	struct mutator m;
	pthread_t thread;
	enum stage stage;
	uint64_t seed, checksum;
	uint64_t ops_left;
	uint64_t first_ns, step_start_ns, step_max_ns;
	struct histogram latency;
};

/* The longest gap that a loop sees when it only reads the clock: the machine's own tail. */
static uint64_t clock_floor(void)
{
	uint64_t start = now_ns(), last = start, longest = 0;

	while (last - start < FLOOR_NS) {
		uint64_t now = now_ns();

		keep_max(&longest, now - last);
		last = now;
	}
	return longest;
}

static void take_sample(struct sample *sample)
{
	struct rusage usage;

	sample->time_ns = now_ns();
	sample->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	getrusage(RUSAGE_SELF, &usage);
	sample->heap.peak_bytes = usage.ru_maxrss * UINT64_C(1024);
	sample->heap.faults = usage.ru_minflt + usage.ru_majflt;
	heap_read_stats(&sample->heap);
}

/* Return: true in exactly one of the threads. */
static bool meet(struct run *run)
{
	return pthread_barrier_wait(&run->barrier) != 0;
}

static void start_together(void *arg)
{
	struct run *run = arg;

	if (meet(run)) {
		take_sample(&run->start);
		heap_reset_peaks();
	}
	meet(run);
}

static void end_together(void *arg)
{
	struct run *run = arg;

	if (meet(run))
		take_sample(&run->end);
	meet(run);
}

/* Takes a collector once through its whole heap, so that no first touch of a page is timed. */
static void fill_heap(struct worker *worker)
{
	for (uint64_t done = 0; done < worker->run->filler_bytes; done += FILLER_BYTES)
		*(volatile char *)alloc_bytes(worker->m, FILLER_BYTES) = 1;
}

/* Return: false when there is no further stage. */
static bool next_stage(struct worker *worker)
{
	struct run *run = worker->run;

	switch (worker->stage) {
	case SETTING_UP:
		fill_heap(worker);
		worker->stage = WARMING_UP;
		worker->ops_left = run->ops / WARM_UP_SHARE + 1;
		return true;
	case WARMING_UP:
		mutator_wait(worker->m, start_together, run);
		worker->stage = TIMED;
		worker->ops_left = run->ops;
		worker->first_ns = now_ns();
		worker->step_start_ns = worker->first_ns;
		return true;
	default:
		mutator_wait(worker->m, end_together, run);
		return false;
	}
}

static void end_step(struct worker *worker)
{
	uint64_t now = now_ns(), length = now - worker->step_start_ns;

	keep_max(&worker->step_max_ns, length);
	histogram_add(&worker->latency, length);
	worker->step_start_ns = now;
}

/* A step counts from when it was due, so a stall is charged to every request that it delays. */
static void wait_until_due(struct worker *worker)
{
	const struct run *run = worker->run;
	uint64_t due = (run->ops - worker->ops_left) * run->interval_ns;

	due += worker->first_ns;
	for (uint64_t now = worker->step_start_ns; now < due; now = now_ns())
		safepoint(worker->m);
	worker->step_start_ns = due;
}

uint32_t next_step(struct worker *worker)
{
	uint64_t ops = worker->run->config->workload->ops_per_step;

	if (worker->stage == TIMED)
		end_step(worker);
	if (!worker->ops_left && !next_stage(worker))
		return 0;

	if (worker->stage == TIMED && worker->run->interval_ns) {
		wait_until_due(worker);
		ops = 1;
	} else if (ops > worker->ops_left) {
		ops = worker->ops_left;
	}
	worker->ops_left -= ops;
	return ops;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	const struct run *run = worker->run;

	worker->m = mutator_attach();
	worker->checksum = run->config->workload->run(worker, worker->m, run->items, worker->seed);
	mutator_detach(worker->m);
	return NULL;
}

/* One thread's share of @total, and at least one. */
static uint64_t share(double total, const struct config *config)
{
	uint64_t each = total / config->threads;

	return each ? each : 1;
}

static void plan(const struct config *config, struct run *run, struct heap_config *heap)
{
	const struct workload *workload = config->workload;
	double live = workload->live_bytes * config->scale;
	double ops = config->rate ? config->rate * config->seconds : workload->ops * config->scale;

	run->config = config;
	run->items = share(workload->items * config->scale, config);
	run->ops = share(ops * config->work, config);
	run->interval_ns = config->rate ? NS_PER_SEC * config->threads / config->rate : 0;

	heap->limit = live * config->heap_factor;
	heap->thread_total = share(live, config) + MIB +
			     (run->ops + run->ops / WARM_UP_SHARE + 1) * workload->bytes_per_op;
	heap->huge_pages = config->huge_pages;
	run->filler_bytes = ALLOCATOR_COLLECTS ? share(heap->limit, config) : 0;
}

static void run_workers(struct run *run, struct result *result)
{
	unsigned int threads = run->config->threads;
	struct worker *workers = calloc(threads, sizeof(*workers));

	if (!workers)
		die("out of memory");
	pthread_barrier_init(&run->barrier, NULL, threads);
	for (unsigned int i = 0; i < threads; i++) {
		int error;

		workers[i].run = run;
		workers[i].seed = run->config->seed + i;
		error = pthread_create(&workers[i].thread, NULL, work, &workers[i]);
		if (error)
			die("cannot start a thread: %s", strerror(error));
	}
	for (unsigned int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		result->checksum = fold(result->checksum, workers[i].checksum);
		keep_max(&result->step_max_ns, workers[i].step_max_ns);
		histogram_merge(&result->latency, &workers[i].latency);
	}
	pthread_barrier_destroy(&run->barrier);
	free(workers);
}

static void subtract(struct result *result, const struct sample *start, const struct sample *end)
{
	result->elapsed_ns = end->time_ns - start->time_ns;
	result->cpu_ns = end->cpu_ns - start->cpu_ns;
	result->heap = end->heap;
	keep_max(&result->heap.peak_bytes, start->heap.peak_bytes);
	result->heap.cycles -= start->heap.cycles;
	result->heap.pauses -= start->heap.pauses;
	result->heap.pause_total_ns -= start->heap.pause_total_ns;
	result->heap.stalls -= start->heap.stalls;
	result->heap.faults -= start->heap.faults;
	result->heap.bytes_moved -= start->heap.bytes_moved;
}

void measure(const struct config *config, struct result *result)
{
	struct heap_config heap;
	struct run run = {};

	plan(config, &run, &heap);
	*result = (struct result){ .limit_bytes = heap.limit, .floor_ns = clock_floor() };
	heap_open(&heap);
	run_workers(&run, result);
	heap_close();
	subtract(result, &run.start, &run.end);
}
