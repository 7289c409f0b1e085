# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by the scripts that run checks: counts results, and ends with "N passed, N failed".

passed=0
failures=()
failed=0

# record_failure NAME COUNT
record_failure()
{
	failures+=("$1")
	failed=$((failed + $2))
}

# check NAME COMMAND...: one result, which is the command's status.
# The command runs with errexit, which "if" or "||" around it would switch off.
check()
{
	(
		set -eo pipefail
		"${@:2}"
	)
	# shellcheck disable=SC2181
	if (($? == 0)); then
		echo "ok - $1"
		passed=$((passed + 1))
	else
		echo "not ok - $1"
		record_failure "$1" 1
	fi
}

# suite NAME COMMAND...: adds the counts that the command prints last. If it fails without
# counting a failure, or counts nothing at all, that is one failure more.
suite()
{
	local log status good bad start=$SECONDS

	echo "# $1"
	log=$(mktemp)
	"${@:2}" | tee "$log"
	status=${PIPESTATUS[0]}
	read -r good bad < <(sed -nE 's/^([0-9]+) passed, ([0-9]+) failed.*/\1 \2/p' "$log" | tail -n1)
	rm "$log"
	passed=$((passed + good))
	if ((bad)); then
		record_failure "$1" "$bad"
	elif ((status || !good)); then
		echo "not ok - $1 ended with status $status after ${good:-no} tests"
		record_failure "$1" 1
	fi
	echo "# $1 took $((SECONDS - start)) s"
}

# record LOG COMMAND...: keeps the output and status of a suite that runs beside others.
record()
{
	local start=$SECONDS

	"${@:2}" &>"$1"
	echo "$? $((SECONDS - start))" >"$1.status"
}

# replay LOG: shows what was recorded, and ends as it did.
replay()
{
	local status seconds

	read -r status seconds <"$1.status" || return
	cat "$1"
	echo "# it ran for $seconds s, beside another suite"
	return "$status"
}

# require_known WORDS NAME...: each name must be one of the space-separated words.
require_known()
{
	local name

	for name in "${@:2}"; do
		[[ " $1 " == *" $name "* ]] && continue
		echo "${0##*/}: '$name' is not one of: $1" >&2
		exit 2
	done
}

summary()
{
	((!failed)) || printf '# failed: %s\n' "${failures[@]}"
	echo "$passed passed, $failed failed"
	((passed && !failed))
}
