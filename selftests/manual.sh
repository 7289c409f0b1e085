#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds each whole program in the README and the manual against an installation, and runs it.
# Needs: usual host plain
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

# The design page names each rule that the collector's comments do, and only tests that exist.
design_matches_the_code()
{
	local page=$top/Documentation/design.rst name

	grep -rhoiP 'rule "\K[a-z ]+' "$top/kmod" | sort -u >in-code
	sed -n '/^The rules$/,$s/^\*\*\([a-z ]*\)\*\*.*/\1/p' "$page" | sort | diff in-code -
	grep -oP '``\w+: \K\w+' "$page" | while read -r name; do
		grep -qE "^TEST\w*\((\w+, )?${name}[,)]" "$top"/selftests/*.c
	done
}

check "the design page matches the code" design_matches_the_code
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
