#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The header compiles without warnings as C11 and C++, and refuses a root without "&".
# Needs: usual host plain
# shellcheck disable=SC2317 # The tests are called through check.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

# compile COMPILER OPTION...
compile()
{
	"$@" -Wall -Wextra -Wpedantic -Wshadow -Werror -I"$top"/{uapi,userlib/include} \
		"$top/selftests/header/program.c" -L"$build/lib" -Wl,-rpath,"$build/lib" -lgcheap
}

works()
{
	compile "$@"
	./a.out
}

is_refused()
{
	if LC_ALL=C compile "$@" -w -fsyntax-only 2>errors; then
		return 1
	fi
	grep -q 'in expansion of macro .*GCH_CHECK_ROOT' errors
}

for compiler in 'gcc -std=c11' 'g++ -x c++ -std=c++11'; do
	read -ra command <<<"$compiler"
	check "$compiler -O0" works "${command[@]}" -O0
	check "$compiler -O2" works "${command[@]}" -O2
	check "$compiler refuses a pointer without &" is_refused "${command[@]}" -DROOT=list
	check "$compiler refuses a word without &" is_refused "${command[@]}" -DROOT=word
done
finish
