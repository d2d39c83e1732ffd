/* OpenCL's rules for buffers. The worker applies them to every command; a client applies them too, to report a
 * mistake without a round trip. */
#pragma once

#include "proto/commands.h"

#define KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

enum direction { HOST_READS, HOST_WRITES };

cl_int rules_check_flags(cl_mem_flags flags, struct failure *failure);
cl_int rules_check_host_access(cl_mem_flags flags, enum direction direction, struct failure *failure);

/* Checks the flags of a view of other memory, and adds those that it inherits. */
cl_int rules_inherit_flags(cl_mem_flags parent, cl_mem_flags *flags, struct failure *failure);

/* `field` names the offset in the failure's detail. */
cl_int rules_check_range(const char *field, uint64_t offset, uint64_t size, uint64_t buffer_size,
                         struct failure *failure);

cl_int rules_check_fill(const struct buffer_fill *fill, uint64_t buffer_size, struct failure *failure);

/* `source_id` and `target_id` tell whether the two share memory. */
cl_int rules_check_copy(const struct range *range, object_id source_id, const struct buffer_state *source,
                        object_id target_id, const struct buffer_state *target, struct failure *failure);

/* The box of a plain range. */
struct box box_of_range(uint64_t offset, uint64_t size);
bool box_is_range(const struct box *box);

/* Checks that a box lies in a buffer of this size. The pitches of a range may be 0. */
cl_int rules_check_box(const struct box *box, uint64_t buffer_size, struct failure *failure);
