/* Command queues, markers and barriers. Any thread. */
#include "client/icd/queue.h"

#define HOST_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define DEVICE_PROPERTIES (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

static void queue_destroy(struct object *object)
{
    cl_command_queue queue = (cl_command_queue)object;

    bytes_free(&queue->property_list);
    session_release(queue->context->session, queue->side_queue);
    queue->context->queue_count--;
    context_leave(queue->context, object);
}

bool queue_is_in_order(cl_command_queue queue)
{
    return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static cl_int check_creation(cl_context context, cl_device_id device, cl_command_queue_properties properties)
{
    if (!object_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (context_index_of(context, device) < 0)
        return CL_INVALID_DEVICE;
    if (properties & ~(cl_command_queue_properties)(HOST_PROPERTIES | DEVICE_PROPERTIES))
        return CL_INVALID_VALUE;
    if (properties & DEVICE_PROPERTIES || properties & ~device_number(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES))
        return CL_INVALID_QUEUE_PROPERTIES;
    return CL_SUCCESS;
}

static cl_command_queue create(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                               const cl_queue_properties *list, cl_int *errcode_ret)
{
    cl_int status = check_creation(context, device, properties);
    cl_command_queue queue = status ? NULL : object_new(KIND_QUEUE, sizeof *queue, queue_destroy);

    if (!queue)
        return object_result(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    queue->context = object_hold(context);
    queue->device = device;
    queue->properties = properties;
    properties_copy(&queue->property_list, list);
    context->queue_count++;
    status =
        session_submit(context->session,
                       (struct submission){COMMAND_OF(queue_create, context_name(context, &queue->object, OBJECT_QUEUE),
                                                      context->object.id, device->object.id, properties)});
    return object_result(queue, status, errcode_ret);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int *errcode_ret)
{
    /* This call never knew the properties of device queues. */
    return create(context, device, properties & DEVICE_PROPERTIES ? ~(cl_command_queue_properties)0 : properties, NULL,
                  errcode_ret);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list, cl_int *errcode_ret)
{
    cl_command_queue_properties properties = 0;
    bool has_properties = false, has_size = false, valid = true;

    for (const cl_queue_properties *pair = list; pair && pair[0]; pair += 2) {
        bool *seen = pair[0] == CL_QUEUE_SIZE ? &has_size : &has_properties;

        valid &= !*seen && (pair[0] == CL_QUEUE_PROPERTIES || pair[0] == CL_QUEUE_SIZE);
        *seen = true;
        properties = pair[0] == CL_QUEUE_PROPERTIES ? pair[1] : properties;
    }
    if (!valid || (has_size && !(properties & CL_QUEUE_ON_DEVICE)))
        properties = ~(cl_command_queue_properties)0;
    return create(context, device, properties, list, errcode_ret);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return object_retain(queue, KIND_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    if (object_is(queue, KIND_QUEUE) && queue->object.references == 1)
        link_flush(queue->context->link);
    return object_release(queue, KIND_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                             size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return ANSWER(query, cl_context, queue->context);
    case CL_QUEUE_DEVICE:
        return ANSWER(query, cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(queue));
    case CL_QUEUE_PROPERTIES:
        return ANSWER(query, cl_command_queue_properties, queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return answer(query, queue->property_list.data, queue->property_list.size);
    case CL_QUEUE_DEVICE_DEFAULT:
        return ANSWER(query, cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return CL_INVALID_COMMAND_QUEUE;
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clFlush(cl_command_queue queue)
{
    struct failure failure;

    if (!object_is(queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    link_flush(queue->context->link);
    return link_broken(queue->context->link, &failure) ? context_status(queue->context, &failure) : CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    if (!object_is(queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    uint64_t submitted = queue->submitted;
    cl_int status = CL_SUCCESS;
    if (queue->ended < submitted)
        status = session_call(queue->context->session,
                              (struct submission){COMMAND_OF(queue_finish, 0), .order = {queue->object.id}}, NULL);
    if (!status)
        queue->ended = submitted;
    cl_int earlier = context_deferred(queue->context);
    return earlier ? earlier : status;
}

static cl_int mark(struct enqueue enqueue)
{
    cl_int status = enqueue_check(&enqueue);

    return status ? status
                  : enqueue_submit(&enqueue, (struct submission){COMMAND_OF(
                                                 queue_mark, enqueue.type == CL_COMMAND_BARRIER, !enqueue.wait_count)});
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                                   cl_event *event)
{
    return mark((struct enqueue){queue, CL_COMMAND_MARKER, wait_count, wait_list, event});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event)
{
    return mark((struct enqueue){queue, CL_COMMAND_BARRIER, wait_count, wait_list, event});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return object_is(queue, KIND_QUEUE) && !event ? CL_INVALID_VALUE
                                                  : clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if (object_is(queue, KIND_QUEUE) && (!count || !events))
        return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
