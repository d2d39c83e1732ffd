/* Memory objects: the session's limit, first contents, reads and writes. Executor's thread. */
#include "server/worker/memory.h"

#include "server/worker/operation.h"
#include "server/worker/transfer.h"

#include <inttypes.h>

static void memory_destroy(struct object *object)
{
    struct memory *memory = (struct memory *)object;

    if (memory->handle)
        clReleaseMemObject(memory->handle);
    object->worker->ledger->memory_used -= memory->charged;
}

static cl_int check_limit(struct call *call, uint64_t size)
{
    const struct worker *worker = call->worker;
    uint64_t used = worker->ledger->memory_used, limit = worker->memory_limit, leaving = 0;

    if (size <= limit && used <= limit - size)
        return CL_SUCCESS;
    /* What the client has released but the device still uses is about to be free. */
    leaving = used;
    for (const struct object *object = worker->objects; object && worker->operation_count; object = object->hh.next)
        if (id_type(object->id) == OBJECT_MEMORY && !object->failure)
            leaving -= ((const struct memory *)object)->charged;
    if (worker->operation_count && !worker->open_user_events && size <= limit && used - leaving <= limit - size)
        return CALL_LATER;
    return call_fail(call, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                     "size: %" PRIu64 " bytes more than the %" PRIu64 " in use exceed the session's limit of %" PRIu64,
                     size, used, limit);
}

struct memory *memory_new(struct call *call, struct context *context, struct object *parent, uint64_t size,
                          cl_int *status)
{
    if ((*status = check_limit(call, size)))
        return NULL;
    struct memory *memory = object_new(call->worker, sizeof *memory, parent, memory_destroy);
    if (!memory) {
        *status = fail_for_memory(&call->failure);
        return NULL;
    }
    memory->context = context;
    memory->charged = size;
    call->worker->ledger->memory_used += size;
    return memory;
}

void *memory_inline_contents(const struct call *call)
{
    return call->payload_size ? slice_writable((struct slice){call->payload, call->payload_size}) : NULL;
}

cl_mem_flags memory_driver_flags(const struct call *call, cl_mem_flags flags)
{
    return (flags & (KERNEL_ACCESS_FLAGS | CL_MEM_ALLOC_HOST_PTR)) |
           (memory_inline_contents(call) ? CL_MEM_COPY_HOST_PTR : 0);
}

cl_int memory_enter_service(struct call *call, struct memory *memory)
{
    struct context *context = memory->context;

    if (!queue_ensure(&context->service_queue, context, context->devices[0]))
        return call_driver(call, CL_OUT_OF_RESOURCES, "make a queue");
    call->ticket.flags |= FRAME_FENCE;
    call->rehearsal = false;
    if (call_enter_queue(call, context->service_queue))
        return call->failure.status;
    return operation_hold(call->operation, &memory->object, &call->failure);
}

cl_int memory_publish(struct call *call, struct memory *memory, object_id id, const struct box *whole)
{
    if (call->payload)
        call->worker->ledger->counters[COUNTER_BYTES_WRITTEN] += call->payload_size;
    if (!call->payload && (memory_enter_service(call, memory) || upload_begin(call, memory, whole))) {
        object_drop(&memory->object);
        return call->failure.status;
    }
    return objects_add(&memory->object, id, &call->failure);
}

struct memory *call_buffer(struct call *call, object_id id)
{
    struct memory *memory = call_object(call, id);

    if (memory->context == call->queue->context)
        return memory;
    call_fail(call, CL_INVALID_CONTEXT, "buffer: \"%s\" is of another context than the queue", id_format(id).text);
    return NULL;
}

cl_int memory_enqueue_transfer(const struct memory *memory, cl_command_queue queue, enum direction direction,
                               const struct box *box, void *host, cl_uint wait_count, const cl_event *wait_list,
                               cl_event *event)
{
    static const size_t zero[3];

    if (box_is_range(box) && direction == HOST_READS)
        return clEnqueueReadBuffer(queue, memory->handle, CL_FALSE, box->origin[0], box->extent[0], host, wait_count,
                                   wait_list, event);
    if (box_is_range(box))
        return clEnqueueWriteBuffer(queue, memory->handle, CL_FALSE, box->origin[0], box->extent[0], host, wait_count,
                                    wait_list, event);
    if (direction == HOST_READS)
        return clEnqueueReadBufferRect(queue, memory->handle, CL_FALSE, box->origin, zero, box->extent, box->row_pitch,
                                       box->slice_pitch, 0, 0, host, wait_count, wait_list, event);
    return clEnqueueWriteBufferRect(queue, memory->handle, CL_FALSE, box->origin, zero, box->extent, box->row_pitch,
                                    box->slice_pitch, 0, 0, host, wait_count, wait_list, event);
}

static cl_int transfer(struct call *call, object_id id, const struct box *box, enum direction direction)
{
    struct memory *memory = call_buffer(call, id);

    if (!memory || rules_check_host_access(memory->state.flags, direction, &call->failure) ||
        rules_check_box(box, memory->state.size, &call->failure))
        return call->failure.status;
    if (call->rehearsal)
        return CL_SUCCESS;
    if (!box->extent[0])
        return queue_enqueue_mark(call, false, &call->operation->event);
    return direction == HOST_READS ? download_begin(call, memory, box) : upload_begin(call, memory, box);
}

cl_int memory_write(struct call *call, const struct memory_write *request)
{
    return transfer(call, request->buffer, &request->box, HOST_WRITES);
}

cl_int memory_read(struct call *call, const struct memory_read *request)
{
    return transfer(call, request->buffer, &request->box, HOST_READS);
}

bool memory_is_mappable(const struct memory *memory, const struct box *box)
{
    (void)memory;
    return box_is_range(box);
}
