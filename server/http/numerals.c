/* Prints numbers. printf is ten times slower than this, and does not know when it has printed enough. Any thread. */
#include "server/http/numerals.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past this, readers that hold numbers as doubles lose digits. */
#define LARGEST_EXACT (UINT64_C(1) << 53)

enum { LONGEST = 32, EXACT_POWERS = 23 };

/* Appends `digits` with a point before the last `decimals` of them. */
static void add_decimal(struct bytes *out, bool negative, uint64_t digits, int decimals)
{
    char text[LONGEST], *start = text + sizeof text;

    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place && place == decimals)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (negative)
        *--start = '-';
    bytes_add(out, start, (size_t)(text + sizeof text - start));
}

static void add_integer(struct bytes *out, bool negative, uint64_t magnitude)
{
    bytes_add(out, "\"", magnitude > LARGEST_EXACT);
    add_decimal(out, negative, magnitude, 0);
    bytes_add(out, "\"", magnitude > LARGEST_EXACT);
}

static bool reads_back(enum scalar scalar, double written, double real)
{
    uint8_t stored[sizeof(double)];

    if (scalar == SCALAR_FLOAT)
        return (float)written == (float)real;
    return scalar_store(scalar, (struct number){NUMBER_REAL, .as_real = written}, stored) &&
           scalar_load(scalar, stored).as_real == real;
}

/* An integer up to 2^53 over an exact power of ten is rounded just as a parser rounds those digits. */
static bool add_plain_real(struct bytes *out, enum scalar scalar, double real)
{
    double magnitude = fabs(real), scale = 1;

    for (int decimals = 0; decimals < EXACT_POWERS && magnitude * scale < 1e15; decimals++) {
        uint64_t digits = (uint64_t)(magnitude * scale + 0.5);

        if (reads_back(scalar, (double)digits / scale, magnitude)) {
            add_decimal(out, real < 0, digits, decimals);
            return true;
        }
        scale *= 10;
    }
    return false;
}

static void add_real(struct bytes *out, enum scalar scalar, double real)
{
    char text[LONGEST];

    if (isnan(real) || isinf(real)) {
        bytes_add_text(out, isnan(real) ? "\"NaN\"" : real > 0 ? "\"Infinity\"" : "\"-Infinity\"");
    } else if (real == 0) {
        bytes_add_text(out, signbit(real) ? "-0.0" : "0");
    } else if (fabs(real) < 1e-7 || !add_plain_real(out, scalar, real)) {
        int digits = scalar == SCALAR_DOUBLE ? DBL_DIG : FLT_DIG;

        do
            snprintf(text, sizeof text, "%.*g", digits++, real);
        while (digits <= DBL_DECIMAL_DIG && !reads_back(scalar, strtod(text, NULL), real));
        bytes_add_text(out, text);
    }
}

void numerals_add(struct bytes *out, enum scalar scalar, struct number number)
{
    bool negative = number.kind == NUMBER_SIGNED && number.as_signed < 0;

    if (number.kind == NUMBER_REAL)
        add_real(out, scalar, number.as_real);
    else
        add_integer(out, negative, negative ? 0 - number.as_unsigned : number.as_unsigned);
}
