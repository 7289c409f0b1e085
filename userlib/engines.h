/* SPDX-License-Identifier: MIT */
/* Finding and opening an engine. */
#ifndef GCH_ENGINES_H
#define GCH_ENGINES_H

#include <stdbool.h>

#include "engine.h"

/** gch_engine_open() - open the kernel's engine or the hosted one, or say how to get it */
struct gch_device *gch_engine_open(bool hosted, const struct gch_engine **engine);

#endif
