#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the examples under each collector and compares what they print with known results.
#
#   examples.sh BUILD_DIR
set -u
top=$(dirname "$(realpath "$0")")/..
examples=${1:?usage: examples.sh BUILD_DIR}/examples
programs=$top/tools/examples/scheme/programs
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
count=0 failures=0

# with OPTIONS COMMAND...
with()
{
	GCHEAP_OPTIONS=${GCHEAP_OPTIONS-},$1 timeout 10m "${@:2}" 2>&1
}

# expect NAME WANTED GOT
expect()
{
	count=$((count + 1))
	if [[ $3 == "$2" ]]; then
		echo "ok $count $1"
	else
		printf 'wanted:\n%s\ngot:\n%s\n' "$2" "$3" | sed 's/^/# /'
		echo "not ok $count $1"
		failures=$((failures + 1))
	fi
}

# collects CYCLES OPTIONS COMMAND...: its output, with a complaint if it failed or ran fewer cycles.
collects()
{
	local cycles

	: >"$work/log"
	with "log=$work/log,$2" "${@:3}" || echo "exit status $?"
	cycles=$(tail -n 1 "$work/log")
	cycles=${cycles#GC(} cycles=${cycles%%)*}
	((${cycles:--1} >= $1)) || echo "only ${cycles:-no} cycles"
}

# program CYCLES OPTIONS WANTED NAME ARGUMENT...
program()
{
	expect "$4 $5 $2" "$3" "$(collects "$1" "$2" "$examples/scheme" "$programs/$4.scm" "${@:5}")"
}

# evaluates NAME WANTED TEXT [OPTIONS]
evaluates()
{
	expect "$1" "$2" "$(with "max=16m,${4-}" "$examples/scheme" <<<"$3")"
}

# Every allocation runs a cycle here, so the inputs are tiny.
under_stress()
{
	local options=collector=$1,max=16m,stress=1,verify=1

	program 100 "$options" '3 6' trees 2
	program 100 "$options" 0 queens 2
	program 100 "$options" 5 primes 3
	program 100 "$options" '#(3 1)' words 3
	program 100 "$options" '3 0' weak 3
	program 100 "$options" '0 (written late #(1))' ports 2 "$work/port"
}

# These allocate several times the heap's size.
at_size()
{
	local options=collector=$1,max=16m

	expect "first $options" 'sum 9999499500' "$(collects 2 "$options" "$examples/first")"
	program 2 "$options" '32767 491505' trees 15
	program 1 "$options" 352 queens 9
	program 2 "$options" 7919 primes 1000
	program 2 "$options" '#(6 15074)' words 10000
	program 1 "$options" '10000 0' weak 10000
	program 1 "$options" '0 (written late #(1))' ports 3000 "$work/port"
}

language()
{
	evaluates 'tail calls take no stack' 'done' \
		"(let loop ((n 1000000)) (cond ((= n 0) 'done) (else (and #t (loop (- n 1))))))"
	evaluates 'closures share their variables' '(1 2 1)' \
		'(define (counter) (define n 0) (lambda () (set! n (+ n 1)) n))
		 (let ((a (counter))) (list (a) (a) ((counter))))'
	evaluates 'the library and the other forms, under stress' $'(1 (4 9) #\\b)\n(x . "y")' \
		"(letrec ((f (lambda (a . r) (list a (map (lambda (x) (* x x)) r) (string-ref \"ab\" a)))))
		   (apply f '(1 2 3)))
		 (eval '(cons (string->symbol \"x\") (symbol->string 'y)))" stress=1,verify=1
	evaluates 'errors name their cause' \
		$'error: not a pair: 5\nerror: unbound variable: x\nerror: integer overflow\nerror: no 1' \
		'(car 5) x (* 4611686018427387903 2) (error "no" 1)'
	evaluates 'a full heap is an error that can be caught' $'#<out of memory>\n1000' \
		"(try (lambda () (let grow ((l '())) (grow (cons (make-vector 100) l)))) (lambda (e) e))
		 (length (iota 1000))"
}

# ports.scm opens more files than this, so it also shows that running out makes it collect.
ulimit -n 256
echo 'TAP version 13'
for collector in zgc shenandoah g1 generational marksweep; do
	under_stress $collector
	at_size $collector
done
language
echo "1..$count"
((failures == 0))
