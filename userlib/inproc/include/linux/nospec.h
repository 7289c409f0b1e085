/* SPDX-License-Identifier: MIT */
/* An engine keeps no secret from the program that it is part of. */
/* checkpatch-ignore: MACRO_ARG_UNUSED (a stand-in) */
#ifndef INPROC_LINUX_NOSPEC_H
#define INPROC_LINUX_NOSPEC_H

#define array_index_nospec(index, size) (index)

#endif
