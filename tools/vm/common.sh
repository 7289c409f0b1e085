# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by the set-up, guest and check scripts: where things live, and how they report.

# shellcheck disable=SC2034 # Read by the scripts that source this file.
{
	top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/gcheap
	output=$(cd "$top" && realpath -ms -- "${O:-build}")
}
export O=$output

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
	local text

	text=$("$@" 2>&1) && return
	printf '%s\n' "$text" >&2
	return 1
}

# build DIR MAKE_ARGUMENT...: processes that share a build directory take turns.
build()
{
	mkdir -p "$1"
	MAKEFLAGS='' flock "$1" make -s -C "$top" -j"$(nproc)" O="$1" "${@:2}" >&2
}

# once PATH KEY FUNCTION: runs FUNCTION unless PATH.stamp says that it has succeeded for this KEY.
# The stamp is written last, so an interrupted step is done again.
once()
(
	mkdir -p "${1%/*}"
	exec 9>"$1.lock"
	if ! flock -w 2 9; then
		say "waiting for another process to prepare $1"
		flock 9
	fi
	[[ -f $1.stamp && $(<"$1.stamp") == "$2" ]] && return
	rm -f "$1.stamp"
	"$3" >&2
	echo "$2" >"$1.stamp"
)
