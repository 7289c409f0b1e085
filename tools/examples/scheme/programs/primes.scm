; SPDX-License-Identifier: MIT
; primes.scm N: finds the Nth prime with a sieve of lazy streams, whose tails are closures.
(define (from n) (cons n (lambda () (from (+ n 1)))))
(define (without p s)
  (if (= (remainder (car s) p) 0)
      (without p ((cdr s)))
      (cons (car s) (lambda () (without p ((cdr s)))))))
(let sieve ((s (from 2)) (n (car arguments)))
  (if (= n 1) (print (car s)) (sieve (without (car s) s) (- n 1))))
