#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's w3m, mmv, poke and guile print the same on our libgc.so.1 as on libgc: once at the
# collector's own pace, and once with many collections forced and verified.
# Needs: plain
# shellcheck disable=SC2317 # check calls the functions by name.
set -uo pipefail
program=$(dirname "$(realpath "$0")")/libgc/program
library=$1/lib/gcheap
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case ${GCHEAP_KERNEL-} in
'') scale=60 ;;
debug) scale=10 ;;
*) scale=20 ;;
esac
# Refills of a few KiB between forced collections. mmv allocates far less than the others.
declare -A stress=([w3m]=$((scale * 200)) [mmv]=$((scale * 5)) [poke]=$((scale * 600))
	[guile]=$((scale * 40)) [guile-compile]=$((scale * 10)))
declare -A least_unforced=([w3m]=3 [mmv]=0 [poke]=3 [guile]=3 [guile-compile]=3)
number=0 status=0

# run NAME OUTPUT [VARIABLE=VALUE...]
run()
{
	env "${@:3}" timeout 600 "$program" run "$1" "$scale" >"$2" 2>&1 </dev/null ||
		{ echo "$1 ended with status $?" && tail "$2" && return 1; }
}

# compare NAME OPTIONS LEAST_COLLECTIONS
compare()
{
	local collections

	: >gc.log
	run "$1" seen LD_LIBRARY_PATH="$library" GC_PRINT_STATS=1 GC_LOG_FILE=gc.log \
		GCHEAP_OPTIONS="${GCHEAP_OPTIONS-},$2" || return
	diff expected seen | head || return
	! grep -v -m3 '^GC #[0-9]*: paused' gc.log || return
	collections=$(wc -l <gc.log)
	echo "$(wc -l <seen) lines of output, $collections collections"
	((collections >= $3))
}

# prepare NAME
prepare()
{
	"$program" prepare "$1" "$scale" && run "$1" expected -u LD_LIBRARY_PATH && [[ -s expected ]]
}

# check TITLE COMMAND...
check()
{
	local verdict=ok

	"${@:2}" 2>&1 | sed 's/^/# /' || verdict='not ok' status=1
	echo "$verdict $((++number)) $1"
}

for name in $("$program" list); do
	mkdir "$work/$name" && cd "$work/$name" || exit
	check "$name runs on libgc" prepare "$name"
	check "$name prints the same" compare "$name" '' "${least_unforced[$name]}"
	check "$name prints the same under stress" compare "$name" \
		"verify=1,stress=${stress[$name]}" 10
done
echo "1..$number"
exit $status
