/* SPDX-License-Identifier: MIT */
/*
 * The file that the option record=PATH writes: this header, and then each struct gcheap_event,
 * in the machine's byte order.
 */
#ifndef GCHEAP_RECORD_H
#define GCHEAP_RECORD_H

#include <gcheap_abi.h>

#define GCHEAP_RECORD_MAGIC   "GCHEAPLG" /* without its NUL */
#define GCHEAP_RECORD_VERSION 2

struct gcheap_record_header {
	char magic[8];
	__u32 version;
	__u32 event_size;
	__u32 collector; /* enum gcheap_collector */
	__u32 pid;
	__u64 max;
	__u64 start_ns; /* CLOCK_MONOTONIC, when the heap was opened */
	/* The header of version 1 ends here. */
	__u32 engine;	/* enum gcheap_engine */
	__u32 tracking; /* enum gcheap_tracking, as the log began */
};

GCHEAP_CHECK_SIZE(gcheap_record_header, 48);

#endif
