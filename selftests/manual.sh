#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds each whole program in the README and the manual against an installation, and runs it.
# Needs: host plain
# shellcheck disable=SC2317 # The tests are called through check.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig

# Writes each block of C to PAGE-LINE.c, where LINE is the one that opens it.
extract()
{
	awk '
		FNR == 1 || /^```$/ || (indented && /^[^ \t]/) { file = "" }
		file { print >file }
		/^```c$/ || /^\.\. code(-block)?:: c$/ {
			indented = /^\./
			file = FILENAME "-" FNR ".c"
			sub(/.*\//, "", file)
		}' "$top"/*.md "$top"/Documentation/*.rst
}

builds_and_runs()
{
	local flags

	read -ra flags <<<"$(pkg-config --cflags --libs gcheap-uring)"
	cc -std=gnu11 -O2 -Wall -Werror -pthread -o example "$1" "${flags[@]}"
	timeout 60 ./example
}

check "the library installs" make_here install PREFIX="$scratch/prefix"
extract
mapfile -t programs < <(grep -l '\bmain(' ./*.c)
check "getting started has a program" grep -q getting-started <<<"${programs[*]}"
for program in "${programs[@]}"; do
	check "${program#./}" builds_and_runs "$program"
done
check "the manual is valid reStructuredText" xargs -d '\n' -I{} \
	rst2html --halt=warning --syntax-highlight=none {} /dev/null < <(ls "$top"/Documentation/*.rst)
finish
