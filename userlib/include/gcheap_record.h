/* SPDX-License-Identifier: MIT */
/*
 * The file that the option record=PATH writes: this header, and then one struct gcheap_event for
 * each phase, in the machine's byte order.
 */
#ifndef GCHEAP_RECORD_H
#define GCHEAP_RECORD_H

#include <gcheap_abi.h>

#define GCHEAP_RECORD_MAGIC   "GCHEAPLG" /* without its NUL */
#define GCHEAP_RECORD_VERSION 1

struct gcheap_record_header {
	char magic[8];
	__u32 version;
	__u32 event_size;
	__u32 collector; /* enum gcheap_collector */
	__u32 pid;
	__u64 max;
	__u64 start_ns; /* CLOCK_MONOTONIC, when the heap was opened */
};

GCHEAP_CHECK_SIZE(gcheap_record_header, 40);

#endif
