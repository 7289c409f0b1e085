; SPDX-License-Identifier: MIT
; weak.scm N: a weak table holds two chains of N entries, in which each value leads to the next key.
; One chain hangs from a live key. The other dies whole, although its values point to their keys.
(define table (make-weak-table))
(define (chain key n)
  (when (> n 0)
    (let ((next (vector n)))
      (table-set! table key (cons key next))
      (chain next (- n 1)))))
(define head (vector))
(chain head (car arguments))
(chain (vector) (car arguments))
(collect-garbage)
(define before (table-count table))
(set! head #f)
(collect-garbage)
(print before (table-count table))
