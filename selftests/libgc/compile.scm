;; SPDX-License-Identifier: GPL-2.0
;; Writes a module, compiles it with the optimizer on, loads the result and calls it.
(use-modules (ice-9 binary-ports) (rnrs bytevectors) (system base compile))

(define count (+ 1 (quotient (string->number (cadr (command-line))) 10)))

(define (name-of number)
  (string->symbol (format #f "step-~a" number)))

(define (definition number)
  `(define-public (,(name-of number) items)
     (let loop ((items items) (result '()))
       (match items
         (() (reverse result))
         (((? number? item) . rest) (loop rest (cons (list item ,number) result)))
         (((left right) . rest) (loop rest (cons (+ left (* right ,number)) result)))))))

(with-output-to-file "steps.scm"
  (lambda ()
    (write '(define-module (steps) #:use-module (ice-9 match)))
    (for-each (lambda (number) (write (definition number))) (iota count))))

(define compiled (compile-file "steps.scm" #:output-file "steps.go"))

(save-module-excursion (lambda () (load-compiled compiled)))
(format #t "~a bytes~%" (bytevector-length (call-with-input-file compiled get-bytevector-all)))
(for-each (lambda (number)
            (write ((module-ref (resolve-interface '(steps)) (name-of number)) '(1 (2 3) 4)))
            (newline))
          (iota count))
