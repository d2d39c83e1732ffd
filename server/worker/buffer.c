/* Buffers. Executor's thread. */
#include "server/worker/memory.h"
#include "server/worker/operation.h"

#include <inttypes.h>

static cl_int check_size(struct call *call, uint64_t size, element_type element, const struct context *context)
{
    uint64_t largest = 0;

    for (uint32_t i = 0; i < context->device_count; i++)
        if (context->devices[i]->largest_buffer > largest)
            largest = context->devices[i]->largest_buffer;
    if (!size || size > largest)
        return call_fail(call, CL_INVALID_BUFFER_SIZE, "size: a buffer has 1 to %" PRIu64 " bytes, not %" PRIu64,
                         largest, size);
    if (size % element_size(element))
        return call_fail(call, CL_INVALID_BUFFER_SIZE, "size: %" PRIu64 " bytes are no whole number of %s", size,
                         element_name(element));
    return CL_SUCCESS;
}

/* Drivers fill one pattern at a time, so this uses the widest that it can, and single bytes for the rest. */
static cl_int fill_with_zeros(struct call *call, struct memory *buffer)
{
    static const uint8_t zeros[BOUND_PATTERN];
    size_t rest = buffer->state.size % sizeof zeros, most = buffer->state.size - rest;
    cl_int status = memory_enter_service(call, buffer);

    if (status)
        return status;
    status = clEnqueueFillBuffer(call->queue->handle, buffer->handle, zeros, sizeof zeros, 0, most, call->wait_count,
                                 call->wait_list, rest ? NULL : &call->operation->event);
    if (!status && rest)
        status = clEnqueueFillBuffer(call->queue->handle, buffer->handle, zeros, 1, most, rest, 0, NULL,
                                     &call->operation->event);
    return call_driver(call, status, "allocate the buffer");
}

/* A GPU's driver allocates on first use. Its client waits for a large buffer only now, so now is when it must fail. */
static cl_int make_resident(struct call *call, struct memory *buffer)
{
    if (call->payload_size || buffer->state.size <= BOUND_SURE_ALLOCATION || buffer->context->devices[0]->is_host)
        return CL_SUCCESS;
    if (memory_enter_service(call, buffer))
        return call->failure.status;
    return call_driver(call,
                       clEnqueueMigrateMemObjects(call->queue->handle, 1, &buffer->handle,
                                                  CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, call->wait_count,
                                                  call->wait_list, &call->operation->event),
                       "allocate the buffer");
}

cl_int buffer_create(struct call *call, const struct buffer_create *request)
{
    static uint8_t zeros[BOUND_INLINE_PAYLOAD];
    struct context *context = call_object(call, request->context);
    bool zeroed = request->zeroed && !call->payload_size;
    cl_int status;

    if (rules_check_flags(request->flags, &call->failure) || check_size(call, request->size, request->element, context))
        return call->failure.status;
    if (call->payload_size && call->payload_size != request->size)
        return call_fail(call, CL_INVALID_VALUE, "data: %" PRIu64 " bytes do not fill a buffer of %" PRIu64,
                         call->payload_size, request->size);
    struct memory *buffer = memory_new(call, context, &context->object, request->size, &status);
    if (!buffer)
        return status;

    bool copies_zeros = zeroed && request->size <= sizeof zeros;
    buffer->state = (struct buffer_state){.size = request->size, .flags = request->flags, .element = request->element};
    buffer->handle = clCreateBuffer(
        context->handle, memory_driver_flags(call, request->flags) | (copies_zeros ? CL_MEM_COPY_HOST_PTR : 0),
        request->size, copies_zeros ? zeros : memory_inline_contents(call), &status);
    if (call_driver(call, status, "make the buffer") ||
        (zeroed && !copies_zeros ? fill_with_zeros(call, buffer) : make_resident(call, buffer))) {
        object_drop(&buffer->object);
        return call->failure.status;
    }
    struct box whole = box_of_range(0, request->size);
    return memory_publish(call, buffer, request->id, &whole);
}

static cl_int check_alignment(struct call *call, uint64_t offset, const struct context *context)
{
    for (uint32_t i = 0; i < context->device_count; i++)
        if (!context->devices[i]->base_alignment || offset % context->devices[i]->base_alignment == 0)
            return CL_SUCCESS;
    return call_fail(call, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                     "offset: %" PRIu64 " is no multiple of the device's alignment of %" PRIu32 " bytes", offset,
                     context->devices[0]->base_alignment);
}

cl_int buffer_slice(struct call *call, const struct buffer_slice *request)
{
    struct memory *parent = call_object(call, request->parent);
    struct buffer_state state = {request->size, request->flags, request->element, request->parent, request->offset};
    cl_int status;

    if (parent->state.parent)
        return call_fail(call, CL_INVALID_VALUE, "parent: \"%s\" is a sub-buffer itself",
                         id_format(request->parent).text);
    if (memory_check_is_buffer(parent, &call->failure) ||
        rules_inherit_flags(parent->state.flags, &state.flags, &call->failure) ||
        rules_check_range("offset", state.offset, state.size, parent->state.size, &call->failure) ||
        check_size(call, state.size, state.element, parent->context) ||
        check_alignment(call, state.offset, parent->context))
        return call->failure.status;
    struct memory *buffer = memory_new(call, parent->context, &parent->object, 0, &status);
    if (!buffer)
        return status;

    buffer->state = state;
    buffer->handle = clCreateSubBuffer(parent->handle, state.flags & KERNEL_ACCESS_FLAGS, CL_BUFFER_CREATE_TYPE_REGION,
                                       &(cl_buffer_region){state.offset, state.size}, &status);
    if (call_driver(call, status, "make the sub-buffer")) {
        object_drop(&buffer->object);
        return status;
    }
    return objects_add(&buffer->object, request->id, &call->failure);
}

cl_int buffer_describe(struct call *call, const struct buffer_describe *request)
{
    const struct memory *buffer = call_object(call, request->buffer);

    if (memory_check_is_buffer(buffer, &call->failure))
        return call->failure.status;
    codec_encode(&call->result, buffer_state_shape(), &buffer->state);
    return CL_SUCCESS;
}

cl_int buffer_fill(struct call *call, const struct buffer_fill *request)
{
    const struct memory *buffer = call_buffer(call, request->buffer);

    if (!buffer || rules_check_fill(request, buffer->state.size, &call->failure))
        return call->failure.status;
    if (call->rehearsal)
        return CL_SUCCESS;
    if (!request->size)
        return queue_enqueue_mark(call, false, &call->operation->event);
    return call_driver(call,
                       clEnqueueFillBuffer(call->queue->handle, buffer->handle, request->pattern.data,
                                           request->pattern.size, request->offset, request->size, call->wait_count,
                                           call->wait_list, &call->operation->event),
                       "fill the buffer");
}

static cl_int check_ranges(struct call *call, const struct buffer_copy *request, const struct memory *source,
                           const struct memory *target)
{
    struct slice ranges = request->ranges;
    size_t count = codec_count(ranges, range_shape());
    struct range range;

    if (!count || (count > 1 && call->queue->out_of_order))
        return call_fail(call, CL_INVALID_VALUE, "ranges: this queue cannot copy %zu", count);
    for (size_t i = 0; codec_next(&ranges, range_shape(), &range); i++)
        if (rules_check_copy(&range, request->source, &source->state, request->target, &target->state, &call->failure))
            return count == 1 ? call->failure.status
                              : call_fail(call, call->failure.status, "ranges[%zu]: %s", i, call->failure.detail);
    return CL_SUCCESS;
}

cl_int buffer_copy(struct call *call, const struct buffer_copy *request)
{
    const struct memory *source = call_buffer(call, request->source), *target = call_buffer(call, request->target);
    struct operation *operation = call->operation;
    struct slice ranges = request->ranges;
    struct range range;
    cl_int status = CL_SUCCESS;

    if (!source || !target || check_ranges(call, request, source, target))
        return call->failure.status;
    for (bool first = true; !call->rehearsal && !status && codec_next(&ranges, range_shape(), &range); first = false) {
        cl_event *event = first ? &operation->first_event : NULL;

        status = clEnqueueCopyBuffer(call->queue->handle, source->handle, target->handle, range.source_offset,
                                     range.target_offset, range.size, first ? call->wait_count : 0,
                                     first ? call->wait_list : NULL, ranges.size ? event : &operation->event);
    }
    return call_driver(call, status, "copy the buffer");
}
