/* OpenCL's scalar and vector types, and exact conversion of numbers to and from them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum scalar {
    SCALAR_NONE,
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_SHORT,
    SCALAR_USHORT,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_COUNT,
};

/* A scalar and a width, packed as it travels. Every value up to ELEMENT_LAST is valid; 0 means plain bytes. */
typedef uint32_t element_type;

enum { ELEMENT_WIDTH_COUNT = 6, ELEMENT_LAST = (SCALAR_COUNT - 1) * ELEMENT_WIDTH_COUNT };

/* The element of a name such as "float4", or 0. */
element_type element_named(const char *name);

/* "" for plain bytes. */
const char *element_name(element_type element);
enum scalar element_scalar(element_type element);
unsigned element_width(element_type element);

/* Bytes from one element to the next: a vector of 3 takes the room of 4. Plain bytes have size 1. */
size_t element_size(element_type element);

const char *scalar_name(enum scalar scalar);
size_t scalar_size(enum scalar scalar);

/* Any value of any scalar type. */
struct number {
    enum { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_REAL } kind;
    union {
        int64_t as_signed;
        uint64_t as_unsigned;
        double as_real;
    };
};

/* Stores a number at `place`, which need not be aligned. Returns false if the type cannot hold it: it is out of
 * range, or has a fraction and the type is an integer. Reals round to the nearest. */
bool scalar_store(enum scalar scalar, struct number number, void *place);
struct number scalar_load(enum scalar scalar, const void *place);
