/* Image formats and shapes. Any thread. */
#include "proto/image.h"

static size_t channel_count(cl_channel_order order)
{
    switch (order) {
    case CL_R:
    case CL_A:
    case CL_Rx:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RA:
    case CL_RGx:
        return 2;
    case CL_sRGB:
        return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_sRGBA:
    case CL_sBGRA:
    case CL_sRGBx:
        return 4;
    default:
        return 0;
    }
}

size_t image_pixel_size(cl_channel_order order, cl_channel_type data_type)
{
    bool packs_three = order == CL_RGB || order == CL_RGBx;

    switch (data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
        return packs_three ? 2 : 0;
    case CL_UNORM_INT_101010:
        return packs_three ? 4 : 0;
    case CL_UNORM_INT_101010_2:
        return order == CL_RGBA ? 4 : 0;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return channel_count(order);
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2 * channel_count(order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4 * channel_count(order);
    default:
        return 0;
    }
}

unsigned image_dimensions(cl_mem_object_type type)
{
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return 1;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
    case CL_MEM_OBJECT_IMAGE2D:
        return 2;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
    case CL_MEM_OBJECT_IMAGE3D:
        return 3;
    default:
        return 0;
    }
}

void image_extent_of(const cl_image_desc *description, uint64_t extent[3])
{
    cl_mem_object_type type = description->image_type;

    extent[0] = description->image_width;
    extent[1] = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? description->image_array_size : description->image_height;
    extent[2] = type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? description->image_array_size : description->image_depth;
    for (unsigned i = image_dimensions(type); i < 3; i++)
        extent[i] = 1;
}

cl_image_desc image_description_of(const struct image_shape *shape)
{
    cl_image_desc description = {.image_type = shape->type, .image_width = shape->extent[0]};

    if (image_dimensions(shape->type) >= 2)
        *(shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? &description.image_array_size : &description.image_height) =
            shape->extent[1];
    if (image_dimensions(shape->type) == 3)
        *(shape->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? &description.image_array_size : &description.image_depth) =
            shape->extent[2];
    return description;
}

uint64_t image_size(const struct image_shape *shape)
{
    uint64_t size = image_pixel_size(shape->order, shape->data_type);
    unsigned dimensions = image_dimensions(shape->type);

    for (unsigned i = 0; i < 3; i++)
        if (!dimensions || (i >= dimensions && shape->extent[i] != 1) ||
            __builtin_mul_overflow(size, shape->extent[i], &size))
            return 0;
    return size;
}

cl_int image_check_box(const struct image_shape *shape, const struct box *box, struct failure *failure)
{
    for (int i = 0; i < 3; i++)
        if (!box->extent[i] || box->origin[i] >= shape->extent[i] || box->extent[i] > shape->extent[i] - box->origin[i])
            return fail(failure, CL_INVALID_VALUE, "box: its dimension %d does not lie in the image", i);
    return CL_SUCCESS;
}
