/* Scalar and vector types. Any thread. */
#include "proto/element.h"

#include "proto/opencl.h"

#include <CL/cl_half.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define NAMES(base)                                                                                                    \
    {                                                                                                                  \
        base, base "2", base "3", base "4", base "8", base "16"                                                        \
    }

static const unsigned widths[ELEMENT_WIDTH_COUNT] = {1, 2, 3, 4, 8, 16};

static const struct {
    const char *names[ELEMENT_WIDTH_COUNT];
    size_t size;
    int64_t least;
    uint64_t most;
} scalars[SCALAR_COUNT] = {
    [SCALAR_NONE] = {{""}, 1, 0, UINT8_MAX},
    [SCALAR_CHAR] = {NAMES("char"), 1, INT8_MIN, INT8_MAX},
    [SCALAR_UCHAR] = {NAMES("uchar"), 1, 0, UINT8_MAX},
    [SCALAR_SHORT] = {NAMES("short"), 2, INT16_MIN, INT16_MAX},
    [SCALAR_USHORT] = {NAMES("ushort"), 2, 0, UINT16_MAX},
    [SCALAR_INT] = {NAMES("int"), 4, INT32_MIN, INT32_MAX},
    [SCALAR_UINT] = {NAMES("uint"), 4, 0, UINT32_MAX},
    [SCALAR_LONG] = {NAMES("long"), 8, INT64_MIN, INT64_MAX},
    [SCALAR_ULONG] = {NAMES("ulong"), 8, 0, UINT64_MAX},
    [SCALAR_HALF] = {NAMES("half"), 2, 0, 0},
    [SCALAR_FLOAT] = {NAMES("float"), 4, 0, 0},
    [SCALAR_DOUBLE] = {NAMES("double"), 8, 0, 0},
};

static unsigned width_index(element_type element)
{
    return element ? (element - 1) % ELEMENT_WIDTH_COUNT : 0;
}

element_type element_named(const char *name)
{
    for (element_type element = 1; element <= ELEMENT_LAST; element++)
        if (strcmp(element_name(element), name) == 0)
            return element;
    return 0;
}

const char *element_name(element_type element)
{
    return scalars[element_scalar(element)].names[width_index(element)];
}

enum scalar element_scalar(element_type element)
{
    return (enum scalar)((element + ELEMENT_WIDTH_COUNT - 1) / ELEMENT_WIDTH_COUNT);
}

unsigned element_width(element_type element)
{
    return widths[width_index(element)];
}

size_t element_size(element_type element)
{
    unsigned width = element_width(element);

    return scalar_size(element_scalar(element)) * (width == 3 ? 4 : width);
}

const char *scalar_name(enum scalar scalar)
{
    return scalars[scalar].names[0];
}

size_t scalar_size(enum scalar scalar)
{
    return scalars[scalar].size;
}

static double real_of(struct number number)
{
    if (number.kind == NUMBER_REAL)
        return number.as_real;
    return number.kind == NUMBER_SIGNED ? (double)number.as_signed : (double)number.as_unsigned;
}

/* The header's own conversion shifts a sign bit into an int's, which C leaves undefined. */
static float half_value(cl_half bits)
{
    const cl_half sign = 0x8000;

    return copysignf(cl_half_to_float(bits & (sign - 1)), bits & sign ? -1.0F : 1.0F);
}

static bool store_real(enum scalar scalar, double real, void *place)
{
    union {
        cl_half as_half;
        float as_float;
        double as_double;
    } value = {.as_double = real};

    if (scalar == SCALAR_HALF)
        value.as_half = cl_half_from_double(real, CL_HALF_RTE);
    else if (scalar == SCALAR_FLOAT)
        value.as_float = (float)real;
    memcpy(place, &value, scalar_size(scalar));
    return isinf(real) || !isinf(scalar_load(scalar, place).as_real);
}

bool scalar_store(enum scalar scalar, struct number number, void *place)
{
    if (scalar >= SCALAR_HALF)
        return store_real(scalar, real_of(number), place);
    if (number.kind == NUMBER_REAL) {
        /* Past 2^53 a real may already differ from the integer that the user wrote. */
        if (!(fabs(number.as_real) <= 0x1p53) || (double)(int64_t)number.as_real != number.as_real)
            return false;
        number = (struct number){NUMBER_SIGNED, .as_signed = (int64_t)number.as_real};
    }
    bool negative = number.kind == NUMBER_SIGNED && number.as_signed < 0;
    if (negative ? number.as_signed < scalars[scalar].least : number.as_unsigned > scalars[scalar].most)
        return false;
    memcpy(place, &number.as_unsigned, scalar_size(scalar));
    return true;
}

struct number scalar_load(enum scalar scalar, const void *place)
{
    union {
        uint64_t bits;
        cl_half as_half;
        float as_float;
        double as_double;
    } value = {0};

    memcpy(&value, place, scalar_size(scalar));
    if (scalar == SCALAR_HALF)
        return (struct number){NUMBER_REAL, .as_real = half_value(value.as_half)};
    if (scalar > SCALAR_HALF)
        return (struct number){NUMBER_REAL, .as_real = scalar == SCALAR_FLOAT ? value.as_float : value.as_double};
    if (scalars[scalar].least == 0)
        return (struct number){NUMBER_UNSIGNED, .as_unsigned = value.bits};
    uint64_t sign = UINT64_C(1) << (scalar_size(scalar) * CHAR_BIT - 1);
    return (struct number){NUMBER_SIGNED, .as_unsigned = (value.bits ^ sign) - sign};
}
