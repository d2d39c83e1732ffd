/* Numbers as text, in the C locale. Any thread. */
#pragma once

#include "proto/element.h"

enum { NUMERAL_SIZE = 32 };

/* Writes the fewest digits that read back as the same value of the type, or NaN or [-]Infinity. Returns the length. */
size_t numeral_format(enum scalar scalar, struct number number, char text[NUMERAL_SIZE]);

/* Reads all of `text` as strtod would, but a whole number exactly. */
bool numeral_parse(const char *text, struct number *number);
