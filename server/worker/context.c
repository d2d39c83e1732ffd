/* Contexts. Executor's thread. */
#include "server/worker/context.h"

#include "server/worker/call.h"
#include "server/worker/queue.h"
#include "server/worker/staging.h"

static cl_int open_handle(struct device *const *devices, uint32_t count, cl_context *handle, struct staging **staging)
{
    cl_device_id handles[BOUND_DEVICES];
    cl_platform_id platform = NULL;
    cl_int status;

    for (uint32_t i = 0; i < count; i++)
        handles[i] = devices[i]->handle;
    clGetDeviceInfo(devices[0]->handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    *handle = clCreateContext(properties, count, handles, NULL, NULL, &status);
    if (status)
        return status;
    *staging = staging_new(*handle, devices[0]);
    if (*staging)
        return CL_SUCCESS;
    clReleaseContext(*handle);
    *handle = NULL;
    return CL_OUT_OF_HOST_MEMORY;
}

cl_int context_prepare(struct device *device)
{
    return device->context ? CL_SUCCESS : open_handle(&device, 1, &device->context, &device->staging);
}

static void context_destroy(struct object *object)
{
    struct context *context = (struct context *)object;

    if (context->service_queue)
        object_drop(&context->service_queue->object);
    if (context->staging)
        object_drop(&context->staging->object);
    if (context->ended_event)
        clReleaseEvent(context->ended_event);
    if (context->handle)
        clReleaseContext(context->handle);
    for (uint32_t i = 0; i < context->device_count; i++)
        object_drop(&context->devices[i]->object);
}

static cl_int share_handle(struct context *context, struct device *device)
{
    cl_int status = context_prepare(device);

    if (status)
        return status;
    context->staging = object_hold(&device->staging->object);
    context->handle = device->context;
    return clRetainContext(context->handle);
}

static cl_int context_open(struct context *context)
{
    cl_int status = context->device_count == 1
                        ? share_handle(context, context->devices[0])
                        : open_handle(context->devices, context->device_count, &context->handle, &context->staging);

    if (!status)
        context->ended_event = clCreateUserEvent(context->handle, &status);
    return status ? status : clSetUserEventStatus(context->ended_event, CL_COMPLETE);
}

cl_int context_create(struct call *call, const struct context_create *request)
{
    struct context *context = object_new(call->worker, sizeof *context, NULL, context_destroy);
    cl_int status =
        request->devices.size ? CL_SUCCESS : call_fail(call, CL_INVALID_VALUE, "devices: the list is empty");

    if (!context)
        return fail_for_memory(&call->failure);
    for (size_t i = 0; i < ids_count(request->devices); i++) {
        context->devices[context->device_count++] = object_hold(call_object(call, ids_at(request->devices, i)));
        if (context->devices[i]->platform != context->devices[0]->platform)
            status = call_fail(call, CL_INVALID_DEVICE, "devices: those of different drivers cannot share a context");
    }
    if (status || call_driver(call, context_open(context), "make a context")) {
        object_drop(&context->object);
        return call->failure.status;
    }
    return objects_add(&context->object, request->id, &call->failure);
}

struct device *context_device(const struct context *context, struct device *device, struct failure *failure)
{
    for (uint32_t i = 0; i < context->device_count; i++)
        if (!device || context->devices[i] == device)
            return context->devices[i];
    fail(failure, CL_INVALID_DEVICE, "device: %s is not of the context", id_format(device->object.id).text);
    return NULL;
}
