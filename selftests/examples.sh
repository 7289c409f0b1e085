#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the examples under each collector and compares what they print with known results.
#
#   examples.sh BUILD_DIR
# shellcheck disable=SC2317 # The tests are called through check.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

scheme=$build/examples/scheme
programs=$top/tools/examples/scheme/programs

# with OPTIONS COMMAND...
with()
{
	GCHEAP_OPTIONS=${GCHEAP_OPTIONS-},$1 timeout 10m "${@:2}" 2>&1
}

# prints CYCLES OPTIONS WANTED COMMAND...: it succeeds, prints that, and runs that many cycles.
prints()
{
	local output last

	: >log
	with "log=log,$2" "${@:4}" >output || { cat output && false; }
	output=$(<output)
	[[ $output == "$3" ]]
	last=$(tail -n 1 log)
	[[ $last =~ ^GC\(([0-9]+)\) ]]
	((BASH_REMATCH[1] + 1 >= $1))
}

mapfile -t collectors < <(grep -oP '^\tX\(\w+, \K\w+' "$top/uapi/gcheap_collectors.h")
((${#collectors[@]})) || exit

# under_each NAME CYCLES OPTIONS WANTED COMMAND...
under_each()
{
	local collector options

	sample "$tests" "${collectors[@]}"
	for collector in "${sampled[@]}"; do
		options=collector=$collector,$3
		check "$1 $options" prints "$2" "$options" "${@:4}"
	done
}

# program CYCLES OPTIONS WANTED NAME ARGUMENT...
program()
{
	under_each "$4 $5" "$1" "$2" "$3" "$scheme" "$programs/$4.scm" "${@:5}"
}

# evaluates WANTED TEXT [OPTIONS]
evaluates()
{
	[[ $(with "max=16m,${3-}" "$scheme" <<<"$2") == "$1" ]]
}

# Every allocation runs a cycle here, so the inputs are tiny.
under_stress()
{
	local options=max=16m,stress=1,verify=1

	program 100 "$options" '3 0' weak 3
	# A cycle takes many times as long on the debug kernel.
	[[ ${GCHEAP_KERNEL-} != debug ]] || return 0
	program 100 "$options" '3 6' trees 2
	program 100 "$options" 0 queens 2
	program 100 "$options" 5 primes 3
	program 100 "$options" '#(3 1)' words 3
	program 100 "$options" '0 (written late #(1))' ports 2 port
}

# These allocate several times the heap's size.
at_size()
{
	local options=max=16m

	under_each first 2 "$options" 'sum 9999499500' "$build/examples/first"
	program 2 "$options" '32767 491505' trees 15
	program 1 "$options" 352 queens 9
	program 2 "$options" 7919 primes 1000
	program 2 "$options" '#(6 15074)' words 10000
	program 1 "$options" '10000 0' weak 10000
	program 1 "$options" '0 (written late #(1))' ports 3000 port
}

language()
{
	check 'tail calls take no stack' evaluates 'done' \
		"(let loop ((n 1000000)) (cond ((= n 0) 'done) (else (and #t (loop (- n 1))))))"
	check 'closures share their variables' evaluates '(1 2 1)' \
		'(define (counter) (define n 0) (lambda () (set! n (+ n 1)) n))
		 (let ((a (counter))) (list (a) (a) ((counter))))'
	check 'the library and the other forms, under stress' evaluates $'(1 (4 9) #\\b)\n(x . "y")' \
		"(letrec ((f (lambda (a . r) (list a (map (lambda (x) (* x x)) r) (string-ref \"ab\" a)))))
		   (apply f '(1 2 3)))
		 (eval '(cons (string->symbol \"x\") (symbol->string 'y)))" stress=1,verify=1
	check 'errors name their cause' evaluates \
		$'error: not a pair: 5\nerror: unbound variable: x\nerror: integer overflow\nerror: no 1' \
		'(car 5) x (* 4611686018427387903 2) (error "no" 1)'
	check 'a full heap is an error that can be caught' evaluates $'#<out of memory>\n1000' \
		"(try (lambda () (let grow ((l '())) (grow (cons (make-vector 100) l)))) (lambda (e) e))
		 (length (iota 1000))"
}

# ports.scm opens more files than this, so it also shows that running out makes it collect.
ulimit -n 256
under_stress
at_size
language
finish
