/* Memory objects: the session's limit, first contents, reads and writes. Executor's thread. */
#include "server/worker/memory.h"

#include "proto/image.h"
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
    uint64_t used = worker->ledger->memory_used, limit = worker->memory_limit;

    if (size <= limit && used <= limit - size)
        return CL_SUCCESS;
    /* What the client has released but the device still uses is about to be free. */
    uint64_t leaving = used;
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

    if (!queue_ensure(&context->service_queue, context, context->devices[0], false))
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

struct memory *call_memory(struct call *call, object_id id)
{
    struct memory *memory = call_object(call, id);

    if (memory->context == call->queue->context)
        return memory;
    call_fail(call, CL_INVALID_CONTEXT, "buffer: \"%s\" is of another context than the queue", id_format(id).text);
    return NULL;
}

cl_int memory_check_is_buffer(const struct memory *memory, struct failure *failure)
{
    if (memory->shape.type)
        return fail(failure, CL_INVALID_MEM_OBJECT, "buffer: \"%s\" is an image", id_format(memory->object.id).text);
    return CL_SUCCESS;
}

struct memory *call_buffer(struct call *call, object_id id)
{
    struct memory *memory = call_memory(call, id);

    return memory && !memory_check_is_buffer(memory, &call->failure) ? memory : NULL;
}

static cl_int check_box(const struct memory *memory, const struct box *box, struct failure *failure)
{
    return memory->shape.type ? image_check_box(&memory->shape, box, failure)
                              : rules_check_box(box, memory->state.size, failure);
}

cl_int memory_enqueue_transfer(const struct memory *memory, cl_command_queue queue, enum direction direction,
                               const struct box *box, void *host, cl_uint wait_count, const cl_event *wait_list,
                               cl_event *event)
{
    static const size_t zero[3];

    if (memory->shape.type && direction == HOST_READS)
        return clEnqueueReadImage(queue, memory->handle, CL_FALSE, box->origin, box->extent, 0, 0, host, wait_count,
                                  wait_list, event);
    if (memory->shape.type)
        return clEnqueueWriteImage(queue, memory->handle, CL_FALSE, box->origin, box->extent, 0, 0, host, wait_count,
                                   wait_list, event);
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
    struct memory *memory = call_memory(call, id);

    if (!memory || rules_check_host_access(memory->state.flags, direction, &call->failure) ||
        check_box(memory, box, &call->failure))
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
    return !memory->shape.type && box_is_range(box);
}

static cl_int enqueue_copy(struct call *call, const struct memory *source, const struct memory *target,
                           const struct memory_copy *request)
{
    const struct box *from = &request->source_box, *to = &request->target_box;
    cl_command_queue queue = call->queue->handle;
    cl_event *event = &call->operation->event;

    if (source->shape.type && target->shape.type)
        return clEnqueueCopyImage(queue, source->handle, target->handle, from->origin, to->origin, from->extent,
                                  call->wait_count, call->wait_list, event);
    if (source->shape.type)
        return clEnqueueCopyImageToBuffer(queue, source->handle, target->handle, from->origin, from->extent,
                                          to->origin[0], call->wait_count, call->wait_list, event);
    if (target->shape.type)
        return clEnqueueCopyBufferToImage(queue, source->handle, target->handle, from->origin[0], to->origin,
                                          to->extent, call->wait_count, call->wait_list, event);
    return clEnqueueCopyBufferRect(queue, source->handle, target->handle, from->origin, to->origin, from->extent,
                                   from->row_pitch, from->slice_pitch, to->row_pitch, to->slice_pitch, call->wait_count,
                                   call->wait_list, event);
}

cl_int memory_copy(struct call *call, const struct memory_copy *request)
{
    const struct memory *source = call_memory(call, request->source), *target = call_memory(call, request->target);

    if (!source || !target || check_box(source, &request->source_box, &call->failure) ||
        check_box(target, &request->target_box, &call->failure))
        return call->failure.status;
    return call->rehearsal ? CL_SUCCESS : call_driver(call, enqueue_copy(call, source, target, request), "copy");
}

cl_int memory_migrate(struct call *call, const struct memory_migrate *request)
{
    struct bytes handles = {0};
    cl_int status = CL_SUCCESS;

    for (size_t i = 0; !status && i < ids_count(request->objects); i++) {
        const struct memory *memory = call_memory(call, ids_at(request->objects, i));

        if (memory)
            bytes_add(&handles, &memory->handle, sizeof(cl_mem));
        else
            status = call->failure.status;
    }
    if (!status && !call->rehearsal)
        status = call_driver(call,
                             clEnqueueMigrateMemObjects(call->queue->handle, (cl_uint)(handles.size / sizeof(cl_mem)),
                                                        (const void *)handles.data, request->flags, call->wait_count,
                                                        call->wait_list, &call->operation->event),
                             "migrate");
    bytes_free(&handles);
    return status;
}
