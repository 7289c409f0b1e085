; SPDX-License-Identifier: MIT
; queens.scm N: lists every way to place N queens on an N by N board, and prints how many there are.
(define n (car arguments))
(define (safe? column placed distance)
  (or (null? placed)
      (let ((gap (- column (car placed))))
        (and (not (= (* gap (- gap distance) (+ gap distance)) 0))
             (safe? column (cdr placed) (+ distance 1))))))
(define (solve column placed found)
  (cond ((= (length placed) n) (cons placed found))
        ((= column n) found)
        (else (solve (+ column 1) placed
                     (if (safe? column placed 1) (solve 0 (cons column placed) found) found)))))
(print (length (solve 0 '() '())))
