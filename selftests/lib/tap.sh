# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the test scripts: a scratch directory, make, and results in TAP.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
tests=0 failures=0

# make_here ARGUMENT...: whatever make is running the tests has no say in this one.
make_here()
{
	MAKEFLAGS='' make -s -C "$top" -j"$(nproc)" O="$build" "$@"
}

# check NAME COMMAND...: the command stops at its first failure, and is traced if it has one.
check()
{
	local status

	(
		set -eux -o pipefail
		"${@:2}"
	) &>"$scratch/trace"
	status=$?
	tests=$((tests + 1))
	if ((status)); then
		tail -n 40 "$scratch/trace" | sed 's/^/# /'
		failures=$((failures + 1))
		printf 'not '
	fi
	echo "ok $tests $1"
}

# sample TURN WORD...: sets sampled to the words, or under GCHEAP_TEST_SAMPLE to one of them.
sample()
{
	sampled=("${@:2}")
	[[ ! ${GCHEAP_TEST_SAMPLE-} ]] || sampled=("${sampled[($1 + GCHEAP_TEST_SAMPLE) % ($# - 1)]}")
}

finish()
{
	echo "1..$tests"
	((tests > 0 && failures == 0))
}
