/* Contexts. Any thread. */
#include "client/icd/context.h"

#include "client/icd/image.h"

#include <string.h>

static void context_destroy(struct object *object)
{
    cl_context context = (cl_context)object;

    destructors_run(context->destructors, object);
    if (context->session)
        session_release(context->session, object->id);
    for (cl_uint i = 0; i < context->device_count; i++)
        object_drop(context->devices[i]);
    if (context->session)
        context->session->users--;
    image_formats_free(context->image_formats);
    bytes_free(&context->properties);
    pthread_mutex_destroy(&context->mutex);
}

int context_index_of(cl_context context, cl_device_id device)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i] == device)
            return (int)i;
    return -1;
}

cl_int context_status(cl_context context, struct failure *failure)
{
    cl_int status = session_status(context->session, failure);

    if (context->notify)
        context->notify(failure->detail, NULL, 0, context->notify_data);
    return status;
}

cl_int context_deferred(cl_context context)
{
    struct failure failure;

    if (link_take_deferred(context->link, &failure) || link_broken(context->link, &failure))
        return context_status(context, &failure);
    return CL_SUCCESS;
}

uint64_t context_largest(cl_context context, cl_device_info name)
{
    uint64_t largest = 0;

    for (cl_uint i = 0; i < context->device_count; i++) {
        uint64_t number = device_number(context->devices[i], name);

        largest = number > largest ? number : largest;
    }
    return largest;
}

object_id context_name(cl_context context, struct object *object, enum object_type type)
{
    return object->id = link_new_id(context->link, type);
}

void context_leave(cl_context context, const struct object *object)
{
    session_release(context->session, object->id);
    object_drop(context);
}

static cl_int read_properties(const cl_context_properties *properties, cl_platform_id *platform)
{
    bool has_sync = false;

    *platform = NULL;
    for (; properties && properties[0]; properties += 2) {
        if (properties[0] == CL_CONTEXT_PLATFORM && !*platform) {
            memcpy(platform, &properties[1], sizeof(cl_platform_id));
            if (!object_is(*platform, KIND_PLATFORM))
                return CL_INVALID_PLATFORM;
        } else if (properties[0] == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync && (uintptr_t)properties[1] <= CL_TRUE) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    return CL_SUCCESS;
}

static cl_int add_devices(cl_context context, cl_platform_id platform, cl_uint count, const cl_device_id *devices)
{
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(devices[i], KIND_DEVICE) ||
            devices[i]->platform != (platform ? platform : devices[0]->platform) ||
            devices[i]->driver != devices[0]->driver || context->device_count == BOUND_DEVICES)
            return CL_INVALID_DEVICE;
        if (context_index_of(context, devices[i]) < 0)
            context->devices[context->device_count++] = object_hold(devices[i]);
    }
    return CL_SUCCESS;
}

static cl_int open_on_server(cl_context context)
{
    cl_device_id first = context->devices[0];
    object_id ids[BOUND_DEVICES];

    if (!(context->session = platform_enter(first->platform, first)))
        return CL_DEVICE_NOT_AVAILABLE;
    context->link = context->session->remote.link;
    for (cl_uint i = 0; i < context->device_count; i++)
        ids[i] = context->devices[i]->object.id;
    struct submission create = {COMMAND_OF(context_create, context_name(context, &context->object, OBJECT_CONTEXT),
                                           {ids, context->device_count * sizeof *ids})};
    if (context->device_count == 1 && ids[0] == context->session->device)
        return session_submit(context->session, create);
    return session_call(context->session, create, NULL);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices, const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user_data,
                           cl_int *errcode_ret)
{
    cl_platform_id platform;
    cl_int status = read_properties(properties, &platform);

    if (!status && (!devices || !num_devices || (!notify && user_data)))
        status = CL_INVALID_VALUE;
    cl_context context = status ? NULL : object_new(KIND_CONTEXT, sizeof *context, context_destroy);
    if (!context)
        return object_result(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    pthread_mutex_init(&context->mutex, NULL);
    context->notify = notify;
    context->notify_data = user_data;
    properties_copy(&context->properties, properties);
    status = add_devices(context, platform, num_devices, devices);
    return object_result(context, status ? status : open_on_server(context), errcode_ret);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                   void *user_data, cl_int *errcode_ret)
{
    cl_device_id devices[BOUND_DEVICES];
    cl_platform_id platform;
    cl_uint found = 0, count = 0;
    cl_int status = read_properties(properties, &platform);

    if (!status)
        status =
            !notify && user_data ? CL_INVALID_VALUE : clGetDeviceIDs(platform, type, BOUND_DEVICES, devices, &found);
    if (status)
        return object_result(NULL, status, errcode_ret);
    /* A server may have several drivers, which cannot share a context. */
    for (cl_uint i = 0; i < found; i++)
        if (devices[i]->driver == devices[0]->driver)
            devices[count++] = devices[i];
    return clCreateContext(properties, count, devices, notify, user_data, errcode_ret);
}

cl_int clRetainContext(cl_context context)
{
    return object_retain(context, KIND_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
    return object_release(context, KIND_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(context));
    case CL_CONTEXT_NUM_DEVICES:
        return ANSWER(query, cl_uint, context->device_count);
    case CL_CONTEXT_DEVICES:
        return answer(query, context->devices, context->device_count * sizeof(cl_device_id));
    case CL_CONTEXT_PROPERTIES:
        return answer(query, context->properties.data, context->properties.size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clSetContextDestructorCallback(cl_context context, void(CL_CALLBACK *notify)(cl_context, void *),
                                      void *user_data)
{
    if (!object_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    return destructors_add(&context->destructors, (struct destructor){.of_context = notify, .data = user_data});
}
