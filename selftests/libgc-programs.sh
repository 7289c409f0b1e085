#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's w3m, mmv, poke and guile print the same on our libgc.so.1 as on libgc: once at the
# collector's own pace, and once with many collections forced and verified.
# Needs: plain fast
# shellcheck disable=SC2317 # check calls the functions by name.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

program=$top/selftests/libgc/program
library=$build/lib/gcheap

case ${GCHEAP_KERNEL-} in
'') scale=60 ;;
debug) scale=10 ;;
*) scale=20 ;;
esac
# Refills of a few KiB between forced collections. mmv allocates far less than the others.
declare -A stress=([w3m]=$((scale * 200)) [mmv]=$((scale * 5)) [poke]=$((scale * 600))
	[guile]=$((scale * 40)) [guile-compile]=$((scale * 10)))
declare -A least_unforced=([w3m]=3 [mmv]=0 [poke]=3 [guile]=3 [guile-compile]=3)

# run NAME OUTPUT [VARIABLE=VALUE...]
run()
{
	env "${@:3}" timeout 600 "$program" run "$1" "$scale" >"$2" 2>&1 </dev/null ||
		{ echo "$1 ended with status $?" && tail "$2" && return 1; }
}

# compare NAME OPTIONS LEAST_COLLECTIONS
compare()
{
	: >gc.log
	run "$1" seen LD_LIBRARY_PATH="$library" GC_PRINT_STATS=1 GC_LOG_FILE=gc.log \
		GCHEAP_OPTIONS="${GCHEAP_OPTIONS-},$2"
	diff expected seen | head
	sed '/^GC #[0-9]*: paused/d' gc.log | diff /dev/null -
	(($(wc -l <gc.log) >= $3))
}

# prepare NAME
prepare()
{
	"$program" prepare "$1" "$scale"
	run "$1" expected -u LD_LIBRARY_PATH
	[[ -s expected ]]
}

for name in $("$program" list); do
	mkdir "$scratch/$name" && cd "$scratch/$name" || exit
	check "$name runs on libgc" prepare "$name"
	check "$name prints the same" compare "$name" '' "${least_unforced[$name]}"
	check "$name prints the same under stress" compare "$name" \
		"verify=1,stress=${stress[$name]}" 10
done
finish
