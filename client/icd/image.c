/* Making images, and their facts. Any thread. */
#include "client/icd/image.h"

#include "proto/image.h"

#include <stdlib.h>
#include <string.h>

/* The server's answer to clGetSupportedImageFormats. It stays as long as its context. */
struct image_formats_known {
    cl_mem_flags flags;
    cl_mem_object_type type;
    struct bytes formats;
    struct image_formats_known *next;
};

void image_formats_free(struct image_formats_known *known)
{
    struct image_formats_known *each, *next;

    LL_FOREACH_SAFE (known, each, next) {
        bytes_free(&each->formats);
        free(each);
    }
}

static cl_int find_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, struct slice *formats)
{
    struct image_formats_known *known;

    flags &= KERNEL_ACCESS_FLAGS | CL_MEM_KERNEL_READ_AND_WRITE;
    flags |= flags ? 0 : CL_MEM_READ_WRITE;
    pthread_mutex_lock(&context->mutex);
    for (known = context->image_formats; known && (known->flags != flags || known->type != type);)
        known = known->next;
    pthread_mutex_unlock(&context->mutex);
    if (!known) {
        if (!(known = calloc(1, sizeof *known)))
            return CL_OUT_OF_HOST_MEMORY;
        *known = (struct image_formats_known){flags, type};
        cl_int status = session_call(context->session,
                                     (struct submission){COMMAND_OF(image_formats, context->object.id, flags, type)},
                                     &known->formats);
        if (status) {
            image_formats_free(known);
            return status;
        }
        pthread_mutex_lock(&context->mutex);
        LL_PREPEND(context->image_formats, known);
        pthread_mutex_unlock(&context->mutex);
    }
    *formats = slice_of(&known->formats);
    return CL_SUCCESS;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint num_entries,
                                  cl_image_format *list, cl_uint *num_formats)
{
    struct slice formats;
    struct failure ignored;

    if (!object_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (rules_check_flags(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE, &ignored) || !image_dimensions(type) ||
        (list && !num_entries))
        return CL_INVALID_VALUE;
    cl_int status = find_formats(context, flags, type, &formats);
    if (status)
        return status;
    cl_uint count = (cl_uint)(formats.size / sizeof *list);
    if (list && count)
        memcpy(list, formats.data, (count < num_entries ? count : num_entries) * sizeof *list);
    if (num_formats)
        *num_formats = count;
    return CL_SUCCESS;
}

static cl_int check_supported(cl_context context, cl_mem_flags flags, const struct image_shape *shape)
{
    const cl_image_format format = {shape->order, shape->data_type};
    struct slice formats;
    cl_int status = find_formats(context, flags, shape->type, &formats);

    for (size_t at = 0; !status && at + sizeof format <= formats.size; at += sizeof format)
        if (memcmp((const uint8_t *)formats.data + at, &format, sizeof format) == 0)
            return CL_SUCCESS;
    return status ? status : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

static cl_int check_size(cl_context context, const struct image_shape *shape)
{
    static const cl_device_info limits[][3] = {
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE},
        {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE},
    }; /* in the order of the types, from CL_MEM_OBJECT_IMAGE2D on */

    for (unsigned i = 0; i < image_dimensions(shape->type); i++)
        if (!shape->extent[i] ||
            shape->extent[i] > context_largest(context, limits[shape->type - CL_MEM_OBJECT_IMAGE2D][i]))
            return shape->extent[i] ? CL_INVALID_IMAGE_SIZE : CL_INVALID_IMAGE_DESCRIPTOR;
    return image_size(shape) ? CL_SUCCESS : CL_INVALID_IMAGE_SIZE;
}

static cl_int check_parent(cl_context context, const cl_image_desc *description, cl_mem_flags *flags)
{
    cl_mem parent = description->mem_object;
    struct failure ignored;

    if (!parent)
        return description->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? CL_INVALID_IMAGE_DESCRIPTOR : CL_SUCCESS;
    if ((description->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER && description->image_type != CL_MEM_OBJECT_IMAGE2D) ||
        !object_is(parent, KIND_MEMORY) || parent->context != context)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    return rules_inherit_flags(parent->flags, flags, &ignored);
}

static cl_int read_shape(cl_context context, const cl_image_format *format, const cl_image_desc *description,
                         cl_mem_flags *flags, struct image_shape *shape)
{
    cl_int status;

    if (!context_largest(context, CL_DEVICE_IMAGE_SUPPORT))
        return CL_INVALID_OPERATION;
    if (!format || !image_pixel_size(format->image_channel_order, format->image_channel_data_type))
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    if (!description || !image_dimensions(description->image_type) || description->num_mip_levels ||
        description->num_samples)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    *shape =
        (struct image_shape){description->image_type, format->image_channel_order, format->image_channel_data_type};
    image_extent_of(description, shape->extent);
    if ((status = check_parent(context, description, flags)) || (status = check_size(context, shape)))
        return status;
    return check_supported(context, *flags, shape);
}

/* Sets how the image lies in host memory, and gives the region of the program's own copy. */
static cl_int lay_out(cl_mem image, const cl_image_desc *description, void *host_ptr, struct region *host)
{
    bool has_slices = image->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image_dimensions(image->shape.type) == 3;
    size_t row_pitch = description->image_row_pitch, slice_pitch = has_slices ? description->image_slice_pitch : 0;
    struct box whole = {0};

    memcpy(whole.extent, image->shape.extent, sizeof whole.extent);
    *host = image_region(image, &whole, host_ptr, row_pitch, slice_pitch);
    if ((!host_ptr && !image->parent && (row_pitch || slice_pitch)) || !image_region_is_valid(host) ||
        row_pitch % image->pixel_size || (image->parent && region_span(host) > image->parent->size))
        return CL_INVALID_IMAGE_DESCRIPTOR;

    bool keeps_layout = image->parent || image->flags & CL_MEM_USE_HOST_PTR;
    struct region kept = keeps_layout ? *host : image_region(image, &whole, NULL, 0, 0);
    image->row_pitch = keeps_layout && row_pitch ? row_pitch : kept.row_size;
    if (has_slices)
        image->slice_pitch = image->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? kept.row_pitch : kept.slice_pitch;
    if (keeps_layout)
        image->host_pointer = image->parent ? image->parent->host_pointer : host_ptr;
    return CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *description, void *host_ptr,
                                   cl_int *errcode_ret)
{
    struct image_shape shape;
    struct region host;
    cl_int status = memory_check_new(context, properties, flags, host_ptr);

    if (!status)
        status = read_shape(context, format, description, &flags, &shape);
    cl_mem image = status ? NULL : memory_new(context, properties, flags, image_size(&shape), description->mem_object);
    if (!image)
        return object_result(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    image->shape = shape;
    image->pixel_size = image_pixel_size(shape.order, shape.data_type);
    if ((status = lay_out(image, description, host_ptr, &host)))
        return object_result(image, status, errcode_ret);
    struct submission create = {COMMAND_OF(image_create, image->object.id, context->object.id,
                                           memory_remote_flags(image), shape,
                                           image->parent ? image->parent->object.id : 0, description->image_row_pitch),
                                .payload = host_ptr ? host : (struct region){0}};
    return object_result(image, memory_create(image, create, !image->parent), errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host_ptr, cl_int *errcode_ret)
{
    return clCreateImageWithProperties(context, NULL, flags, format, description, host_ptr, errcode_ret);
}

/* OpenCL 1.1 had no descriptor, and one error for whatever is wrong with the sizes. */
static cl_mem create_old(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                         cl_image_desc description, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image = clCreateImage(context, flags, format, &description, host_ptr, errcode_ret);

    if (errcode_ret && *errcode_ret == CL_INVALID_IMAGE_DESCRIPTOR)
        *errcode_ret = CL_INVALID_IMAGE_SIZE;
    return image;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t row_pitch, void *host_ptr, cl_int *errcode_ret)
{
    return create_old(context, flags, format,
                      (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch}, host_ptr,
                      errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    return create_old(context, flags, format,
                      (cl_image_desc){CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch}, host_ptr,
                      errcode_ret);
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(image, KIND_MEMORY) || !image->shape.type)
        return CL_INVALID_MEM_OBJECT;
    cl_image_desc description = image_description_of(&image->shape);
    switch (name) {
    case CL_IMAGE_FORMAT:
        return answer(query, &(cl_image_format){image->shape.order, image->shape.data_type}, sizeof(cl_image_format));
    case CL_IMAGE_ELEMENT_SIZE:
        return ANSWER(query, size_t, image->pixel_size);
    case CL_IMAGE_ROW_PITCH:
        return ANSWER(query, size_t, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return ANSWER(query, size_t, image->slice_pitch);
    case CL_IMAGE_WIDTH:
        return ANSWER(query, size_t, description.image_width);
    case CL_IMAGE_HEIGHT:
        return ANSWER(query, size_t, description.image_height);
    case CL_IMAGE_DEPTH:
        return ANSWER(query, size_t, description.image_depth);
    case CL_IMAGE_ARRAY_SIZE:
        return ANSWER(query, size_t, description.image_array_size);
    case CL_IMAGE_BUFFER:
        return ANSWER(query, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return ANSWER(query, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}
