/* SPDX-License-Identifier: MIT */
/* Finding and opening an engine. */
#ifndef GCH_ENGINES_H
#define GCH_ENGINES_H

#include "engine.h"

/** gch_engine_open() - open an enum gcheap_engine, or with 0 the best there is, or say why not */
struct gch_device *gch_engine_open(unsigned int wanted, const struct gch_engine **engine);

#endif
