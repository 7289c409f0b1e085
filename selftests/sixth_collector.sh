#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Adds the manual's example collector to a copy of the tree, as the manual says to, and tests it.
# Needs: host plain
# shellcheck disable=SC2317 # The tests are called through check.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

section=$(sed -n '/^Adding a sixth$/,$p' "$top/Documentation/collectors.rst")

# It is built without optimization, which saves more time than it costs the run.
builds()
{
	local file entry

	mkdir tree
	cp -r "$top"/{Makefile,Kbuild,kmod,uapi,userlib,selftests,tools} tree
	file=$(grep -oP 'Save it as ..\K[\w/]+\.c' <<<"$section")
	entry=$(grep -oP '^ +\KX\(.*\)$' <<<"$section")
	sed -n '/^\.\. code-block:: c$/,/^[^ ]/{/^ /p}' <<<"$section" >"tree/$file"
	sed -i "s/^\tX(.*)\$/& $entry/" tree/uapi/gcheap_collectors.h
	MAKEFLAGS='' make -s -C tree -j"$(nproc)" O="$scratch/build" CFLAGS=-O0 WERROR=1 \
		KSELFTEST_DIR="$build/kselftest" "$scratch"/build/{selftests/shadow,bin/gcheapctl}
}

# The harness succeeds when no test has the name.
passes_the_shadow_graph()
{
	GCHEAP_TEST_CYCLES=48 build/selftests/shadow -r "shadow.simple.$1" 2>&1 | tee output
	grep -qx "ok 1 shadow.simple.$1" output
}

gcheapctl_records_its_steps()
{
	GCHEAP_TEST_CYCLES=48 build/bin/gcheapctl compare --collectors simple --save logs -- \
		build/selftests/shadow -r shadow.simple.by_default
	grep -aq 'Pause End' logs/simple.*
}

check "the example builds" builds
check "it passes the shadow graph" passes_the_shadow_graph by_default
check "and does so with the verifier" passes_the_shadow_graph verified_with_a_tiny_mark_stack
check "gcheapctl knows it, and records its steps" gcheapctl_records_its_steps
finish
