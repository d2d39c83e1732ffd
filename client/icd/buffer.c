/* Buffers, and the commands on them. Any thread. */
#include "client/icd/transfer.h"

static bool size_is_valid(cl_context context, size_t size)
{
    for (cl_uint i = 0; size && i < context->device_count; i++)
        if (size <= context->devices[i]->largest_buffer)
            return true;
    return false;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t size, void *host_ptr, cl_int *errcode_ret)
{
    cl_int status = memory_check_new(context, properties, flags, host_ptr);

    if ((!status || status == CL_INVALID_HOST_PTR) && !size_is_valid(context, size))
        status = CL_INVALID_BUFFER_SIZE;
    cl_mem buffer = status ? NULL : memory_new(context, properties, flags, size, NULL);
    if (!buffer)
        return object_result(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    buffer->host_pointer = flags & CL_MEM_USE_HOST_PTR ? host_ptr : NULL;
    struct submission create = {
        COMMAND_OF(buffer_create, buffer->object.id, context->object.id, memory_remote_flags(buffer), size),
        .payload = region_of_run(host_ptr, host_ptr ? size : 0)};
    return object_result(buffer, memory_create(buffer, create, true), errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr, cl_int *errcode_ret)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

static cl_int check_slice(cl_mem parent, cl_mem_flags *flags, cl_buffer_create_type type,
                          const cl_buffer_region *region)
{
    struct failure ignored;

    if (!object_is(parent, KIND_MEMORY) || parent->shape.type || parent->parent)
        return CL_INVALID_MEM_OBJECT;
    if (rules_inherit_flags(parent->flags, flags, &ignored) || type != CL_BUFFER_CREATE_TYPE_REGION || !region ||
        rules_check_range("origin", region->origin, region->size, parent->size, &ignored))
        return CL_INVALID_VALUE;
    if (!region->size)
        return CL_INVALID_BUFFER_SIZE;
    for (cl_uint i = 0; i < parent->context->device_count; i++)
        if (!parent->context->devices[i]->base_alignment ||
            region->origin % parent->context->devices[i]->base_alignment == 0)
            return CL_SUCCESS;
    return CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                         cl_int *errcode_ret)
{
    const cl_buffer_region *region = info;
    cl_int status = check_slice(parent, &flags, type, region);
    cl_mem buffer = status ? NULL : memory_new(parent->context, NULL, flags, region->size, parent);

    if (!buffer)
        return object_result(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    buffer->offset = region->origin;
    buffer->host_pointer = parent->host_pointer ? parent->host_pointer + region->origin : NULL;
    struct submission create = {COMMAND_OF(buffer_slice, buffer->object.id, parent->object.id,
                                           memory_remote_flags(buffer), region->origin, region->size)};
    return object_result(buffer, memory_create(buffer, create, true), errcode_ret);
}

static cl_int transfer_range(struct enqueue enqueue, enum direction direction, cl_mem buffer, size_t offset,
                             size_t size, const void *host)
{
    struct box box = box_of_range(offset, size);
    struct failure ignored;
    cl_int status = memory_check_use(&enqueue, buffer, A_BUFFER);

    if (status)
        return status;
    if (!host || rules_check_box(&box, buffer->size, &ignored))
        return CL_INVALID_VALUE;
    return transfer(enqueue, direction, buffer, &box, region_of_run(host, size));
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *ptr, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_range((struct enqueue){queue, CL_COMMAND_READ_BUFFER, wait_count, wait_list, event, blocking},
                          HOST_READS, buffer, offset, size, ptr);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *ptr, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_range((struct enqueue){queue, CL_COMMAND_WRITE_BUFFER, wait_count, wait_list, event, blocking},
                          HOST_WRITES, buffer, offset, size, ptr);
}

/* One side of a rectangular command, as the program gives it. */
struct rectangle {
    const size_t *origin, *region;
    size_t row_pitch, slice_pitch;
};

/* The box starts in row 0 of slice 0, at the rectangle's first byte. */
static bool read_rectangle(struct rectangle given, uint64_t size, struct box *box)
{
    const size_t *region = given.region;
    struct failure ignored;

    if (!given.origin || !region || !region[0] || !region[1] || !region[2])
        return false;
    *box = (struct box){{given.origin[0], given.origin[1], given.origin[2]},
                        {region[0], region[1], region[2]},
                        given.row_pitch ? given.row_pitch : region[0]};
    box->slice_pitch = given.slice_pitch ? given.slice_pitch : region[1] * box->row_pitch;
    if (box->row_pitch < region[0] || box->slice_pitch / box->row_pitch < region[1] ||
        box->slice_pitch % box->row_pitch || rules_check_box(box, size, &ignored))
        return false;
    box->origin[0] += box->origin[1] * box->row_pitch + box->origin[2] * box->slice_pitch;
    box->origin[1] = box->origin[2] = 0;
    return true;
}

static cl_int transfer_rectangle(struct enqueue enqueue, enum direction direction, cl_mem buffer,
                                 struct rectangle in_buffer, struct rectangle in_host, const void *host)
{
    struct box box, host_box;
    cl_int status = memory_check_use(&enqueue, buffer, A_BUFFER);

    if (status)
        return status;
    if (!host || !read_rectangle(in_buffer, buffer->size, &box) || !read_rectangle(in_host, SIZE_MAX, &host_box))
        return CL_INVALID_VALUE;
    struct region region = {region_of_run(host, 0).base + host_box.origin[0],
                            box.extent[0],
                            box.extent[1],
                            box.extent[2],
                            host_box.row_pitch,
                            host_box.slice_pitch};
    /* With no gaps in the buffer, the server can move it as one run. */
    if (box.row_pitch == box.extent[0] && (box.extent[2] == 1 || box.slice_pitch == box.extent[0] * box.extent[1]))
        box = box_of_range(box.origin[0], region_size(&region));
    return transfer(enqueue, direction, buffer, &box, region);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
                               const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, void *ptr,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_rectangle(
        (struct enqueue){queue, CL_COMMAND_READ_BUFFER_RECT, wait_count, wait_list, event, blocking}, HOST_READS,
        buffer, (struct rectangle){buffer_origin, region, buffer_row_pitch, buffer_slice_pitch},
        (struct rectangle){host_origin, region, host_row_pitch, host_slice_pitch}, ptr);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,
                                size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                const void *ptr, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_rectangle(
        (struct enqueue){queue, CL_COMMAND_WRITE_BUFFER_RECT, wait_count, wait_list, event, blocking}, HOST_WRITES,
        buffer, (struct rectangle){buffer_origin, region, buffer_row_pitch, buffer_slice_pitch},
        (struct rectangle){host_origin, region, host_row_pitch, host_slice_pitch}, ptr);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_FILL_BUFFER, wait_count, wait_list, event};
    struct failure ignored;
    cl_int status = memory_check_use(&enqueue, buffer, A_BUFFER);

    if (status)
        return status;
    struct buffer_fill fill = {buffer->object.id, {pattern, pattern_size}, offset, size};
    if (!pattern || rules_check_fill(&fill, buffer->size, &ignored))
        return CL_INVALID_VALUE;
    return enqueue_submit(&enqueue, (struct submission){OP_buffer_fill, &fill});
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset,
                           size_t target_offset, size_t size, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_BUFFER, wait_count, wait_list, event};
    struct range range = {source_offset, target_offset, size};
    struct bytes ranges = {0};
    struct failure ignored;
    cl_int status;

    if ((status = memory_check_use(&enqueue, source, A_BUFFER)) ||
        (status = memory_check_use(&enqueue, target, A_BUFFER)))
        return status;
    struct buffer_state from = memory_state(source), to = memory_state(target);
    if ((status = rules_check_copy(&range, source->object.id, &from, target->object.id, &to, &ignored)))
        return status;
    codec_encode(&ranges, range_shape(), &range);
    status = enqueue_submit(&enqueue, (struct submission){COMMAND_OF(buffer_copy, source->object.id, target->object.id,
                                                                     slice_of(&ranges))});
    bytes_free(&ranges);
    return status;
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *source_origin,
                               const size_t *target_origin, const size_t *region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t target_row_pitch, size_t target_slice_pitch,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_BUFFER_RECT, wait_count, wait_list, event};
    struct memory_copy copy;
    cl_int status;

    if ((status = memory_check_use(&enqueue, source, A_BUFFER)) ||
        (status = memory_check_use(&enqueue, target, A_BUFFER)))
        return status;
    if (!read_rectangle((struct rectangle){source_origin, region, source_row_pitch, source_slice_pitch}, source->size,
                        &copy.source_box) ||
        !read_rectangle((struct rectangle){target_origin, region, target_row_pitch, target_slice_pitch}, target->size,
                        &copy.target_box))
        return CL_INVALID_VALUE;
    copy.source = source->object.id;
    copy.target = target->object.id;
    /* Whether two rectangles in the same memory overlap is for the driver to say. */
    enqueue.needs_acceptance = (source->parent ? source->parent : source) == (target->parent ? target->parent : target);
    return enqueue_submit(&enqueue, (struct submission){OP_memory_copy, &copy});
}
