; SPDX-License-Identifier: MIT
; words.scm N: files the squares below N^2 under their last digit, as text, and joins each group.
(define groups (make-table))
(let loop ((i 0))
  (when (< i (car arguments))
    (let* ((word (number->string (* i i)))
           (end (string-length word))
           (key (substring word (- end 1) end)))
      (table-set! groups key (string-append (table-ref groups key "") word)))
    (loop (+ i 1))))
(print (vector (table-count groups) (string-length (table-ref groups "1"))))
