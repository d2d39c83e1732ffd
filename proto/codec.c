/* Encodes, decodes and prints records. Any thread. */
#include "proto/codec.h"

#include <inttypes.h>
#include <stdalign.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied to the wire as they are");

struct any_record {
    alignas(max_align_t) uint8_t room[CODEC_LARGEST_RECORD];
};

static bool has_length(const struct field *field)
{
    return field->kind == FIELD_BYTES || field->kind == FIELD_TEXT || field->kind == FIELD_IDS ||
           field->kind == FIELD_LIST;
}

static const void *member_of(const void *record, const struct field *field)
{
    return (const uint8_t *)record + field->offset;
}

static struct slice contents_of(const struct field *field, const void *member)
{
    return field->kind == FIELD_TEXT ? slice_of_text(*(const char *const *)member) : *(const struct slice *)member;
}

static cl_int check_field(const struct field *field, const void *member, struct failure *failure)
{
    if (field->kind == FIELD_NESTED)
        return codec_check(field->shape(), member, failure);
    if (field->kind == FIELD_U32 && *(const uint32_t *)member > field->bound)
        return fail(failure, CL_INVALID_VALUE, "%s: %" PRIu32 " is not in the range 0 to %" PRIu32, field->name,
                    *(const uint32_t *)member, field->bound);
    if (has_length(field) && contents_of(field, member).size > field->bound)
        return fail(failure, STATUS_TOO_LARGE, "%s: %zu bytes exceed the limit of %" PRIu32, field->name,
                    contents_of(field, member).size, field->bound);
    return CL_SUCCESS;
}

cl_int codec_check(const struct shape *shape, const void *record, struct failure *failure)
{
    cl_int status = CL_SUCCESS;

    for (size_t i = 0; !status && i < shape->count; i++)
        status = check_field(&shape->fields[i], member_of(record, &shape->fields[i]), failure);
    return status;
}

void codec_encode(struct bytes *out, const struct shape *shape, const void *record)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        const void *member = member_of(record, field);

        if (field->kind == FIELD_NESTED) {
            codec_encode(out, field->shape(), member);
        } else if (has_length(field)) {
            struct slice contents = contents_of(field, member);
            uint32_t length = (uint32_t)contents.size;

            bytes_add(out, &length, sizeof length);
            bytes_add_slice(out, contents);
            /* A text ends in a NUL on the wire too, so that the reader can use it in place. */
            bytes_add(out, "", field->kind == FIELD_TEXT);
        } else {
            bytes_add(out, member, field->size);
        }
    }
}

static const void *take(struct slice *in, size_t size)
{
    const uint8_t *front = in->data;

    if (size > in->size || !front)
        return NULL;
    *in = (struct slice){front + size, in->size - size};
    return front;
}

static bool take_copy(struct slice *in, void *into, size_t size)
{
    const void *front = take(in, size);

    if (front)
        memcpy(into, front, size);
    return front != NULL;
}

static bool take_contents(struct slice *in, const struct field *field, void *member)
{
    uint32_t length;

    if (!take_copy(in, &length, sizeof length))
        return false;
    const char *data = take(in, (size_t)length + (field->kind == FIELD_TEXT));
    if (!data)
        return false;
    if (field->kind == FIELD_TEXT) {
        *(const char **)member = data;
        return memchr(data, '\0', (size_t)length + 1) == data + length;
    }
    *(struct slice *)member = (struct slice){data, length};
    return field->kind != FIELD_IDS || length % sizeof(object_id) == 0;
}

static cl_int check_items(struct slice list, const struct shape *shape, struct failure *failure)
{
    struct any_record item;
    cl_int status = CL_SUCCESS;

    while (!status && list.size)
        status = codec_decode(&list, shape, &item, failure);
    return status;
}

static cl_int decode_field(struct slice *in, const struct field *field, void *member, struct failure *failure)
{
    if (field->kind == FIELD_NESTED)
        return codec_decode(in, field->shape(), member, failure);
    if (!(has_length(field) ? take_contents(in, field, member) : take_copy(in, member, field->size)))
        return fail(failure, STATUS_PROTOCOL, "%s: the field is cut short or malformed", field->name);
    cl_int status = check_field(field, member, failure);
    if (!status && field->kind == FIELD_LIST)
        return check_items(*(struct slice *)member, field->shape(), failure);
    return status;
}

cl_int codec_decode(struct slice *in, const struct shape *shape, void *record, struct failure *failure)
{
    cl_int status = CL_SUCCESS;

    for (size_t i = 0; !status && i < shape->count; i++)
        status = decode_field(in, &shape->fields[i], (uint8_t *)record + shape->fields[i].offset, failure);
    return status;
}

bool codec_parse(struct slice in, const struct shape *shape, void *record)
{
    return codec_next(&in, shape, record) && in.size == 0;
}

bool codec_next(struct slice *list, const struct shape *shape, void *item)
{
    struct failure ignored;

    return list->size && codec_decode(list, shape, item, &ignored) == CL_SUCCESS;
}

size_t codec_count(struct slice list, const struct shape *shape)
{
    struct any_record item;
    size_t count = 0;

    while (codec_next(&list, shape, &item))
        count++;
    return count;
}

static void print_value(struct bytes *out, const struct field *field, const void *member)
{
    const uint64_t *numbers = member;

    if (has_length(field))
        bytes_printf(out, "(%zu bytes)", contents_of(field, member).size);
    else if (field->kind == FIELD_U32)
        bytes_printf(out, "%" PRIu32, *(const uint32_t *)member);
    else if (field->kind == FIELD_I32)
        bytes_printf(out, "%" PRId32, *(const int32_t *)member);
    else if (field->kind == FIELD_U64)
        bytes_printf(out, "%" PRIu64, numbers[0]);
    else if (field->kind == FIELD_TRIPLE)
        bytes_printf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64, numbers[0], numbers[1], numbers[2]);
    else
        bytes_add_text(out, numbers[0] ? id_format(numbers[0]).text : "none");
}

void codec_print(struct bytes *out, const struct shape *shape, const void *record)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->kind == FIELD_NESTED) {
            codec_print(out, field->shape(), member_of(record, field));
        } else {
            bytes_printf(out, " %s=", field->name);
            print_value(out, field, member_of(record, field));
        }
    }
}
