#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our libgc.so.1 exports what libgc does, except exactly what the manual lists.
# Needs: usual host plain
# shellcheck disable=SC2317 # The tests are called through check.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

# exports LIBRARY
exports()
{
	nm -D --defined-only -j "$1" | sort
}

missing_are_listed()
{
	exports "$(cc -print-file-name=libgc.so)" | grep '^GC_' >theirs
	exports "$build/lib/gcheap/libgc.so.1" >ours
	sed -n '/^Not exported/,/^Tests/p' "$top/Documentation/libgc.rst" | grep -o 'GC_\w*' |
		sort - ours | diff theirs -
}

check "each symbol is either exported or listed" missing_are_listed
finish
