/* Mapping. A map reads into host memory and an unmap writes it back. That memory is the program's own with
 * CL_MEM_USE_HOST_PTR, and otherwise a shadow of the whole object, of which only the mapped pages are ever touched.
 * Any thread. */
#include "client/icd/image.h"
#include "client/icd/transfer.h"
#include "client/remote/pages.h"

#include <stdlib.h>

#define MAP_WRITES (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)

struct mapping {
    struct box box;
    struct region host;
    bool writes;
    struct mapping *prev, *next;
};

void mappings_free(cl_mem memory)
{
    struct mapping *mapping, *next;

    DL_FOREACH_SAFE (memory->mappings, mapping, next)
        free(mapping);
    pages_free(memory->shadow, memory->size);
}

cl_uint mappings_count(cl_mem memory)
{
    const struct mapping *mapping;
    cl_uint count;

    pthread_mutex_lock(&memory->context->mutex);
    DL_COUNT(memory->mappings, mapping, count);
    pthread_mutex_unlock(&memory->context->mutex);
    return count;
}

/* Where the object's first byte is mapped, or NULL. */
static uint8_t *host_base(cl_mem memory)
{
    if (memory->host_pointer)
        return memory->host_pointer;
    if (memory->parent) {
        uint8_t *base = host_base(memory->parent);

        return base ? base + memory->offset : NULL;
    }
    pthread_mutex_lock(&memory->context->mutex);
    if (!memory->shadow)
        memory->shadow = pages_new(memory->size);
    uint8_t *shadow = memory->shadow;
    pthread_mutex_unlock(&memory->context->mutex);
    return shadow;
}

static void add_mapping(cl_mem memory, struct mapping *mapping)
{
    pthread_mutex_lock(&memory->context->mutex);
    DL_APPEND(memory->mappings, mapping);
    pthread_mutex_unlock(&memory->context->mutex);
}

static cl_int check_flags(cl_mem memory, cl_map_flags flags)
{
    struct failure ignored;

    if (flags > CL_MAP_WRITE_INVALIDATE_REGION)
        return CL_INVALID_VALUE;
    if ((flags & CL_MAP_READ && rules_check_host_access(memory->flags, HOST_READS, &ignored)) ||
        (flags & MAP_WRITES && rules_check_host_access(memory->flags, HOST_WRITES, &ignored)))
        return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

/* `host` has the box's size and pitches, and `offset` is its distance from the object's first byte. */
static cl_int map(struct enqueue enqueue, cl_mem memory, cl_map_flags flags, const struct box *box, struct region *host,
                  size_t offset)
{
    cl_int status = check_flags(memory, flags);

    if (status)
        return status;
    uint8_t *base = host_base(memory);
    struct mapping *mapping = base ? malloc(sizeof *mapping) : NULL;
    if (!mapping)
        return CL_MAP_FAILURE;
    host->base = base + offset;
    *mapping = (struct mapping){*box, *host, flags != CL_MAP_READ};
    status = flags == CL_MAP_WRITE_INVALIDATE_REGION ? enqueue_nothing(&enqueue)
                                                     : transfer_read(enqueue, memory, box, *host);
    if (status)
        free(mapping);
    else
        add_mapping(memory, mapping);
    return status;
}

static void *mapped(const struct region *host, cl_int status, cl_int *errcode_ret)
{
    object_result(NULL, status, errcode_ret);
    return status ? NULL : host->base;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                         cl_int *errcode_ret)
{
    struct enqueue enqueue = {queue, CL_COMMAND_MAP_BUFFER, wait_count, wait_list, event, blocking};
    struct box box = box_of_range(offset, size);
    struct region host = region_of_run(NULL, size);
    struct failure ignored;
    cl_int status = memory_check_use(&enqueue, buffer, A_BUFFER);

    if (!status)
        status = !size || rules_check_box(&box, buffer->size, &ignored)
                     ? CL_INVALID_VALUE
                     : map(enqueue, buffer, flags, &box, &host, offset);
    return mapped(&host, status, errcode_ret);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                        cl_uint wait_count, const cl_event *wait_list, cl_event *event, cl_int *errcode_ret)
{
    struct enqueue enqueue = {queue, CL_COMMAND_MAP_IMAGE, wait_count, wait_list, event, blocking};
    struct box box;
    cl_int status = memory_check_use(&enqueue, image, AN_IMAGE);

    if (!status && (!image_read_box(image, origin, region, &box) || !row_pitch || (image->slice_pitch && !slice_pitch)))
        status = CL_INVALID_VALUE;
    if (status)
        return mapped(NULL, status, errcode_ret);
    struct region host = image_region(image, &box, NULL, image->row_pitch, image->slice_pitch);
    *row_pitch = image->row_pitch;
    if (slice_pitch)
        *slice_pitch = image->slice_pitch;
    status = map(enqueue, image, flags, &box, &host,
                 origin[0] * image->pixel_size + origin[1] * host.row_pitch + origin[2] * host.slice_pitch);
    return mapped(&host, status, errcode_ret);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, wait_list, event};
    struct mapping *mapping;
    cl_int status = memory_check_use(&enqueue, memory, ANY_MEMORY);

    if (status)
        return status;
    pthread_mutex_lock(&memory->context->mutex);
    DL_SEARCH_SCALAR(memory->mappings, mapping, host.base, pointer);
    if (mapping)
        DL_DELETE(memory->mappings, mapping);
    pthread_mutex_unlock(&memory->context->mutex);
    if (!mapping)
        return CL_INVALID_VALUE;
    status =
        mapping->writes ? transfer_write(enqueue, memory, &mapping->box, mapping->host) : enqueue_nothing(&enqueue);
    if (status)
        add_mapping(memory, mapping);
    else
        free(mapping);
    return status;
}
