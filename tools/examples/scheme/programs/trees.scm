; SPDX-License-Identifier: MIT
; trees.scm DEPTH: keeps one binary tree of 2^DEPTH - 1 pairs while it builds and drops DEPTH more.
(define (tree d) (if (= d 0) '() (cons (tree (- d 1)) (tree (- d 1)))))
(define (size t) (if (null? t) 0 (+ 1 (size (car t)) (size (cdr t)))))
(define depth (car arguments))
(define kept (tree depth))
(let loop ((i 0) (total 0))
  (if (< i depth)
      (loop (+ i 1) (+ total (size (tree depth))))
      (print (size kept) total)))
