/* Samplers. Executor's thread. */
#include "server/worker/sampler.h"

#include "server/worker/call.h"
#include "server/worker/context.h"

static void sampler_destroy(struct object *object)
{
    const struct sampler *sampler = (struct sampler *)object;

    if (sampler->handle)
        clReleaseSampler(sampler->handle);
}

cl_int sampler_create(struct call *call, const struct sampler_create *request)
{
    struct context *context = call_object(call, request->context);
    struct sampler *sampler = object_new(call->worker, sizeof *sampler, &context->object, sampler_destroy);
    cl_int status;

    if (!sampler)
        return fail_for_memory(&call->failure);
    sampler->handle =
        clCreateSampler(context->handle, request->normalized, request->addressing, request->filter, &status);
    if (call_driver(call, status, "make the sampler")) {
        object_drop(&sampler->object);
        return status;
    }
    return objects_add(&sampler->object, request->id, &call->failure);
}
