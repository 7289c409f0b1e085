/* SPDX-License-Identifier: MIT */
/* The options log= and record=. A struct gch_log starts out zeroed, and does nothing then. */
#ifndef GCH_LOG_H
#define GCH_LOG_H

#include <pthread.h>

#include "descriptor.h"
#include "space.h"

struct gch_log {
	struct gch_space *space; /* NULL while nothing is logged */
	struct gch_descriptor text, record;
	char *record_pattern;
	pthread_mutex_t lock; /* over next, and the order of the output */
	uint64_t next;	      /* the sequence number of the first event not yet written */
	pthread_t writer;
};

/** gch_log_open() - open the files that @options name, and start the thread that writes them */
int gch_log_open(struct gch_log *log, struct gch_space *space, const struct gch_options *options);
/** gch_log_drain() - write the events so far; keeps errno */
void gch_log_drain(struct gch_log *log);
/** gch_log_close() - kill the heap and write its last events, before the space closes */
void gch_log_close(struct gch_log *log);
/** gch_log_inherit() - go on in the child of a fork(), after gch_space_inherit() */
void gch_log_inherit(struct gch_log *log);

#endif
