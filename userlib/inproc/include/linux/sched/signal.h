/* SPDX-License-Identifier: MIT */
/* A signal's handler runs on top of the collector's code, so none is ever pending. */
/* checkpatch-ignore: MACRO_ARG_UNUSED (stand-ins) */
#ifndef INPROC_LINUX_SCHED_SIGNAL_H
#define INPROC_LINUX_SCHED_SIGNAL_H

#include <linux/sched.h>

#define signal_pending(task)	   false
#define fatal_signal_pending(task) false

#endif
