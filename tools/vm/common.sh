# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by the set-up, guest and check scripts: where things live, and how they report.

# shellcheck disable=SC2034 # Read by the scripts that source this file.
{
	top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/gcheap
}

# Progress goes to standard error, because standard output may belong to a guest's command.
say()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die()
{
	say "$@"
	exit "${failure_status:-1}"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	return 1
}
