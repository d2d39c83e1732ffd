/* What buffers and images have in common. Any thread. */
#pragma once

#include "client/icd/queue.h"
#include "proto/rules.h"

struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_flags flags;
    size_t size;
    cl_mem parent; /* of a sub-buffer, or of an image that is a view */
    size_t offset;
    uint8_t *host_pointer; /* with CL_MEM_USE_HOST_PTR */
    uint64_t reserved;
    struct bytes properties;
    _Atomic(struct destructor *) destructors;

    /* Of an image; the pitches are those in host memory. A buffer's type is 0. */
    struct image_shape shape;
    size_t pixel_size, row_pitch, slice_pitch;
    atomic_uint accepted; /* a bit for each type of command that the driver has taken */

    /* Guarded by the context's mutex. */
    uint8_t *shadow; /* where it is mapped, if it has neither a host pointer nor a parent; made on first use */
    struct mapping *mappings;
};

/* Checks what every new memory object has. */
cl_int memory_check_new(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                        const void *host_pointer);

/* Returns an object with an id, or NULL. */
cl_mem memory_new(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags, size_t size,
                  cl_mem parent);

/* The flags that the server gets. Host access is checked here instead, as a map for writing must read first. */
cl_mem_flags memory_remote_flags(cl_mem memory);

/* Makes the object on the server, and waits for that unless it is sure to succeed. */
cl_int memory_create(cl_mem memory, struct submission create, bool is_sure);

enum memory_kind { ANY_MEMORY, A_BUFFER, AN_IMAGE };

/* Checks a command's queue and wait list, and a memory object that it uses. */
cl_int memory_check_use(const struct enqueue *enqueue, cl_mem memory, enum memory_kind kind);

struct buffer_state memory_state(cl_mem memory);

void mappings_free(cl_mem memory);
cl_uint mappings_count(cl_mem memory);
