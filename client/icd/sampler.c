/* Samplers. Any thread. */
#include "client/icd/sampler.h"

static void sampler_destroy(struct object *object)
{
    cl_sampler sampler = (cl_sampler)object;

    object_unregister(object);
    bytes_free(&sampler->properties);
    context_leave(sampler->context, object);
}

static cl_int check(cl_context context, cl_ulong normalized, cl_ulong addressing, cl_ulong filter)
{

    if (!object_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!context_largest(context, CL_DEVICE_IMAGE_SUPPORT))
        return CL_INVALID_OPERATION;
    if (normalized > CL_TRUE || addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return CL_INVALID_VALUE;
    return CL_SUCCESS;
}

/* The values are in the order of their names, from CL_SAMPLER_NORMALIZED_COORDS on. */
static cl_sampler create(cl_context context, const cl_ulong values[3], const cl_sampler_properties *properties,
                         cl_int *errcode_ret)
{
    cl_int status = check(context, values[0], values[1], values[2]);
    cl_sampler sampler = status ? NULL : object_new(KIND_SAMPLER, sizeof *sampler, sampler_destroy);

    if (!sampler)
        return object_result(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    sampler->context = object_hold(context);
    sampler->settings =
        (struct sampler_create){context_name(context, &sampler->object, OBJECT_SAMPLER), context->object.id,
                                (uint32_t)values[0], (uint32_t)values[1], (uint32_t)values[2]};
    properties_copy(&sampler->properties, properties);
    struct submission submission = {OP_sampler_create, &sampler->settings};
    /* Drivers differ on whether coordinates that are not normalized can repeat. */
    if (!object_register(&sampler->object))
        status = CL_OUT_OF_HOST_MEMORY;
    else if (!values[0] && values[1] >= CL_ADDRESS_REPEAT)
        status = session_call(context->session, submission, NULL);
    else
        status = session_submit(context->session, submission);
    return object_result(sampler, status, errcode_ret);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int *errcode_ret)
{
    return create(context, (cl_ulong[]){normalized, addressing, filter}, NULL, errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties,
                                         cl_int *errcode_ret)
{
    cl_ulong values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool seen[COUNT_OF(values)] = {0};

    for (const cl_sampler_properties *pair = properties; object_is(context, KIND_CONTEXT) && pair && pair[0];
         pair += 2) {
        cl_ulong index = pair[0] - CL_SAMPLER_NORMALIZED_COORDS;

        if (index >= COUNT_OF(values) || seen[index])
            return object_result(NULL, CL_INVALID_VALUE, errcode_ret);
        seen[index] = true;
        values[index] = pair[1];
    }
    return create(context, values, properties, errcode_ret);
}

cl_int clRetainSampler(cl_sampler sampler)
{
    return object_retain(sampler, KIND_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    return object_release(sampler, KIND_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(sampler, KIND_SAMPLER))
        return CL_INVALID_SAMPLER;
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(sampler));
    case CL_SAMPLER_CONTEXT:
        return ANSWER(query, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return ANSWER(query, cl_bool, sampler->settings.normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return ANSWER(query, cl_addressing_mode, sampler->settings.addressing);
    case CL_SAMPLER_FILTER_MODE:
        return ANSWER(query, cl_filter_mode, sampler->settings.filter);
    case CL_SAMPLER_PROPERTIES:
        return answer(query, sampler->properties.data, sampler->properties.size);
    default:
        return CL_INVALID_VALUE;
    }
}
