/* OpenCL's rules for buffers. Any thread. */
#include "proto/rules.h"

#include <inttypes.h>

static bool several(cl_mem_flags flags)
{
    return (flags & (flags - 1)) != 0;
}

cl_int rules_check_flags(cl_mem_flags flags, struct failure *failure)
{
    cl_mem_flags known = KERNEL_ACCESS_FLAGS | HOST_ACCESS_FLAGS | HOST_POINTER_FLAGS;

    if ((flags & ~known) || several(flags & KERNEL_ACCESS_FLAGS) || several(flags & HOST_ACCESS_FLAGS) ||
        ((flags & CL_MEM_USE_HOST_PTR) && several(flags & HOST_POINTER_FLAGS)))
        return fail(failure, CL_INVALID_VALUE, "flags: 0x%" PRIx64 " is no valid combination", flags);
    return CL_SUCCESS;
}

cl_int rules_check_host_access(cl_mem_flags flags, enum direction direction, struct failure *failure)
{
    cl_mem_flags other_way_only = direction == HOST_READS ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY;

    if (flags & (other_way_only | CL_MEM_HOST_NO_ACCESS))
        return fail(failure, CL_INVALID_OPERATION, "buffer: its host_access forbids %s it",
                    direction == HOST_READS ? "reading" : "writing");
    return CL_SUCCESS;
}

cl_int rules_inherit_flags(cl_mem_flags parent, cl_mem_flags *flags, struct failure *failure)
{
    cl_mem_flags kernel = *flags & KERNEL_ACCESS_FLAGS, parent_kernel = parent & KERNEL_ACCESS_FLAGS;
    cl_mem_flags host = *flags & HOST_ACCESS_FLAGS, parent_host = parent & HOST_ACCESS_FLAGS;

    if (rules_check_flags(*flags, failure))
        return failure->status;
    if (*flags & HOST_POINTER_FLAGS)
        return fail(failure, CL_INVALID_VALUE, "placement: a sub-buffer lies where its parent does");
    if (kernel && parent_kernel && parent_kernel != CL_MEM_READ_WRITE && kernel != parent_kernel)
        return fail(failure, CL_INVALID_VALUE, "access: a sub-buffer cannot allow more than its parent");
    if (host && parent_host && host != CL_MEM_HOST_NO_ACCESS && host != parent_host)
        return fail(failure, CL_INVALID_VALUE, "host_access: a sub-buffer cannot allow more than its parent");
    *flags = (kernel ? kernel : parent_kernel) | (host ? host : parent_host) | (parent & HOST_POINTER_FLAGS);
    return CL_SUCCESS;
}

cl_int rules_check_range(const char *field, uint64_t offset, uint64_t size, uint64_t buffer_size,
                         struct failure *failure)
{
    if (offset > buffer_size || size > buffer_size - offset)
        return fail(failure, CL_INVALID_VALUE,
                    "size %" PRIu64 " at %s %" PRIu64 " exceeds the buffer's %" PRIu64 " bytes", size, field, offset,
                    buffer_size);
    return CL_SUCCESS;
}

cl_int rules_check_fill(const struct buffer_fill *fill, uint64_t buffer_size, struct failure *failure)
{
    size_t unit = fill->pattern.size;

    if (!unit || unit > BOUND_PATTERN || several(unit))
        return fail(failure, CL_INVALID_VALUE, "value: a pattern has 1, 2, 4 ... or 128 bytes, not %zu", unit);
    if (fill->offset % unit || fill->size % unit)
        return fail(failure, CL_INVALID_VALUE,
                    "offset %" PRIu64 " and size %" PRIu64 " must be multiples of the value's %zu bytes", fill->offset,
                    fill->size, unit);
    return rules_check_range("offset", fill->offset, fill->size, buffer_size, failure);
}

cl_int rules_check_copy(const struct range *range, object_id source_id, const struct buffer_state *source,
                        object_id target_id, const struct buffer_state *target, struct failure *failure)
{
    if (!range->size)
        return fail(failure, CL_INVALID_VALUE, "size: a copy takes at least 1 byte, not 0");
    if (rules_check_range("source_offset", range->source_offset, range->size, source->size, failure) ||
        rules_check_range("target_offset", range->target_offset, range->size, target->size, failure))
        return failure->status;

    uint64_t from = source->offset + range->source_offset, to = target->offset + range->target_offset;
    bool shared = (source->parent ? source->parent : source_id) == (target->parent ? target->parent : target_id);
    if (shared && from < to + range->size && to < from + range->size)
        return fail(failure, CL_MEM_COPY_OVERLAP,
                    "size %" PRIu64 " at source_offset %" PRIu64 " overlaps target_offset %" PRIu64, range->size,
                    range->source_offset, range->target_offset);
    return CL_SUCCESS;
}

struct box box_of_range(uint64_t offset, uint64_t size)
{
    return (struct box){.origin = {offset}, .extent = {size, 1, 1}};
}

bool box_is_range(const struct box *box)
{
    return !box->origin[1] && !box->origin[2] && box->extent[1] == 1 && box->extent[2] == 1;
}

/* Adds `count` steps to an offset, or returns false on overflow. */
static bool advance(uint64_t *offset, uint64_t count, uint64_t step)
{
    uint64_t distance;

    return !__builtin_mul_overflow(count, step, &distance) && !__builtin_add_overflow(*offset, distance, offset);
}

cl_int rules_check_box(const struct box *box, uint64_t buffer_size, struct failure *failure)
{
    uint64_t pitches[3] = {1, box->row_pitch, box->slice_pitch}, last = 0, slice = 0;
    bool fits = true;

    if (box_is_range(box))
        return rules_check_range("offset", box->origin[0], box->extent[0], buffer_size, failure);
    for (int i = 0; i < 3; i++)
        fits = fits && box->extent[i] && advance(&last, box->origin[i], pitches[i]) &&
               advance(&last, box->extent[i] - 1, pitches[i]);
    if (!fits || last >= buffer_size || box->row_pitch < box->extent[0] ||
        !advance(&slice, box->extent[1], box->row_pitch) || box->slice_pitch < slice)
        return fail(failure, CL_INVALID_VALUE, "box: it does not lie in the buffer's %" PRIu64 " bytes", buffer_size);
    return CL_SUCCESS;
}
