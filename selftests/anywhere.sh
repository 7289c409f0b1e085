#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The README's first program with no module, however it is linked and wherever it runs.
# Needs: hosted host plain
# shellcheck disable=SC2016,SC2317 # Inner shells expand these; check calls the tests.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

source=$top/tools/examples/first.c
prefix=$scratch/prefix
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# Without a module there is no need to name the engine.
[[ -e /dev/gcheap || ${GCHEAP_OPTIONS-} != engine=hosted ]] || unset GCHEAP_OPTIONS

# sums COMMAND...: it prints the right sum, and nothing else.
sums()
{
	"$@" &>output || { cat output && false; }
	[[ $(<output) == 'sum 9999499500' ]]
}

# untracked COMMAND...: the same, and its log says how.
untracked()
{
	sums "$@"
	rm -f log
	GCHEAP_OPTIONS=${GCHEAP_OPTIONS-},log=log sums "$@"
	grep -q '^gcheap: engine: hosted' log
	grep -q '^gcheap: tracking: none' log
	grep -q '^GC(1) ' log
}

# compile OUTPUT ARGUMENT...: without a word from the compiler or the linker.
compile()
{
	local flags

	read -ra flags < <(pkg-config --cflags --libs gcheap)
	[[ ! $(cc -O2 -o "$1" "$source" "${@:2}" "${flags[@]}" 2>&1) && -x $1 ]]
}

runs_as_installed()
{
	make_here install-library PREFIX="$prefix"
	compile first
	sums ./first
}

# A program defines every name that the library uses inside itself.
links_statically_beside_any_name()
{
	nm "$prefix/lib/libgcheap.a" |
		awk '$2 ~ /[TtDdBbRr]/ && $3 ~ /^(gc_|plat_|inproc_|hosted_|wake_up|sort$)[a-z_]*$/ {
			print "char " $3 ";" }' | sort -u >names.c
	grep -qx 'char gc_command;' names.c
	grep -qx 'char plat_gather;' names.c
	compile static -static names.c
	[[ $(readelf -l static) != *INTERP* ]]
	sums ./static
	[[ $(nm -gj --defined-only "$prefix/lib/libgcheap.a" | grep -cvE '^gch_|:$|^$') == 0 ]]
}

# The sanitizers' shadow memory needs addresses that recent kernels' randomisation may take.
runs_with_sanitizer()
{
	compile "$1" -fsanitize="$1"
	sums setarch -R "./$1"
	source=$top/selftests/anywhere/moved.c compile moved -fsanitize="$1"
	setarch -R ./moved
}

check "it runs with no options" runs_as_installed
check "it links statically, beside any name" links_statically_beside_any_name
check "it runs with AddressSanitizer, from any prefix" runs_with_sanitizer address
check "it runs with ThreadSanitizer, from any prefix" runs_with_sanitizer thread
check "it runs under valgrind" untracked valgrind -q --error-exitcode=9 ./first
check "it runs with userfaultfd refused" untracked "$build/selftests/anywhere-refuse" ./first
check "it runs without /proc" untracked \
	unshare -rm sh -ec 'mount -t tmpfs none /proc; exec "$0"' ./static
finish
