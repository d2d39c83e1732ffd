/* Converts between JSON and elements. Any thread. */
#include "server/http/values.h"

#include "proto/numeral.h"
#include "server/http/document.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this, readers that hold numbers as doubles lose digits. */
#define LARGEST_EXACT (INT64_C(1) << 53)

/* A string holds a whole number in decimal, or one that JSON lacks. */
static bool read_spelled_number(const char *text, struct number *number)
{
    if (!numeral_parse(text, number) || strpbrk(text, "xX"))
        return false;
    if (number->kind == NUMBER_REAL && !text[strspn(text, "-0")])
        *number = (struct number){NUMBER_SIGNED};
    return number->kind != NUMBER_REAL || !isfinite(number->as_real);
}

bool values_read_number(const json_t *value, struct number *number)
{
    if (json_is_integer(value))
        *number = (struct number){NUMBER_SIGNED, .as_signed = json_integer_value(value)};
    else if (json_is_real(value))
        *number = (struct number){NUMBER_REAL, .as_real = json_real_value(value)};
    else
        return json_is_string(value) && read_spelled_number(json_string_value(value), number);
    return true;
}

struct reading {
    element_type element;
    enum scalar scalar;
    size_t scalar_size, count;
    struct bytes *out;
    struct failure *failure;
};

/* A failure's detail is built from the inside out: ": why", then each index, then the field. */
static cl_int read_scalar(struct reading *reading, const json_t *value)
{
    uint8_t *place = bytes_reserve(reading->out, 2 * reading->scalar_size);
    struct number number;

    if (!place)
        return fail_for_memory(reading->failure);
    if (!values_read_number(value, &number))
        return fail(reading->failure, CL_INVALID_VALUE, ": %s is not a number", document_excerpt(value).text);
    if (!scalar_store(reading->scalar, number, place))
        return fail(reading->failure, CL_INVALID_VALUE, ": %s does not fit in %s %s", document_excerpt(value).text,
                    reading->scalar == SCALAR_INT ? "an" : "a", scalar_name(reading->scalar));
    reading->out->size += reading->scalar_size;
    if (++reading->count % 3 == 0 && element_width(reading->element) == 3) {
        memset(place + reading->scalar_size, 0, reading->scalar_size);
        reading->out->size += reading->scalar_size;
    }
    return CL_SUCCESS;
}

static cl_int read_list(struct reading *reading, const json_t *list)
{
    const json_t *first = json_array_get(list, 0), *item;
    unsigned width = element_width(reading->element);
    size_t i;

    if (!json_is_array(first) && json_array_size(list) % width)
        return fail(reading->failure, CL_INVALID_VALUE, ": %zu numbers are no whole number of %s",
                    json_array_size(list), element_name(reading->element));
    json_array_foreach (list, i, item) {
        cl_int status;

        if (json_is_array(item) != json_is_array(first) || json_array_size(item) != json_array_size(first))
            status = fail(reading->failure, CL_INVALID_VALUE, ": %s differs in shape from the list's first item",
                          document_excerpt(item).text);
        else
            status = json_is_array(item) ? read_list(reading, item) : read_scalar(reading, item);
        if (status)
            return fail(reading->failure, status, "[%zu]%s", i, reading->failure->detail);
    }
    return CL_SUCCESS;
}

static cl_int read_base64(struct reading *reading, const json_t *text)
{
    size_t size = json_string_length(text);
    gnutls_datum_t decoded = {0};

    if (size &&
        gnutls_base64_decode2(&(gnutls_datum_t){slice_writable(slice_of_text(json_string_value(text))), (unsigned)size},
                              &decoded))
        return fail(reading->failure, CL_INVALID_VALUE, ": %s is neither a list nor base64",
                    document_excerpt(text).text);
    bytes_add(reading->out, decoded.data, decoded.size);
    gnutls_free(decoded.data);
    if (decoded.size % element_size(reading->element))
        return fail(reading->failure, CL_INVALID_VALUE, ": %u bytes are no whole number of %s", decoded.size,
                    element_name(reading->element));
    return reading->out->failed ? fail_for_memory(reading->failure) : CL_SUCCESS;
}

static struct reading reading_of(element_type element, struct bytes *out, struct failure *failure)
{
    return (struct reading){element, element_scalar(element), scalar_size(element_scalar(element)), 0, out, failure};
}

static cl_int name_field(cl_int status, const char *field, struct failure *failure)
{
    return status ? fail(failure, status, "%s%s", field, failure->detail) : CL_SUCCESS;
}

cl_int values_read(const json_t *data, element_type element, const char *field, struct bytes *out,
                   struct failure *failure)
{
    struct reading reading = reading_of(element, out, failure);

    if (json_is_string(data))
        return name_field(read_base64(&reading, data), field, failure);
    if (!json_is_array(data))
        return fail(failure, CL_INVALID_VALUE, "%s: %s is neither a list nor base64", field,
                    document_excerpt(data).text);
    if (!element)
        return fail(failure, CL_INVALID_VALUE, "%s: numbers need a \"type\", such as \"float\"", field);
    return name_field(read_list(&reading, data), field, failure);
}

cl_int values_read_element(const json_t *value, element_type element, const char *field, struct bytes *out,
                           struct failure *failure)
{
    struct reading reading = reading_of(element, out, failure);
    unsigned width = element_width(element);
    cl_int status = CL_SUCCESS;

    if (json_is_array(value) && (json_array_size(value) != width || json_is_array(json_array_get(value, 0))))
        return fail(failure, CL_INVALID_VALUE, "%s: %s is not one %s", field, document_excerpt(value).text,
                    element_name(element));
    if (json_is_array(value))
        return name_field(read_list(&reading, value), field, failure);
    for (unsigned i = 0; !status && i < width; i++)
        status = read_scalar(&reading, value);
    return name_field(status, field, failure);
}

static void write_base64(struct bytes *text, struct slice data)
{
    gnutls_datum_t encoded = {0};

    if (data.size && gnutls_base64_encode2(&(gnutls_datum_t){slice_writable(data), (unsigned)data.size}, &encoded))
        text->failed = true;
    bytes_add_text(text, "\"");
    bytes_add(text, encoded.data, encoded.size);
    bytes_add_text(text, "\"");
    gnutls_free(encoded.data);
}

static bool needs_quotes(struct number number)
{
    if (number.kind == NUMBER_REAL)
        return !isfinite(number.as_real);
    if (number.kind == NUMBER_SIGNED && number.as_signed < 0)
        return number.as_signed < -LARGEST_EXACT;
    return number.as_unsigned > LARGEST_EXACT;
}

static void write_number(struct bytes *text, enum scalar scalar, struct number number)
{
    char numeral[NUMERAL_SIZE];
    bool quoted = needs_quotes(number);

    bytes_add(text, "\"", quoted);
    bytes_add(text, numeral, numeral_format(scalar, number, numeral));
    bytes_add(text, "\"", quoted);
}

static void write_list(struct bytes *text, struct slice data, element_type element)
{
    enum scalar scalar = element_scalar(element);
    size_t width = element_width(element), step = element_size(element), size = scalar_size(scalar);

    bytes_add_text(text, "[");
    for (size_t at = 0; at + step <= data.size; at += step) {
        bytes_add(text, ", ", at ? 2 : 0);
        bytes_add(text, "[", width > 1);
        for (size_t i = 0; i < width; i++) {
            bytes_add(text, ", ", i ? 2 : 0);
            write_number(text, scalar, scalar_load(scalar, (const uint8_t *)data.data + at + i * size));
        }
        bytes_add(text, "]", width > 1);
    }
    bytes_add_text(text, "]");
}

json_t *values_json(struct slice data, element_type element)
{
    struct bytes text = {0};

    document_raw_open(&text);
    if (element)
        write_list(&text, data, element);
    else
        write_base64(&text, data);
    json_t *raw = document_raw(&text);
    bytes_free(&text);
    return raw;
}
