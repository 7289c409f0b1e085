/* SPDX-License-Identifier: MIT */
/* Rounding. Steps are powers of two, except in a division. */
#ifndef INPROC_LINUX_MATH_H
#define INPROC_LINUX_MATH_H

#define round_down(n, step)	 ((n) & ~((typeof(n))(step)-1))
#define round_up(n, step)	 ((((n)-1) | ((typeof(n))(step)-1)) + 1)
#define DIV_ROUND_UP(n, divisor) (((n) + (divisor)-1) / (divisor))

#endif
