// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's summary in /proc/PID/fdinfo, which is also how tools find heaps and their owners.
 */
#include <linux/pid.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "device.h"

static void show(struct seq_file *out, const char *key, u64 value)
{
	seq_printf(out, "gcheap-%s:\t%llu\n", key, value);
}

static const char *state_of(const struct gc_platform *platform)
{
	if (READ_ONCE(platform->dead))
		return "dead";
	if (gcheap_reached(platform, GCHEAP_STAGE_RUNNING))
		return "running";
	return gcheap_reached(platform, GCHEAP_STAGE_MADE) ? "made" : "open";
}

/* The owner's number in the namespace of the /proc that is being read, or 0 if it has none. */
static pid_t owner_of(const struct gc_platform *platform, struct seq_file *out)
{
	return pid_nr_ns(platform->owner, proc_pid_ns(file_inode(out->file)->i_sb));
}

static void show_heap(struct seq_file *out, struct gc_platform *platform)
{
	struct gcheap_stats stats;

	gc_read_stats(platform->heap, &stats);
	show(out, "pid", owner_of(platform, out));
	seq_printf(out, "gcheap-collector:\t%s\n", gc_collector_name(platform->heap));
	show(out, "tracking", stats.tracking);
	show(out, "workers", gc_heap_config(platform->heap)->workers);
	show(out, "threads", stats.threads);
	show(out, "max", stats.max);
	show(out, "used", stats.used);
	show(out, "committed", stats.committed);
	show(out, "charged", READ_ONCE(platform->bytes));
	show(out, "cycles", stats.cycles);
	show(out, "pauses", stats.pauses);
	show(out, "pause-total-ns", stats.pause_total_ns);
	show(out, "pause-max-ns", stats.pause_max_ns);
	show(out, "faults", stats.faults);
	show(out, "bytes-moved", stats.bytes_moved);
}

void gcheap_show_fdinfo(struct seq_file *out, struct file *file)
{
	struct gc_platform *platform = file->private_data;

	show(out, "id", platform->id);
	seq_printf(out, "gcheap-state:\t%s\n", state_of(platform));
	if (gcheap_reached(platform, GCHEAP_STAGE_RUNNING))
		show_heap(out, platform);
}
