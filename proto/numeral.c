/* Prints and reads numbers. printf is ten times slower than this, and does not know when it has printed enough. Any
 * thread. */
#include "proto/numeral.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_POWERS = 23 };

/* Writes `digits` with a point before the last `decimals` of them. */
static size_t format_decimal(char *text, bool negative, uint64_t digits, int decimals)
{
    char room[NUMERAL_SIZE], *end = room + sizeof room - 1, *start = end;

    *end = '\0';
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place && place == decimals)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (negative)
        *--start = '-';
    memcpy(text, start, (size_t)(end - start) + 1);
    return (size_t)(end - start);
}

static bool reads_back(enum scalar scalar, double written, double real)
{
    uint8_t stored[sizeof(double)];

    if (scalar == SCALAR_FLOAT)
        return (float)written == (float)real;
    return scalar_store(scalar, (struct number){NUMBER_REAL, .as_real = written}, stored) &&
           scalar_load(scalar, stored).as_real == real;
}

/* An integer up to 2^53 over an exact power of ten is rounded just as a parser rounds those digits. Returns 0 if the
 * number needs an exponent. */
static size_t format_plain_real(char *text, enum scalar scalar, double real)
{
    double magnitude = fabs(real), scale = 1;

    for (int decimals = 0; magnitude >= 1e-7 && decimals < EXACT_POWERS && magnitude * scale < 1e15; decimals++) {
        uint64_t digits = (uint64_t)(magnitude * scale + 0.5);
        if (reads_back(scalar, (double)digits / scale, magnitude))
            return format_decimal(text, real < 0, digits, decimals);
        scale *= 10;
    }
    return 0;
}

static size_t format_real(char *text, enum scalar scalar, double real)
{
    if (!isfinite(real))
        return (size_t)(stpcpy(text, isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity") - text);
    if (real == 0)
        return (size_t)(stpcpy(text, signbit(real) ? "-0.0" : "0") - text);
    size_t length = format_plain_real(text, scalar, real);
    if (length)
        return length;
    /* Halves and subnormal numbers have few digits. */
    bool is_coarse = scalar == SCALAR_HALF || fabs(real) < FLT_MIN;
    int digits = is_coarse ? 1 : scalar == SCALAR_DOUBLE ? DBL_DIG : FLT_DIG;
    do
        length = (size_t)snprintf(text, NUMERAL_SIZE, "%.*g", digits++, real);
    while (digits <= DBL_DECIMAL_DIG && !reads_back(scalar, strtod(text, NULL), real));
    return length;
}

size_t numeral_format(enum scalar scalar, struct number number, char text[NUMERAL_SIZE])
{
    bool negative = number.kind == NUMBER_SIGNED && number.as_signed < 0;

    if (number.kind == NUMBER_REAL)
        return format_real(text, scalar, number.as_real);
    return format_decimal(text, negative, negative ? 0 - number.as_unsigned : number.as_unsigned, 0);
}

bool numeral_parse(const char *text, struct number *number)
{
    const char *digits = text + (text[0] == '-' || text[0] == '+');
    bool is_hexadecimal = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    int base = is_hexadecimal ? 16 : 10;
    char *end;

    errno = 0;
    if (text[0] == '-')
        *number = (struct number){NUMBER_SIGNED, .as_signed = strtoll(text, &end, base)};
    else
        *number = (struct number){NUMBER_UNSIGNED, .as_unsigned = strtoull(text, &end, base)};
    /* Only a real can hold the sign of -0. */
    if (digits[0] >= '0' && digits[0] <= '9' && !*end && !errno && (text[0] != '-' || number->as_signed))
        return true;
    errno = 0;
    *number = (struct number){NUMBER_REAL, .as_real = strtod(text, &end)};
    /* A NaN's sign and payload would not be printed again. */
    if (isnan(number->as_real))
        number->as_real = NAN;
    return end != text && !*end && !(errno && isinf(number->as_real));
}
