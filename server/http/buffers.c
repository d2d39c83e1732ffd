/* The routes that make, inspect, fill, copy and delete buffers. The connection's thread. */
#include "server/http/buffers.h"

#include "proto/rules.h"
#include "server/http/values.h"

#include <inttypes.h>
#include <stdio.h>

/* In the order of their choices. */
static const cl_mem_flags KERNEL_ACCESS[] = {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
static const cl_mem_flags HOST_ACCESS[] = {0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS};
static const cl_mem_flags PLACEMENT[] = {0, CL_MEM_ALLOC_HOST_PTR};

static cl_mem_flags flags_of(const json_t *fields)
{
    return (fields_has(fields, "access") ? KERNEL_ACCESS[fields_choice(fields, "access", KERNEL_ACCESS_CHOICES)] : 0) |
           HOST_ACCESS[fields_choice(fields, "host_access", HOST_ACCESS_CHOICES)] |
           PLACEMENT[fields_choice(fields, "placement", PLACEMENT_CHOICES)];
}

#define CHOICE_OF(flags, kind) choice_of(flags, kind, COUNT_OF(kind), kind##_CHOICES)

static const char *choice_of(cl_mem_flags flags, const cl_mem_flags *meanings, size_t count, const char *const *choices)
{
    for (size_t i = 1; i < count; i++)
        if (flags & meanings[i])
            return choices[i];
    return choices[0];
}

static bool describe(struct request *request, object_id id, struct buffer_state *state)
{
    const struct pending *pending = exchange_call(request, (struct submission){COMMAND_OF(buffer_describe, id)});

    if (pending && !codec_parse(slice_of(&pending->result), buffer_state_shape(), state))
        request_fail(request, STATUS_PROTOCOL, "the worker's answer is malformed");
    return pending && !request->failure.status;
}

static json_t *buffer_json(struct request *request, object_id id)
{
    struct buffer_state state;

    if (!describe(request, id, &state))
        return NULL;
    return json_pack("{ss sI sI ss? ss ss ss ss? sI}", "id", id_format(id).text, "size", (json_int_t)state.size,
                     "length", (json_int_t)(state.size / element_size(state.element)), "type",
                     state.element ? element_name(state.element) : NULL, "access",
                     CHOICE_OF(state.flags, KERNEL_ACCESS), "host_access", CHOICE_OF(state.flags, HOST_ACCESS),
                     "placement", CHOICE_OF(state.flags, PLACEMENT), "parent",
                     state.parent ? id_format(state.parent).text : NULL, "offset", (json_int_t)state.offset);
}

static cl_int answer_with_buffer(struct request *request, object_id id)
{
    json_t *buffer = id ? buffer_json(request, id) : NULL;

    return request->failure.status ? request->failure.status : request_answer(request, buffer);
}

cl_int buffers_find(struct request *request, const json_t *fields, const char *field, struct place *place)
{
    *place = (struct place){.id = exchange_id(request, fields_text(fields, field), OBJECT_MEMORY, field)};
    if (!place->id)
        return request->failure.status;
    if (!describe(request, place->id, &place->state)) {
        if (request->failure.status == CL_INVALID_MEM_OBJECT)
            request_fail(request, CL_INVALID_MEM_OBJECT, "%s: the session has no buffer \"%s\"", field,
                         id_format(place->id).text);
        return request->failure.status;
    }
    place->size = place->state.size;
    place->element = place->state.element;
    return CL_SUCCESS;
}

static uint64_t rest_after(uint64_t offset, uint64_t size)
{
    return offset < size ? size - offset : 0;
}

cl_int buffers_find_place(struct request *request, const json_t *fields, struct place *place)
{
    if (buffers_find(request, fields, "buffer", place))
        return request->failure.status;
    place->offset = fields_count(fields, "offset", 0);
    place->size = fields_count(fields, "size", rest_after(place->offset, place->state.size));
    place->element = fields_element(fields, "type", place->element);
    return rules_check_range("offset", place->offset, place->size, place->state.size, &request->failure);
}

/* Sets `*size` from the fields "size" and "length". Where they and the size that it has are given, all must agree. */
static cl_int read_size(struct request *request, const json_t *fields, const char *prefix, element_type element,
                        bool is_given, uint64_t *size)
{
    static const char *const names[] = {"size", "length"};
    const uint64_t units[] = {1, element_size(element)};

    if (fields_has(fields, "length") && !element)
        return request_fail(request, STATUS_BAD_REQUEST, "%slength: it needs a \"type\"; or give \"size\" in bytes",
                            prefix);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t count = fields_count(fields, names[i], 0), bytes;

        if (!fields_has(fields, names[i]))
            continue;
        if (!count || __builtin_mul_overflow(count, units[i], &bytes))
            return request_fail(request, CL_INVALID_BUFFER_SIZE, "%s%s: no buffer has %" PRIu64, prefix, names[i],
                                count);
        if (is_given && bytes != *size)
            return request_fail(request, STATUS_BAD_REQUEST,
                                "%s%s: %" PRIu64 " contradicts the %" PRIu64 " bytes given", prefix, names[i], count,
                                *size);
        *size = bytes;
        is_given = true;
    }
    return CL_SUCCESS;
}

cl_int buffers_submit_new(struct request *request, const json_t *fields, const char *prefix,
                          struct buffer_create *create)
{
    const json_t *values = json_object_get(fields, "data");
    struct bytes data = {0};
    char field[FAILURE_DETAIL_SIZE];

    snprintf(field, sizeof field, "%sdata", prefix);
    create->context = ID_SESSION_CONTEXT;
    create->zeroed = true;
    cl_int status = values ? values_read(values, create->element, field, &data, &request->failure) : CL_SUCCESS;
    create->size = data.size;
    if (!status && !read_size(request, fields, prefix, create->element, values != NULL, &create->size)) {
        if (create->size)
            exchange_submit(
                request, (struct submission){OP_buffer_create, create, .payload = region_of_run(data.data, data.size)},
                (struct region){0});
        else if (values)
            request_fail(request, CL_INVALID_BUFFER_SIZE, "%s: a buffer cannot be empty", field);
        else
            request_fail(request, STATUS_BAD_REQUEST, "%ssize: one of \"size\", \"length\" and \"data\" is required",
                         prefix);
    }
    bytes_free(&data);
    return request->failure.status;
}

static cl_int submit_slice(struct request *request, const json_t *fields, object_id id)
{
    struct place parent;

    if (fields_exclude(fields, "data", "parent", &request->failure) || buffers_find(request, fields, "parent", &parent))
        return request->failure.status;
    struct buffer_slice slice = {id, parent.id, flags_of(fields), fields_count(fields, "offset", 0),
                                 .element = fields_element(fields, "type", parent.element)};
    slice.size = rest_after(slice.offset, parent.size);
    if (!read_size(request, fields, "", slice.element, false, &slice.size))
        exchange_submit(request, (struct submission){OP_buffer_slice, &slice}, (struct region){0});
    return request->failure.status;
}

cl_int api_buffer_create(struct request *request, json_t *fields)
{
    struct buffer_create create = {.id = exchange_new_id(request, OBJECT_MEMORY, false),
                                   .flags = flags_of(fields),
                                   .element = fields_element(fields, "type", 0)};

    if (fields_has(fields, "offset") && !fields_has(fields, "parent"))
        return request_fail(request, STATUS_BAD_REQUEST, "offset: only a sub-buffer, which has a \"parent\", has one");
    if (fields_has(fields, "parent") ? submit_slice(request, fields, create.id)
                                     : buffers_submit_new(request, fields, "", &create))
        return request->failure.status;
    return answer_with_buffer(request, create.id);
}

cl_int api_buffer_get(struct request *request, json_t *fields)
{
    return answer_with_buffer(request, exchange_id(request, fields_text(fields, "buffer"), OBJECT_MEMORY, "buffer"));
}

cl_int api_buffers_list(struct request *request, json_t *fields)
{
    (void)fields;
    return exchange_list(request, "buffers", OBJECT_MEMORY, buffer_json);
}

cl_int api_buffer_delete(struct request *request, json_t *fields)
{
    struct place place;

    if (!request->rehearsal)
        return exchange_delete(request, fields, "buffer", OBJECT_MEMORY);
    if (!buffers_find(request, fields, "buffer", &place))
        json_object_set_new(request->deleted, id_format(place.id).text, json_true());
    return request->failure.status;
}

cl_int api_buffer_fill(struct request *request, json_t *fields)
{
    struct bytes pattern = {0};
    struct place place;

    if (!buffers_find_place(request, fields, &place) &&
        !values_read_element(json_object_get(fields, "value"), place.element ? place.element : element_named("uchar"),
                             "value", &pattern, &request->failure))
        exchange_enqueue(
            request, fields,
            (struct submission){COMMAND_OF(buffer_fill, place.id, slice_of(&pattern), place.offset, place.size)});
    bytes_free(&pattern);
    return request->failure.status;
}

static void add_range(struct bytes *ranges, const json_t *fields, const struct place *source)
{
    struct range range = {fields_count(fields, "source_offset", 0), fields_count(fields, "target_offset", 0), 0};

    range.size = fields_count(fields, "size", rest_after(range.source_offset, source->size));
    codec_encode(ranges, range_shape(), &range);
}

cl_int api_copy(struct request *request, json_t *fields)
{
    const json_t *list = json_object_get(fields, "ranges"), *range;
    struct failure *failure = &request->failure;
    struct bytes ranges = {0};
    struct place source, target;
    size_t i;

    if (fields_exclude(fields, "source_offset", "ranges", failure) ||
        fields_exclude(fields, "target_offset", "ranges", failure) ||
        fields_exclude(fields, "size", "ranges", failure) || buffers_find(request, fields, "source", &source) ||
        buffers_find(request, fields, "target", &target))
        return failure->status;
    if (list && (!json_array_size(list) || json_array_size(list) > BOUND_RANGES))
        return fail(failure, CL_INVALID_VALUE, "ranges: a copy takes 1 to %d, not %zu", BOUND_RANGES,
                    json_array_size(list));
    if (!list)
        add_range(&ranges, fields, &source);
    json_array_foreach (list, i, range)
        add_range(&ranges, range, &source);
    if (ranges.failed)
        fail_for_memory(failure);
    else
        exchange_enqueue(request, fields,
                         (struct submission){COMMAND_OF(buffer_copy, source.id, target.id, slice_of(&ranges))});
    bytes_free(&ranges);
    return failure->status;
}

cl_int buffers_check_json_read(struct request *request, const json_t *fields, uint64_t size, element_type *element)
{
    if (fields_choice(fields, "encoding", ENCODING_CHOICES))
        *element = 0;
    else if (fields_has(fields, "encoding") && !*element)
        return request_fail(request, STATUS_BAD_REQUEST, "encoding: numbers need a \"type\", such as \"float\"");
    if (size > BUFFERS_JSON_READ)
        return request_fail(request, STATUS_TOO_LARGE,
                            "size: JSON gives at most %d bytes, not %" PRIu64 "; read a buffer as raw bytes",
                            BUFFERS_JSON_READ, size);
    if (size % element_size(*element))
        return request_fail(request, CL_INVALID_VALUE, "size: %" PRIu64 " bytes are no whole number of %s", size,
                            element_name(*element));
    return CL_SUCCESS;
}
