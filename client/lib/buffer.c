/* Making, finding and freeing buffers. Any thread. */
#include "client/lib/library.h"
#include "proto/rules.h"

#include <stdlib.h>
#include <string.h>

/* In the order of the TELECL_* flags' bits. */
static const cl_mem_flags FLAGS[] = {CL_MEM_READ_ONLY,       CL_MEM_WRITE_ONLY,     CL_MEM_HOST_READ_ONLY,
                                     CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS, CL_MEM_ALLOC_HOST_PTR};

static int read_flags(unsigned given, cl_mem_flags *flags)
{
    struct failure ignored;

    *flags = 0;
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        *flags |= given >> i & 1 ? FLAGS[i] : 0;
    if (given >> COUNT_OF(FLAGS) || rules_check_flags(*flags, &ignored))
        return error_format(CL_INVALID_VALUE, "flags: 0x%x is no valid combination", given);
    return 0;
}

static void buffer_destroy(struct handle *handle)
{
    telecl_buffer *buffer = (telecl_buffer *)handle;

    remote_unreserve(&handle->session->remote, buffer->reserved);
    mappings_free(buffer);
    free(buffer);
}

static telecl_buffer *buffer_of(telecl_session *session, object_id id, const struct buffer_state *state)
{
    telecl_buffer *buffer = handle_new(session, sizeof *buffer, id, buffer_destroy);

    if (!buffer)
        return NULL;
    buffer->state = *state;
    buffer->info = (telecl_buffer_info){
        .type = state->element ? element_name(state->element) : NULL,
        .size = state->size,
        .length = state->size / element_size(state->element),
        .offset = state->offset,
    };
    _Static_assert(sizeof buffer->info.id == sizeof(struct id_text), "an id fills its place");
    memcpy(buffer->info.id, id_format(id).text, sizeof buffer->info.id);
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        buffer->info.flags |= state->flags & FLAGS[i] ? 1U << i : 0;
    return buffer;
}

static int read_state(const char *type, size_t length, unsigned flags, struct buffer_state *state)
{
    *state = (struct buffer_state){.element = type ? element_named(type) : 0};
    if (type && !state->element)
        return error_format(CL_INVALID_VALUE, "type: \"%.100s\" is not an OpenCL type, such as \"float\" or \"uchar4\"",
                            type);
    if (!length || __builtin_mul_overflow(length, element_size(state->element), &state->size))
        return error_format(CL_INVALID_BUFFER_SIZE, "length: no buffer has %zu", length);
    return read_flags(flags, &state->flags);
}

telecl_buffer *telecl_buffer_new(telecl_session *session, const char *type, size_t length, const void *data,
                                 unsigned flags)
{
    struct buffer_state state;
    struct failure failure;

    if (session ? read_state(type, length, flags, &state) : error_for_null("session"))
        return NULL;
    telecl_buffer *buffer = buffer_of(session, link_new_id(session->remote.link, OBJECT_MEMORY), &state);
    if (!buffer)
        return NULL;
    struct submission create = {
        COMMAND_OF(buffer_create, buffer->handle.id, ID_SESSION_CONTEXT, state.flags, state.size, state.element, true),
        .payload = region_of_run(data, data ? state.size : 0)};
    int code = 0;
    buffer->reserved = state.size;
    if (!remote_reserve(&session->remote, state.size))
        code = session_call(session, create, NULL);
    else if (link_submit(session->remote.link, &create, &failure))
        code = error_of_session(session, &failure);
    if (code)
        telecl_buffer_free(buffer);
    return code ? NULL : buffer;
}

static telecl_buffer *find(telecl_session *session, object_id id)
{
    struct bytes result = {0};
    struct buffer_state state;
    int code = session_call(session, (struct submission){COMMAND_OF(buffer_describe, id)}, &result);

    if (!code && !codec_parse(slice_of(&result), buffer_state_shape(), &state))
        code = error_format(STATUS_PROTOCOL, "the server's description of the buffer is malformed");
    bytes_free(&result);
    return code ? NULL : buffer_of(session, id, &state);
}

telecl_buffer *telecl_buffer_find(telecl_session *session, const char *id)
{
    object_id parsed;

    return session_read_id(session, id, OBJECT_MEMORY, &parsed) ? NULL : find(session, parsed);
}

telecl_buffer *telecl_sub_buffer(telecl_buffer *parent, size_t offset, size_t size, unsigned flags)
{
    struct buffer_slice slice = {.offset = offset, .size = size};

    if (parent ? read_flags(flags, &slice.flags) : error_for_null("parent"))
        return NULL;
    telecl_session *session = parent->handle.session;
    slice.id = link_new_id(session->remote.link, OBJECT_MEMORY);
    slice.parent = parent->handle.id;
    slice.element = parent->state.element;
    return session_call(session, (struct submission){OP_buffer_slice, &slice}, NULL) ? NULL : find(session, slice.id);
}

const telecl_buffer_info *telecl_buffer_describe(const telecl_buffer *buffer)
{
    return buffer ? &buffer->info : NULL;
}

void telecl_buffer_free(telecl_buffer *buffer)
{
    if (buffer)
        handle_free(&buffer->handle, true);
}
