/* Images. Executor's thread. */
#include "proto/image.h"
#include "server/worker/memory.h"
#include "server/worker/operation.h"

#include <string.h>

cl_int image_create(struct call *call, const struct image_create *request)
{
    struct context *context = call_object(call, request->context);
    struct memory *parent = call_object(call, request->parent);
    const struct image_shape *shape = &request->shape;
    cl_image_desc description = image_description_of(shape);
    uint64_t size = image_size(shape);
    cl_int status;

    if (rules_check_flags(request->flags, &call->failure))
        return call->failure.status;
    if (!size || (call->payload_size && (parent || call->payload_size != size)) ||
        (parent && parent->context != context))
        return call_fail(call, CL_INVALID_IMAGE_DESCRIPTOR,
                         "shape: it is no image's, or does not go with the contents");
    struct memory *image =
        memory_new(call, context, parent ? &parent->object : &context->object, parent ? 0 : size, &status);
    if (!image)
        return status;

    description.image_row_pitch = parent ? request->row_pitch : 0;
    description.mem_object = parent ? parent->handle : NULL;
    image->shape = *shape;
    image->state = (struct buffer_state){.size = size, .flags = request->flags};
    image->handle = clCreateImage(context->handle, memory_driver_flags(call, request->flags),
                                  &(cl_image_format){shape->order, shape->data_type}, &description,
                                  memory_inline_contents(call), &status);
    if (call_driver(call, status, "make the image")) {
        object_drop(&image->object);
        return status;
    }
    struct box whole = {0};
    memcpy(whole.extent, shape->extent, sizeof whole.extent);
    return memory_publish(call, image, request->id, &whole);
}

cl_int image_fill(struct call *call, const struct image_fill *request)
{
    const struct memory *image = call_memory(call, request->image);
    cl_uint4 color = {0};

    if (!image || image_check_box(&image->shape, &request->box, &call->failure))
        return call->failure.status;
    if (call->rehearsal)
        return CL_SUCCESS;
    memcpy(&color, request->color.data, request->color.size);
    return call_driver(call,
                       clEnqueueFillImage(call->queue->handle, image->handle, &color, request->box.origin,
                                          request->box.extent, call->wait_count, call->wait_list,
                                          &call->operation->event),
                       "fill the image");
}

cl_int image_formats(struct call *call, const struct image_formats *request)
{
    const struct context *context = call_object(call, request->context);
    cl_uint count = 0;
    cl_int status = clGetSupportedImageFormats(context->handle, request->flags, request->type, 0, NULL, &count);
    void *formats = bytes_reserve(&call->result, count * sizeof(cl_image_format));

    if (!status && count && formats)
        status = clGetSupportedImageFormats(context->handle, request->flags, request->type, count, formats, NULL);
    if (!status && formats)
        call->result.size = count * sizeof(cl_image_format);
    return call_driver(call, status, "list image formats");
}
