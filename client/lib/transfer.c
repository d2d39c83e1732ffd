/* Moving a buffer's bytes: writes, reads, fills, copies and mappings. Any thread. */
#include "client/lib/library.h"
#include "client/remote/pages.h"
#include "proto/rules.h"

#include <stdlib.h>

struct mapping {
    void *memory;
    size_t offset, size;
    bool writes;
    struct mapping *prev, *next;
};

static int check(const telecl_buffer *buffer, enum direction direction, size_t offset, size_t size, const void *data)
{
    struct failure failure;

    if (!buffer)
        return error_for_null("buffer");
    if (size && !data)
        return error_format(CL_INVALID_VALUE, "data: it is NULL");
    if (rules_check_host_access(buffer->state.flags, direction, &failure) ||
        rules_check_range("offset", offset, size, buffer->state.size, &failure))
        return error_set(&failure);
    return 0;
}

int telecl_write(telecl_buffer *buffer, size_t offset, size_t size, const void *data)
{
    int code = check(buffer, HOST_WRITES, offset, size, data);

    if (code)
        return code;
    struct submission write = {COMMAND_OF(memory_write, buffer->handle.id, box_of_range(offset, size)),
                               .payload = region_of_run(data, size)};
    if (size > BOUND_INLINE_PAYLOAD)
        return order_call(buffer->handle.session, 0, write, (struct region){0});
    /* The fence makes a small write as good as done, and saves its round trip. */
    write.flags = FRAME_FENCE;
    return order_submit(buffer->handle.session, write, (struct region){0}, NULL);
}

int telecl_write_async(telecl_buffer *buffer, size_t offset, size_t size, const void *data, const telecl_order *order)
{
    int code = check(buffer, HOST_WRITES, offset, size, data);

    order_clear_event(order);
    return code ? code
                : order_submit(
                      buffer->handle.session,
                      (struct submission){COMMAND_OF(memory_write, buffer->handle.id, box_of_range(offset, size)),
                                          .payload = region_of_run(data, size)},
                      (struct region){0}, order);
}

int telecl_read(telecl_buffer *buffer, size_t offset, size_t size, void *data)
{
    int code = check(buffer, HOST_READS, offset, size, data);

    return code
               ? code
               : order_call(buffer->handle.session, 0,
                            (struct submission){COMMAND_OF(memory_read, buffer->handle.id, box_of_range(offset, size))},
                            region_of_run(data, size));
}

int telecl_read_async(telecl_buffer *buffer, size_t offset, size_t size, void *data, const telecl_order *order)
{
    int code = check(buffer, HOST_READS, offset, size, data);

    order_clear_event(order);
    return code ? code
                : order_submit(
                      buffer->handle.session,
                      (struct submission){COMMAND_OF(memory_read, buffer->handle.id, box_of_range(offset, size))},
                      region_of_run(data, size), order);
}

int telecl_fill(telecl_buffer *buffer, size_t offset, size_t size, const void *pattern, size_t pattern_size,
                const telecl_order *order)
{
    struct failure failure;

    order_clear_event(order);
    if (!buffer)
        return error_for_null("buffer");
    struct buffer_fill fill = {buffer->handle.id, {pattern, pattern ? pattern_size : 0}, offset, size};
    if (rules_check_fill(&fill, buffer->state.size, &failure))
        return error_set(&failure);
    return order_submit(buffer->handle.session, (struct submission){OP_buffer_fill, &fill}, (struct region){0}, order);
}

int telecl_copy(telecl_buffer *source, telecl_buffer *target, const telecl_range *ranges, size_t range_count,
                const telecl_order *order)
{
    struct bytes list = {0};
    struct failure failure;
    int code = 0;

    order_clear_event(order);
    if (!source || !target)
        return error_for_null(source ? "target" : "source");
    if (source->handle.session != target->handle.session)
        return error_format(CL_INVALID_MEM_OBJECT, "target: the buffer is of another session");
    if (!ranges || !range_count || range_count > BOUND_RANGES)
        return error_format(CL_INVALID_VALUE, "ranges: a copy takes 1 to %d, not %zu", BOUND_RANGES,
                            ranges ? range_count : 0);
    for (size_t i = 0; !code && i < range_count; i++) {
        struct range range = {ranges[i].source_offset, ranges[i].target_offset, ranges[i].size};

        if (rules_check_copy(&range, source->handle.id, &source->state, target->handle.id, &target->state, &failure))
            code = error_format(failure.status, "ranges[%zu]: %s", i, failure.detail);
        codec_encode(&list, range_shape(), &range);
    }
    if (!code)
        code = list.failed ? error_for_memory()
                           : order_submit(source->handle.session,
                                          (struct submission){COMMAND_OF(buffer_copy, source->handle.id,
                                                                         target->handle.id, slice_of(&list))},
                                          (struct region){0}, order);
    bytes_free(&list);
    return code;
}

static void mapping_free(struct mapping *mapping)
{
    if (mapping)
        pages_free(mapping->memory, mapping->size);
    free(mapping);
}

void *telecl_map(telecl_buffer *buffer, size_t offset, size_t size, unsigned access)
{
    bool reads = access & TELECL_MAP_READ, writes = access & TELECL_MAP_WRITE;

    if (!size || !access || access > (TELECL_MAP_READ | TELECL_MAP_WRITE)) {
        error_format(CL_INVALID_VALUE, "a mapping needs a size, and TELECL_MAP_READ, TELECL_MAP_WRITE or both");
        return NULL;
    }
    if (check(buffer, writes ? HOST_WRITES : HOST_READS, offset, size, ""))
        return NULL;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (mapping)
        *mapping = (struct mapping){pages_new(size), offset, size, writes};
    if (!mapping || !mapping->memory ? error_for_memory()
                                     : reads && telecl_read(buffer, offset, size, mapping->memory)) {
        mapping_free(mapping);
        return NULL;
    }
    pthread_mutex_lock(&buffer->handle.session->mutex);
    DL_APPEND(buffer->mappings, mapping);
    pthread_mutex_unlock(&buffer->handle.session->mutex);
    return mapping->memory;
}

int telecl_unmap(telecl_buffer *buffer, void *mapping)
{
    struct mapping *found;

    if (!buffer || !mapping)
        return error_for_null(buffer ? "mapping" : "buffer");
    pthread_mutex_lock(&buffer->handle.session->mutex);
    DL_SEARCH_SCALAR(buffer->mappings, found, memory, mapping);
    if (found)
        DL_DELETE(buffer->mappings, found);
    pthread_mutex_unlock(&buffer->handle.session->mutex);
    if (!found)
        return error_format(CL_INVALID_VALUE, "mapping: %p is none of this buffer's", mapping);
    int code = found->writes ? telecl_write(buffer, found->offset, found->size, found->memory) : 0;
    mapping_free(found);
    return code;
}

void mappings_free(telecl_buffer *buffer)
{
    struct mapping *mapping, *next;

    DL_FOREACH_SAFE (buffer->mappings, mapping, next)
        mapping_free(mapping);
}
