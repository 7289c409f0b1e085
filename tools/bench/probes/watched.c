// SPDX-License-Identifier: MIT
/*
 * How much a watcher slows a steady workload. Whole runs differ by far more than that, so one run
 * is cut into pairs of short periods, and the watcher is stopped for one period of each pair.
 */
#include <signal.h>

#include "subject.h"

#define LIVE_MIB   4
#define DEAD_LISTS 15  /* for each that is kept */
#define WALKS	   500 /* along that one, so that the collector keeps up and the pace is even */
#define PERIOD_NS  (5 * NS_PER_MS)
#define SETTLE_NS  (2 * NS_PER_MS)
#define WARM_UP_NS (2 * NS_PER_SEC)
#define NR_BATCHES 30

struct experiment {
	struct subject subject;
	pid_t watcher;
	bool watching;
	uint64_t random;
};

struct work {
	double steps;
	double ns;
};

static void step(struct subject *subject, size_t index)
{
	for (int i = 0; i <= DEAD_LISTS; i++)
		replace_list(subject, index);
	for (int i = 0; i < WALKS; i++)
		for (volatile struct node *node = subject->lists[index]; node; node = node->left)
			node->value++;
}

static void work_for(struct experiment *experiment, uint64_t ns, struct work *done)
{
	uint64_t began = now_ns(), elapsed;

	do {
		step(&experiment->subject, below(random_next(&experiment->random), NR_LISTS));
		done->steps++;
		elapsed = now_ns() - began;
	} while (elapsed < ns);
	done->ns += elapsed;
}

/* Waiting for the watcher to stop would favour one kind of period, so this does not. */
static void set_watching(struct experiment *experiment, bool watching)
{
	if (watching == experiment->watching)
		return;
	experiment->watching = watching;
	kill(experiment->watcher, watching ? SIGCONT : SIGSTOP);
	/* Neither the signal nor catching up afterwards is a cost of watching. */
	work_for(experiment, SETTLE_NS, &(struct work){});
}

/* The order in a pair is random, so that the periods cannot fall into step with the cycles. */
static double slowdown_over(struct experiment *experiment, uint64_t ns)
{
	uint64_t end = now_ns() + ns;
	struct work done[2] = {};
	double with, without;

	do {
		bool watching = random_next(&experiment->random) & 1;

		for (int i = 0; i < 2; i++, watching = !watching) {
			set_watching(experiment, watching);
			work_for(experiment, PERIOD_NS, &done[watching]);
		}
	} while (now_ns() < end);
	with = done[true].ns / done[true].steps;
	without = done[false].ns / done[false].steps;
	/* Noise would bias a plain ratio upwards. */
	return 2 * (with - without) / (with + without);
}

struct counters {
	uint64_t time_ns;
	uint64_t watcher_ns;
	uint64_t cycles;
};

static struct counters read_counters(const struct experiment *experiment)
{
	clockid_t clock;

	errno = clock_getcpuclockid(experiment->watcher, &clock);
	if (errno)
		err(EXIT_FAILURE, "cannot read the watcher's CPU time");
	return (struct counters){ now_ns(), clock_ns(clock),
				  stats_of(experiment->subject.heap).cycles };
}

/* Left running, so that the time is not that of being stopped and continued. */
static double watcher_share(struct experiment *experiment, uint64_t ns)
{
	struct counters before = read_counters(experiment), after;

	work_for(experiment, ns, &(struct work){});
	after = read_counters(experiment);
	return (double)(after.watcher_ns - before.watcher_ns) / (after.time_ns - before.time_ns);
}

static void measure(struct experiment *experiment, uint64_t ns)
{
	double share = watcher_share(experiment, ns / 10), sum = 0, squares = 0;
	struct counters before = read_counters(experiment), after;

	for (int i = 0; i < NR_BATCHES; i++) {
		double slowdown = slowdown_over(experiment, ns / NR_BATCHES);

		sum += slowdown;
		squares += slowdown * slowdown;
	}
	after = read_counters(experiment);
	if (waitpid(experiment->watcher, NULL, WNOHANG))
		die("the watcher ended early");
	printf("{\"slowdown\": %g, \"variance_of_mean\": %g, ", sum / NR_BATCHES,
	       (squares - sum * sum / NR_BATCHES) / (NR_BATCHES - 1) / NR_BATCHES);
	printf("\"elapsed_ns\": %" PRIu64 ", \"cycles\": %" PRIu64 ", \"watcher_share\": %g}\n",
	       after.time_ns - before.time_ns, after.cycles - before.cycles, share);
}

int main(int argc, char **argv)
{
	struct experiment experiment = { .watching = true, .random = 1 };

	if (argc < 3)
		die("usage: %s SECONDS WATCHER [ARGUMENT...]", argv[0]);
	open_subject(&experiment.subject, LIVE_MIB);
	experiment.watcher = start(argv + 2, true);
	work_for(&experiment, WARM_UP_NS, &(struct work){});
	measure(&experiment, strtod(argv[1], NULL) * NS_PER_SEC);
	kill(experiment.watcher, SIGKILL);
	return EXIT_SUCCESS;
}
