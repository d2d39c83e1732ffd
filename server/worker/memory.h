/* What buffers and images have in common. */
#pragma once

#include "proto/rules.h"
#include "server/worker/call.h"
#include "server/worker/context.h"

struct memory {
    struct object object;
    struct context *context;
    cl_mem handle;
    struct buffer_state state;
    struct image_shape shape; /* all zeros for a buffer */
    uint64_t charged;         /* to the session's limit */
};

/* Returns a new object that holds `parent` and is charged `size` bytes. Returns NULL and a status, which may be
 * CALL_LATER, if the session cannot have them. */
struct memory *memory_new(struct call *call, struct context *context, struct object *parent, uint64_t size,
                          cl_int *status);

/* The flags to give the driver. Host access is checked here instead, as the worker writes the first contents. */
cl_mem_flags memory_driver_flags(const struct call *call, cl_mem_flags flags);

/* The first contents, if they came with the frame, for CL_MEM_COPY_HOST_PTR. */
void *memory_inline_contents(const struct call *call);

/* Adds a new object to the table, and starts the upload of contents that are still to come. */
cl_int memory_publish(struct call *call, struct memory *memory, object_id id, const struct box *whole);

/* Makes the call go on in the context's service queue, ahead of every later command. */
cl_int memory_enter_service(struct call *call, struct memory *memory);

/* The object behind one of a queued command's ids, or NULL and a failure if it is not one that the queue can use.
 * call_buffer refuses an image too. */
struct memory *call_memory(struct call *call, object_id id);
struct memory *call_buffer(struct call *call, object_id id);

cl_int memory_check_is_buffer(const struct memory *memory, struct failure *failure);

/* Enqueues a transfer between a box and packed host memory. */
cl_int memory_enqueue_transfer(const struct memory *memory, cl_command_queue queue, enum direction direction,
                               const struct box *box, void *host, cl_uint wait_count, const cl_event *wait_list,
                               cl_event *event);

/* Whether a box is one run of a buffer. */
bool memory_is_mappable(const struct memory *memory, const struct box *box);
