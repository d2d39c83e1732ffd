/* NumPy's .npy format, versions 1 to 3: a Python dictionary that gives the type, order and shape, and then the data. */
#include "client/cli/array.h"
#include "client/cli/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { VERSION_AT = sizeof MAGIC - 1, LENGTH_AT = VERSION_AT + 2, HEADER_ALIGNMENT = 64 };

/* The first that has a scalar is the one to write. */
static const struct dtype {
    const char *code, *type;
} dtypes[] = {
    {"i1", "char"},   {"u1", "uchar"}, {"i2", "short"},  {"u2", "ushort"},   {"i4", "int"},
    {"u4", "uint"},   {"i8", "long"},  {"u8", "ulong"},  {"f2", "half"},     {"f4", "float"},
    {"f8", "double"}, {"b1", "uchar"}, {"c8", "float2"}, {"c16", "double2"}, {0},
};

struct npy {
    const char *name;
    const telecl_type *type; /* NULL for records */
    bool is_big_endian, is_fortran;
    struct shape shape;
    size_t length; /* in elements of `type` */
    const char *data;
    size_t size;
};

bool npy_is(struct input input)
{
    return input.size >= VERSION_AT && memcmp(input.data, MAGIC, VERSION_AT) == 0;
}

/* Returns the start of a key's value. The keys are sorted, so a record's field of the same name comes before. */
static const char *find_value(const struct npy *npy, const char *header, const char *key)
{
    const char *found = NULL;

    for (const char *at = header; (at = strstr(at + 1, key));) {
        const char *colon = at + strlen(key) + strspn(at + strlen(key), "'\" ");
        if (*colon == ':')
            found = colon + 1 + strspn(colon + 1, " ");
    }
    if (!found)
        die(OUTCOME_USAGE, "%s: its header has no \"%s\"", npy->name, key);
    return found;
}

static void read_dtype(struct npy *npy, const char *value)
{
    const char *code = value + strspn(value, "'\"<>|=");
    int length = (int)strcspn(code, "'\"");

    if (*value == '[' && !strstr(value, "'>") && !strstr(value, "'|O"))
        return;
    npy->is_big_endian = memchr(value, '>', (size_t)(code - value));
    for (const struct dtype *dtype = dtypes; dtype->code; dtype++)
        if (strncmp(dtype->code, code, (size_t)length) == 0 && !dtype->code[length])
            npy->type = telecl_type_named(dtype->type);
    if (!npy->type)
        die(OUTCOME_USAGE, "%s: its dtype, %.*s, is no type of numbers that OpenCL has", npy->name, length, code);
}

static void read_shape(struct npy *npy, const char *value)
{
    bool fits = *value == '(';

    npy->length = 1;
    for (char *end; fits && *(value += strspn(value, "(, L")) != ')'; value = end) {
        size_t length = strtoul(value, &end, 10);
        fits = isdigit((unsigned char)*value) && npy->shape.count < MOST_DIMENSIONS &&
               !__builtin_mul_overflow(npy->length, length, &npy->length);
        if (fits)
            npy->shape.lengths[npy->shape.count++] = length;
    }
    if (!fits)
        die(OUTCOME_USAGE, "%s: the shape in its header is malformed", npy->name);
}

static struct npy read_header(struct input input)
{
    struct npy npy = {.name = input.name};
    uint32_t length = 0;

    if (!npy_is(input) || input.size < LENGTH_AT + sizeof length)
        die(OUTCOME_USAGE, "%s: it does not start like a .npy file; for raw bytes say @raw:%s", input.name, input.name);
    size_t start = LENGTH_AT + (input.data[VERSION_AT] == 1 ? sizeof(uint16_t) : sizeof length);
    memcpy(&length, input.data + LENGTH_AT, start - LENGTH_AT);
    if (input.data[VERSION_AT] < 1 || input.data[VERSION_AT] > 3 || !length || length > input.size - start ||
        input.data[start] != '{')
        die(OUTCOME_USAGE, "%s: its header is cut short, or of an unknown version", input.name);
    char *header = allocated(strndup(input.data + start, length));
    read_dtype(&npy, find_value(&npy, header, "descr"));
    read_shape(&npy, find_value(&npy, header, "shape"));
    npy.is_fortran = *find_value(&npy, header, "fortran_order") == 'T' && npy.shape.count > 1;
    free(header);
    npy.data = input.data + start + length;
    npy.size = input.size - start - length;
    if (!npy.length)
        die(OUTCOME_USAGE, "%s: the array is empty", input.name);
    if (npy.size % npy.length || (npy.type && npy.size / npy.length != npy.type->size))
        die(OUTCOME_USAGE,
            "%s: %zu bytes follow its header, which are not its %zu elements; it is cut short, or holds several arrays",
            input.name, npy.size, npy.length);
    return npy;
}

/* Where the element that is `index` in row-major order lies. */
static size_t place_of(const struct npy *npy, size_t index)
{
    size_t place = 0;

    if (!npy->is_fortran)
        return index;
    for (size_t i = npy->shape.count; i--; index /= npy->shape.lengths[i])
        place = place * npy->shape.lengths[i] + index % npy->shape.lengths[i];
    return place;
}

static void convert(struct array *array, const struct npy *npy)
{
    size_t size = npy->type->scalar_size;
    char swapped[sizeof(double)];

    for (size_t i = 0; i < npy->length; i++)
        for (size_t part = 0; part < npy->type->width; part++) {
            const char *scalar = npy->data + place_of(npy, i) * npy->type->size + part * size;
            for (size_t at = 0; npy->is_big_endian && at < size; at++)
                swapped[at] = scalar[size - 1 - at];
            if (telecl_scalar_convert(array->type, array_add_scalar(array), npy->type,
                                      npy->is_big_endian ? swapped : scalar))
                die(OUTCOME_USAGE, "%s: element %zu: %s", npy->name, i, telecl_error());
        }
}

static void check_vectors(const telecl_type *type, const struct npy *npy)
{
    size_t last = npy->shape.count > 1 ? npy->shape.lengths[npy->shape.count - 1] : type->width;

    if (npy->type->width == 2 && type->width != 2)
        die(OUTCOME_USAGE, "%s: its numbers are complex, and the parameter is %s, not a vector of 2", npy->name,
            type->name);
    if (npy->type->width == 1 && (last % type->width || npy->length % type->width))
        die(OUTCOME_USAGE, "%s: its rows of %zu numbers are no whole number of %s", npy->name,
            last % type->width ? last : npy->length, type->name);
}

void npy_read(struct array *array, struct input input)
{
    struct npy npy = read_header(input);
    const telecl_type *type = array->type;
    bool is_reordered = npy.is_fortran || npy.is_big_endian;

    if (type && !npy.type)
        die(OUTCOME_USAGE, "%s: it holds records, and the parameter takes %s", input.name, type->name);
    if (!type && is_reordered)
        die(OUTCOME_USAGE, "%s: bytes for a struct must be little-endian and in C order", input.name);
    if (type) {
        check_vectors(type, &npy);
        array->shape = npy.shape;
        if (npy.type->width == 2 && array->shape.count < MOST_DIMENSIONS)
            array->shape.lengths[array->shape.count++] = 2;
    }
    if (type && (is_reordered || type->width == 3 || strcmp(type->scalar, npy.type->scalar) != 0)) {
        convert(array, &npy);
        return;
    }
    array->data = npy.data;
    array->size = npy.size;
}

static struct shape shape_of(const struct array *array)
{
    const telecl_type *type = array->type;

    return array->shape.count ? array->shape
                              : (struct shape){{array->size / type->size, type->width}, type->width > 1 ? 2 : 1};
}

void npy_write(const struct array *array, FILE *stream)
{
    const telecl_type *type = array->type;
    const struct dtype *dtype = dtypes;
    struct shape shape = shape_of(array);
    char header[1024];

    while (strcmp(dtype->type, type->scalar) != 0)
        dtype++;
    int length = sprintf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                         type->scalar_size > 1 ? '<' : '|', dtype->code);
    for (size_t i = 0; i < shape.count; i++)
        length += sprintf(header + length, "%s%zu", i ? ", " : "", shape.lengths[i]);
    length += sprintf(header + length, "%s), }", shape.count == 1 ? "," : "");
    int start = LENGTH_AT + sizeof(uint16_t),
        padded = (start + length) / HEADER_ALIGNMENT * HEADER_ALIGNMENT + HEADER_ALIGNMENT - start;
    fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded % 256, padded / 256, padded - 1, header);
    if (type->width != 3)
        fwrite(array->data, 1, array->size, stream);
    for (size_t at = 0; type->width == 3 && at < array->size; at += type->size)
        fwrite(array->data + at, type->scalar_size, 3, stream);
}
