/* Command queues, and the commands that only order others. Executor's thread. */
#include "server/worker/queue.h"

#include "server/worker/call.h"
#include "server/worker/event.h"
#include "server/worker/operation.h"

#include <inttypes.h>

static void queue_destroy(struct object *object)
{
    struct queue *queue = (struct queue *)object;

    if (queue->side_queue)
        object_drop(&queue->side_queue->object);
    if (queue->handle)
        clReleaseCommandQueue(queue->handle);
}

static struct queue *queue_new(struct context *context, struct device *device, cl_command_queue_properties properties,
                               cl_int *status)
{
    struct queue *queue = object_new(context->object.worker, sizeof *queue, NULL, queue_destroy);

    *status = CL_OUT_OF_HOST_MEMORY;
    if (!queue)
        return NULL;
    queue->context = context;
    queue->device = device;
    queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->profiling = properties & CL_QUEUE_PROFILING_ENABLE;
    queue->handle = clCreateCommandQueue(context->handle, device->handle, properties, status);
    if (queue->handle)
        return queue;
    object_drop(&queue->object);
    return NULL;
}

struct queue *queue_ensure(struct queue **queue, struct context *context, struct device *device, bool profiling)
{
    cl_int status;

    if (!*queue)
        *queue = queue_new(context, device, profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    return *queue;
}

cl_int queue_create(struct call *call, const struct queue_create *request)
{
    struct context *context = call_object(call, request->context);
    struct device *device = context_device(context, call_object(call, request->device), &call->failure);
    cl_command_queue_properties known = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    cl_int status;

    if (!device)
        return call->failure.status;
    if (request->properties & ~known)
        return call_fail(call, CL_INVALID_VALUE, "properties: 0x%" PRIx64 " has unknown bits", request->properties);
    struct queue *queue = queue_new(context, device, request->properties, &status);
    if (!queue)
        return call_driver(call, status, "make a queue");
    queue->object.parent = object_hold(&context->object);
    return objects_add(&queue->object, request->id, &call->failure);
}

cl_int queue_finish(struct call *call, const struct queue_finish *request)
{
    (void)request;
    if (call->operation->event_id)
        return call_fail(call, CL_INVALID_VALUE, "event: a finish has none");
    return CL_SUCCESS;
}

cl_int queue_enqueue_mark(struct call *call, bool barrier, cl_event *event)
{
    cl_int (*enqueue)(cl_command_queue, cl_uint, const cl_event *, cl_event *) =
        barrier ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList;

    /* To a marker, an empty wait list means everything before it in the queue. */
    if (!call->wait_count && call->queue->out_of_order && call_wait_for(call, call->queue->context->ended_event))
        return call->failure.status;
    return call_driver(call, enqueue(call->queue->handle, call->wait_count, call->wait_list, event),
                       "enqueue a marker");
}

cl_int queue_mark(struct call *call, const struct queue_mark *request)
{
    const struct operation *earlier;

    if (call->rehearsal)
        return CL_SUCCESS;
    if (request->after_all && call->queue->out_of_order)
        DL_FOREACH (call->queue->operations, earlier)
            if (earlier->event && event_status(earlier->event) > CL_COMPLETE && call_wait_for(call, earlier->event))
                return call->failure.status;
    return queue_enqueue_mark(call, request->barrier, &call->operation->event);
}
