; SPDX-License-Identifier: MIT
; ports.scm N FILE: opens N ports and closes none. Each is dropped by an error, and its finalizer
; closes it. The line that is written to FILE gets there only when that happens.
(define path (car (cdr arguments)))
(write '(written "late" #(1)) (open-output-file path))
(let loop ((n (car arguments)))
  (when (> n 0)
    (loop (try (lambda () (+ 1 (raise (cons n (open-input-file path)))))
               (lambda (condition) (- (car condition) 1))))))
(collect-garbage)
(define still-open (open-port-count))
(print still-open (read (open-input-file path)))
