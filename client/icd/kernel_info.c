/* The queries about a kernel. Any thread. */
#include "client/icd/kernel.h"

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return answer_text(query, slice_of_text(kernel->facts->info.name));
    case CL_KERNEL_ATTRIBUTES:
        return answer_text(query, slice_of_text(kernel->facts->info.attributes));
    case CL_KERNEL_NUM_ARGS:
        return ANSWER(query, cl_uint, kernel->facts->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(kernel));
    case CL_KERNEL_CONTEXT:
        return ANSWER(query, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return ANSWER(query, cl_program, kernel->program);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void *value,
                          size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->facts->parameter_count)
        return CL_INVALID_ARG_INDEX;
    const struct parameter_info *parameter = &kernel->facts->parameters[index];
    const struct variant *variant = program_executable(kernel->program);
    if (parameter->kind == PARAMETER_UNKNOWN || variant->hides_parameters)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_address_qualifier, parameter->address);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_access_qualifier, parameter->access);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_type_qualifier, parameter->qualifiers);
    case CL_KERNEL_ARG_TYPE_NAME:
        return answer_text(query, slice_of_text(parameter->type_name));
    case CL_KERNEL_ARG_NAME:
        return answer_text(query, slice_of_text(parameter->name));
    default:
        return CL_INVALID_VALUE;
    }
}

/* The device may be left out if the program has only one. */
static const struct kernel *facts_on(cl_kernel kernel, cl_device_id device, const struct variant **variant,
                                     uint32_t *index)
{
    cl_program program = kernel->program;

    return kernel_on(kernel, !device && program->variant_count == 1 ? program->variants[0].device : device, variant,
                     index);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};
    const struct variant *variant;
    uint32_t index;

    if (!object_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    const struct kernel *facts = facts_on(kernel, device, &variant, &index);
    if (!facts)
        return CL_INVALID_DEVICE;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ANSWER(query, size_t, facts->info.group_limit);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return answer(query, facts->info.required_group, sizeof facts->info.required_group);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return ANSWER(query, cl_ulong, facts->info.local_memory + kernel_local_arguments(kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ANSWER(query, size_t, facts->info.group_multiple);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return ANSWER(query, cl_ulong, facts->info.private_memory);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void *input, size_t size, void *value, size_t *size_ret)
{
    enum { LARGEST = 3 * sizeof(size_t) };
    const struct variant *variant;
    struct bytes result = {0};
    uint32_t index;

    if (!object_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    if (!facts_on(kernel, device, &variant, &index))
        return CL_INVALID_DEVICE;
    if (input_size > LARGEST)
        return CL_INVALID_VALUE;
    struct kernel_ask_sub_groups question = {
        variant->id, index, name, {input, input ? input_size : 0}, value && size < LARGEST ? (uint32_t)size : LARGEST};
    cl_int status = session_call(kernel->program->context->session,
                                 (struct submission){OP_kernel_ask_sub_groups, &question}, &result);
    if (!status)
        status = answer((struct query){size, value, size_ret}, result.data, result.size);
    bytes_free(&result);
    return status;
}
