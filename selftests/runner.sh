#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# selftests/run and the sample, on made-up tests: every other result rests on how they count.
# Needs: usual host plain
# shellcheck disable=SC2016,SC2317 # The made-up scripts expand these; check calls the tests.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

unset V GCHEAP_TEST_SAMPLE GCHEAP_FILE_TIMEOUT
export GCHEAP_OPTIONS=engine=hosted GCHEAP_TEST_JOBS=2
pass='echo ok 1; echo 1..1'

# script NAME COMMANDS [NEEDS]
script()
{
	printf '#!/bin/bash\n%s\n%s\n' "${3:+# Needs: $3}" "$2" >"$1.sh"
	chmod +x "$1.sh"
}

# beside_a_good_test FUNCTION: calls it in a new directory of selftests.
beside_a_good_test()
{
	mkdir -p "$1/build/selftests"
	cd "$1"
	cp "$top/selftests/run" .
	echo >build/selftests/sanitizers
	: >unsampled
	script good "$pass"
	"$1"
}

# counts PASSED FAILED [NAME...]
counts()
{
	local status=0

	./run build "${@:3}" >output || status=$?
	cat output
	[[ $(tail -n 1 output) == "$1 passed, $2 failed" ]]
	((status == ($2 > 0)))
}

# refuses MESSAGE
refuses()
{
	local status=0

	./run build 2>errors || status=$?
	((status == 2))
	grep -qF "$1" errors
}

silence_does_not_pass()
{
	script quiet true
	touch mute.c
	ln -s /bin/true build/selftests/mute
	counts 1 2
	grep -q '^FAIL quiet .*printed no result' output
	grep -q '^FAIL mute .*printed no result' output
}

stopping_early_does_not_pass()
{
	script short 'echo 1..2; echo ok 1'
	script unplanned 'echo ok 1'
	counts 3 2
	grep -q '^FAIL short .*planned 2 tests and reported 1' output
}

failures_skips_crashes_and_hangs_count()
{
	script mixed 'echo ok 1; echo not ok 2 why; echo "ok 3 # SKIP"; echo 1..3'
	script crash "$pass; exit 3"
	touch unbuilt.c
	counts 3 4
	grep -qx 'not ok 2 why' output
	script hang "exec sleep 100"
	GCHEAP_FILE_TIMEOUT=0.1 counts 0 1 hang
}

what_does_not_apply_is_named()
{
	script one false 'hosted guest'
	script two false module
	script three "$pass" 'hosted host'
	counts 2 0
	grep -qx '# 2 left out by their Needs lines: one two' output
}

single_tests_that_do_not_apply_are_named()
{
	script some "echo '# left out: fixture.test needs has_views'; $pass"
	script viewing false views
	counts 2 0
	grep -qx '# 1 left out by their NEEDS(): some:fixture.test' output
	GCHEAP_OPTIONS=engine=hosted,engine=userfault counts 2 1
}

what_the_sample_omits_is_named()
{
	script slow "$pass"
	printf '%s\n' '# a comment' '' 'hosted slow' 'debug good' >unsampled
	GCHEAP_TEST_SAMPLE=0 counts 1 0
	grep -qx '# 1 left out of the sample: slow' output
	GCHEAP_TEST_SAMPLE=0 counts 1 0 slow
	counts 2 0
	[[ $(<output) != *'left out'* ]]
}

mistakes_are_refused()
{
	GCHEAP_TEST_SAMPLE=yes refuses GCHEAP_TEST_SAMPLE
	GCHEAP_TEST_JOBS=0 refuses GCHEAP_TEST_JOBS
	echo 'debug gone' >unsampled
	GCHEAP_TEST_SAMPLE=0 refuses "no selftest 'gone'"
	echo 'debgu good' >unsampled
	GCHEAP_TEST_SAMPLE=0 refuses debgu
	script typo "$pass" 'module gest'
	refuses gest
}

# Opening a FIFO waits for its other end.
files_run_side_by_side_and_once()
{
	mkfifo meeting
	script reader "cat meeting; echo reader >>ran"
	script writer "{ $pass; } >meeting; $pass; echo writer >>ran"
	GCHEAP_FILE_TIMEOUT=30 counts 3 0
	[[ $(sort ran) == $'reader\nwriter' ]]
}

some_files_run_alone()
{
	local name
	local -A needs=([a]=alone [b]=guest [c]='' [d]=alone)

	for name in "${!needs[@]}"; do
		script "$name" "echo $name >>ran; sleep 0.2; echo $name >>ran; $pass" "${needs[$name]}"
	done
	GCHEAP_KERNEL=distro counts 5 0
	(($(uniq ran | wc -l) == 4))
}

signals_are_not_ignored()
{
	script signals "grep -q 'SigIgn:.*[0189]\$' /proc/self/status && $pass"
	counts 2 0
}

# results COMMAND...: the names of the tests that it passes.
results()
{
	"$@" | sed -n 's/^ok [0-9]* //p' | sort
}

# The program has tests with no variant, with two and with six.
a_sample_runs_each_test_once_and_six_run_everything()
{
	local program=$build/selftests/stress turn

	results "$program" >all
	for turn in 0 1 2 3 4 5; do
		GCHEAP_TEST_SAMPLE=$turn results "$program" >sample-$turn
		diff <(sed 's/\..*\././' all | sort -u) <(sed 's/\..*\././' sample-$turn | sort)
	done
	sort -u sample-? | diff all -
	GCHEAP_TEST_SAMPLE=6 results "$program" | diff sample-0 -
	GCHEAP_TEST_SAMPLE=0 results "$program" -f every | diff <(grep ^every all) -
}

a_script_samples_likewise()
{
	sample 1 a b c
	[[ ${sampled[*]} == 'a b c' ]]
	GCHEAP_TEST_SAMPLE=0 sample 1 a b c
	[[ ${sampled[*]} == b ]]
	GCHEAP_TEST_SAMPLE=2 sample 1 a b c
	[[ ${sampled[*]} == a ]]
}

for name in silence_does_not_pass stopping_early_does_not_pass \
	failures_skips_crashes_and_hangs_count what_does_not_apply_is_named \
	single_tests_that_do_not_apply_are_named \
	what_the_sample_omits_is_named mistakes_are_refused files_run_side_by_side_and_once \
	some_files_run_alone signals_are_not_ignored \
	a_sample_runs_each_test_once_and_six_run_everything a_script_samples_likewise; do
	check "${name//_/ }" beside_a_good_test "$name"
done
finish
