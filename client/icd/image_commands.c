/* The commands on images, but for mapping. Any thread. */
#include "client/icd/image.h"
#include "client/icd/transfer.h"
#include "proto/image.h"

bool image_read_box(cl_mem image, const size_t *origin, const size_t *region, struct box *box)
{
    struct failure ignored;

    if (!origin || !region)
        return false;
    *box = (struct box){{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}};
    return !image_check_box(&image->shape, box, &ignored);
}

struct region image_region(cl_mem image, const struct box *box, const void *base, size_t row_pitch, size_t slice_pitch)
{
    struct region region = region_of_run(base, box->extent[0] * image->pixel_size);

    region.rows = box->extent[1];
    region.slices = box->extent[2];
    /* The layers of a 1D array count as rows in a box, but lie a slice's pitch apart. */
    if (image->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch)
        row_pitch = slice_pitch;
    region.row_pitch = row_pitch ? row_pitch : region.row_size;
    region.slice_pitch =
        slice_pitch && image_dimensions(image->shape.type) == 3 ? slice_pitch : region.row_pitch * region.rows;
    return region;
}

bool image_region_is_valid(const struct region *region)
{
    return region->row_pitch >= region->row_size && region->slice_pitch / region->row_pitch >= region->rows;
}

static cl_int transfer_image(struct enqueue enqueue, enum direction direction, cl_mem image, const size_t *origin,
                             const size_t *region, size_t row_pitch, size_t slice_pitch, const void *ptr)
{
    struct box box;
    cl_int status = memory_check_use(&enqueue, image, AN_IMAGE);

    if (status)
        return status;
    if (!ptr || !image_read_box(image, origin, region, &box))
        return CL_INVALID_VALUE;
    struct region host = image_region(image, &box, ptr, row_pitch, slice_pitch);
    return image_region_is_valid(&host) ? transfer(enqueue, direction, image, &box, host) : CL_INVALID_VALUE;
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *ptr, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    return transfer_image((struct enqueue){queue, CL_COMMAND_READ_IMAGE, wait_count, wait_list, event, blocking},
                          HOST_READS, image, origin, region, row_pitch, slice_pitch, ptr);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, const void *ptr,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_image((struct enqueue){queue, CL_COMMAND_WRITE_IMAGE, wait_count, wait_list, event, blocking},
                          HOST_WRITES, image, origin, region, row_pitch, slice_pitch, ptr);
}

/* Drivers refuse some commands on some types of image, so the first of each type waits to hear. */
static cl_int submit_on_image(struct enqueue *enqueue, cl_mem image, struct submission submission)
{
    unsigned bit = 1U << (enqueue->type - CL_COMMAND_NDRANGE_KERNEL);

    enqueue->needs_acceptance = !(image->accepted & bit);
    cl_int status = enqueue_submit(enqueue, submission);
    if (!status)
        image->accepted |= bit;
    return status;
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color, const size_t *origin,
                          const size_t *region, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_FILL_IMAGE, wait_count, wait_list, event};
    struct box box;
    cl_int status = memory_check_use(&enqueue, image, AN_IMAGE);

    if (status)
        return status;
    if (!color || !image_read_box(image, origin, region, &box))
        return CL_INVALID_VALUE;
    size_t color_size = image->shape.order == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
    return submit_on_image(&enqueue, image,
                           (struct submission){COMMAND_OF(image_fill, image->object.id, {color, color_size}, box)});
}

static bool boxes_overlap(const struct box *a, const struct box *b)
{
    for (int i = 0; i < 3; i++)
        if (a->origin[i] >= b->origin[i] + b->extent[i] || b->origin[i] >= a->origin[i] + a->extent[i])
            return false;
    return true;
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *source_origin,
                          const size_t *target_origin, const size_t *region, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_IMAGE, wait_count, wait_list, event};
    struct box from, to;
    cl_int status;

    if ((status = memory_check_use(&enqueue, source, AN_IMAGE)) ||
        (status = memory_check_use(&enqueue, target, AN_IMAGE)))
        return status;
    if (source->shape.order != target->shape.order || source->shape.data_type != target->shape.data_type)
        return CL_IMAGE_FORMAT_MISMATCH;
    if (!image_read_box(source, source_origin, region, &from) || !image_read_box(target, target_origin, region, &to))
        return CL_INVALID_VALUE;
    if (source == target && boxes_overlap(&from, &to))
        return CL_MEM_COPY_OVERLAP;
    return submit_on_image(
        &enqueue, source, (struct submission){COMMAND_OF(memory_copy, source->object.id, target->object.id, from, to)});
}

static cl_int copy_with_buffer(struct enqueue enqueue, cl_mem image, const size_t *origin, const size_t *region,
                               cl_mem buffer, size_t offset)
{
    struct failure ignored;
    struct box box;
    cl_int status;

    if ((status = memory_check_use(&enqueue, image, AN_IMAGE)) ||
        (status = memory_check_use(&enqueue, buffer, A_BUFFER)))
        return status;
    if (image->parent == buffer)
        return CL_INVALID_MEM_OBJECT;
    if (!image_read_box(image, origin, region, &box))
        return CL_INVALID_VALUE;
    struct box range = box_of_range(offset, region[0] * region[1] * region[2] * image->pixel_size);
    if (rules_check_box(&range, buffer->size, &ignored))
        return CL_INVALID_VALUE;
    struct memory_copy copy = {image->object.id, buffer->object.id, box, range};
    if (enqueue.type == CL_COMMAND_COPY_BUFFER_TO_IMAGE)
        copy = (struct memory_copy){buffer->object.id, image->object.id, range, box};
    return submit_on_image(&enqueue, image, (struct submission){OP_memory_copy, &copy});
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, cl_uint wait_count, const cl_event *wait_list,
                                  cl_event *event)
{
    return copy_with_buffer((struct enqueue){queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, wait_count, wait_list, event},
                            image, origin, region, buffer, offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event)
{
    return copy_with_buffer((struct enqueue){queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, wait_list, event},
                            image, origin, region, buffer, offset);
}
