// SPDX-License-Identifier: MIT
/* Arithmetic on 63-bit integers, which are immediates and never allocate. */
#include <inttypes.h>

#include "scheme.h"

static intptr_t in_range(__int128 number)
{
	if (number < INTEGER_MIN || number > INTEGER_MAX)
		fail("integer overflow", UNBOUND);
	return (intptr_t)number;
}

static value add(value *args, int count)
{
	__int128 sum = 0;

	for (int i = 0; i < count; i++)
		sum += integer_of(args[i]);
	return make_integer(in_range(sum));
}

static value subtract(value *args, int count)
{
	__int128 difference = count > 1 ? integer_of(args[0]) : 0;

	for (int i = count > 1; i < count; i++)
		difference -= integer_of(args[i]);
	return make_integer(in_range(difference));
}

static value multiply(value *args, int count)
{
	intptr_t product = 1;

	for (int i = 0; i < count; i++)
		product = in_range((__int128)product * integer_of(args[i]));
	return make_integer(product);
}

static intptr_t divisor_of(value v)
{
	if (!integer_of(v))
		fail("division by zero", UNBOUND);
	return integer_of(v);
}

static value quotient(value *args, int count)
{
	return make_integer(in_range(integer_of(args[0]) / divisor_of(args[1])));
}

static value remainder_of(value *args, int count)
{
	return make_integer(integer_of(args[0]) % divisor_of(args[1]));
}

static value modulo(value *args, int count)
{
	intptr_t divisor = divisor_of(args[1]);

	return make_integer((integer_of(args[0]) % divisor + divisor) % divisor);
}

enum order {
	LESS = 1,
	SAME = 2,
	MORE = 4
};

static value in_order(const value *args, int count, int allowed)
{
	for (int i = 1; i < count; i++) {
		intptr_t a = integer_of(args[i - 1]), b = integer_of(args[i]);

		if (!(allowed & (a < b ? LESS : a == b ? SAME : MORE)))
			return FALSE;
	}
	return TRUE;
}

static value less(value *args, int count)
{
	return in_order(args, count, LESS);
}

static value at_most(value *args, int count)
{
	return in_order(args, count, LESS | SAME);
}

static value same(value *args, int count)
{
	return in_order(args, count, SAME);
}

static value at_least(value *args, int count)
{
	return in_order(args, count, MORE | SAME);
}

static value more(value *args, int count)
{
	return in_order(args, count, MORE);
}

static value is_number(value *args, int count)
{
	return make_boolean(is_integer(args[0]));
}

static value number_to_string(value *args, int count)
{
	char text[24];

	return make_string(text, sprintf(text, "%" PRIdPTR, integer_of(args[0])));
}

static value string_to_number(value *args, int count)
{
	const struct string *string = expect(args[0], STRING);
	value number;

	return parse_integer(string->text, &number) ? number : FALSE;
}

static value character_to_integer(value *args, int count)
{
	if (!is_character(args[0]))
		fail("not a character:", args[0]);
	return make_integer((intptr_t)(args[0] >> 8));
}

const struct primitive number_primitives[] = {
	{ "+", add, 0, ANY },
	{ "-", subtract, 1, ANY },
	{ "*", multiply, 0, ANY },
	{ "quotient", quotient, 2, 2 },
	{ "remainder", remainder_of, 2, 2 },
	{ "modulo", modulo, 2, 2 },
	{ "<", less, 2, ANY },
	{ "<=", at_most, 2, ANY },
	{ "=", same, 2, ANY },
	{ ">=", at_least, 2, ANY },
	{ ">", more, 2, ANY },
	{ "number?", is_number, 1, 1 },
	{ "number->string", number_to_string, 1, 1 },
	{ "string->number", string_to_number, 1, 1 },
	{ "char->integer", character_to_integer, 1, 1 },
	{},
};
