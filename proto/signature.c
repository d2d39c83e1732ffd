/* Reads a program's signature and checks launches against it. Any thread. */
#include "proto/signature.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_parameters(struct kernel *kernel)
{
    struct slice list = kernel->info.parameters;

    kernel->parameters = calloc(codec_count(list, parameter_info_shape()) + 1, sizeof *kernel->parameters);
    if (!kernel->parameters)
        return false;
    while (codec_next(&list, parameter_info_shape(), &kernel->parameters[kernel->parameter_count]))
        kernel->parameter_count++;
    return true;
}

static bool read_kernels(struct signature *signature)
{
    struct slice list = signature->artifact.kernels;

    signature->kernels = calloc(codec_count(list, kernel_info_shape()) + 1, sizeof *signature->kernels);
    if (!signature->kernels)
        return false;
    while (codec_next(&list, kernel_info_shape(), &signature->kernels[signature->kernel_count].info))
        if (!read_parameters(&signature->kernels[signature->kernel_count++]))
            return false;
    return true;
}

cl_int signature_read(struct signature *signature, struct slice artifact, struct failure *failure)
{
    cl_int status = CL_SUCCESS;

    *signature = (struct signature){0};
    bytes_add_slice(&signature->storage, artifact);
    if (!signature->storage.failed &&
        !codec_parse(slice_of(&signature->storage), artifact_shape(), &signature->artifact))
        status = fail(failure, STATUS_PROTOCOL, "the description of the program is malformed");
    else if (signature->storage.failed || !read_kernels(signature))
        status = fail_for_memory(failure);
    if (status)
        signature_free(signature);
    return status;
}

void signature_free(struct signature *signature)
{
    for (uint32_t i = 0; i < signature->kernel_count; i++)
        free(signature->kernels[i].parameters);
    free(signature->kernels);
    bytes_free(&signature->storage);
    *signature = (struct signature){0};
}

cl_int signature_find(const struct signature *signature, const char *name, uint32_t *index, struct failure *failure)
{
    for (*index = 0; *index < signature->kernel_count; ++*index)
        if (name ? strcmp(signature->kernels[*index].info.name, name) == 0 : signature->kernel_count == 1)
            return CL_SUCCESS;

    if (name)
        fail(failure, CL_INVALID_KERNEL_NAME, "kernel: there is no \"%.100s\"; the program has", name);
    else
        fail(failure, CL_INVALID_KERNEL_NAME, "kernel: a name is needed; the program has");
    for (uint32_t i = 0; i < signature->kernel_count; i++)
        fail(failure, failure->status, "%s%s %s", failure->detail, i ? "," : "", signature->kernels[i].info.name);
    return fail(failure, failure->status, "%s%s", failure->detail, signature->kernel_count ? "" : " no kernels");
}

cl_int kernel_find_parameter(const struct kernel *kernel, const char *name, uint32_t *index, struct failure *failure)
{
    for (*index = 0; *index < kernel->parameter_count; ++*index)
        if (strcmp(kernel->parameters[*index].name, name) == 0)
            return CL_SUCCESS;

    fail(failure, CL_INVALID_ARG_INDEX, "args: \"%.100s\" is no parameter of %s(", name, kernel->info.name);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        fail(failure, failure->status, "%s%s%s", failure->detail, i ? ", " : "", kernel->parameters[i].name);
    return fail(failure, failure->status, "%s)", failure->detail);
}

cl_int kernel_fail(const struct kernel *kernel, uint32_t index, struct failure *failure, cl_int status,
                   const char *format, ...)
{
    const struct parameter_info *parameter = &kernel->parameters[index];
    char reason[FAILURE_DETAIL_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return fail(failure, status, "args[%" PRIu32 "] (%s %s): %s", index, parameter->type_name, parameter->name, reason);
}

cl_int kernel_check_count(const struct kernel *kernel, size_t count, struct failure *failure)
{
    if (count != kernel->parameter_count)
        return fail(failure, CL_INVALID_KERNEL_ARGS, "args: %s takes %" PRIu32 " arguments, not %zu", kernel->info.name,
                    kernel->parameter_count, count);
    return CL_SUCCESS;
}

cl_int kernel_check_argument(const struct kernel *kernel, uint32_t index, const struct argument *argument,
                             struct failure *failure)
{
    static const char *const given[ARGUMENT_KIND_COUNT] = {
        [ARGUMENT_VALUE] = "a value",      [ARGUMENT_MEMORY] = "a buffer",   [ARGUMENT_NULL] = "null",
        [ARGUMENT_LOCAL] = "local memory", [ARGUMENT_SAMPLER] = "a sampler",
    };
    static const struct {
        const char *noun;
        unsigned takes;
    } kinds[PARAMETER_KIND_COUNT] = {
        [PARAMETER_UNKNOWN] = {"anything", ~0U},
        [PARAMETER_VALUE] = {"a value", 1U << ARGUMENT_VALUE},
        [PARAMETER_BUFFER] = {"a buffer or null", 1U << ARGUMENT_MEMORY | 1U << ARGUMENT_NULL},
        [PARAMETER_LOCAL] = {"a size of local memory", 1U << ARGUMENT_LOCAL},
        [PARAMETER_IMAGE] = {"an image", 1U << ARGUMENT_MEMORY},
        [PARAMETER_SAMPLER] = {"a sampler", 1U << ARGUMENT_SAMPLER},
    };
    const struct parameter_info *parameter = &kernel->parameters[index];

    if (!(kinds[parameter->kind].takes >> argument->kind & 1))
        return kernel_fail(kernel, index, failure, CL_INVALID_ARG_VALUE, "takes %s, not %s",
                           kinds[parameter->kind].noun, given[argument->kind]);
    if (argument->kind == ARGUMENT_VALUE && parameter->size && argument->value.size != parameter->size)
        return kernel_fail(kernel, index, failure, CL_INVALID_ARG_SIZE, "takes %" PRIu32 " bytes, not %zu",
                           parameter->size, argument->value.size);
    if ((argument->kind == ARGUMENT_VALUE && !argument->value.size) ||
        (argument->kind == ARGUMENT_LOCAL && !argument->number))
        return kernel_fail(kernel, index, failure, CL_INVALID_ARG_SIZE, "takes at least 1 byte, not 0");
    return CL_SUCCESS;
}

cl_int kernel_check_element(const struct kernel *kernel, uint32_t index, element_type element, struct failure *failure)
{
    element_type wanted = kernel->parameters[index].element;

    /* Floats may be seen as float4 and the reverse, but the padding of a float3 would be taken for data. */
    if (element && wanted &&
        (element_scalar(element) != element_scalar(wanted) ||
         (element_width(element) == 3) != (element_width(wanted) == 3)))
        return kernel_fail(kernel, index, failure, CL_INVALID_ARG_VALUE, "takes a buffer of %s, not of %s",
                           element_name(wanted), element_name(element));
    return CL_SUCCESS;
}

static cl_int check_global(const struct grid *grid, struct failure *failure)
{
    uint64_t items = 1;

    if (grid->dimensions < 1 || grid->dimensions > 3)
        return fail(failure, CL_INVALID_WORK_DIMENSION, "global: takes 1 to 3 sizes, not %" PRIu32, grid->dimensions);
    for (uint32_t i = 0; i < grid->dimensions; i++) {
        if (!grid->global[i] || __builtin_mul_overflow(items, grid->global[i], &items))
            return fail(failure, CL_INVALID_GLOBAL_WORK_SIZE, "global[%" PRIu32 "]: %" PRIu64 " is too %s", i,
                        grid->global[i], grid->global[i] ? "large" : "small");
        if (grid->offset[i] > UINT64_MAX - grid->global[i])
            return fail(failure, CL_INVALID_GLOBAL_OFFSET, "offset[%" PRIu32 "]: %" PRIu64 " is too large", i,
                        grid->offset[i]);
    }
    return CL_SUCCESS;
}

static cl_int check_local(const struct kernel_info *kernel, const struct grid *grid, struct failure *failure)
{
    uint64_t items = 1;

    for (uint32_t i = 0; i < 3; i++) {
        uint64_t size = i < grid->dimensions ? grid->local[i] : 1;

        if (kernel->required_group[i] && size != kernel->required_group[i])
            return fail(failure, CL_INVALID_WORK_GROUP_SIZE,
                        "local[%" PRIu32 "]: %s requires %" PRIu64 ", not %" PRIu64, i, kernel->name,
                        kernel->required_group[i], size);
        if (!size || (i < grid->dimensions && grid->global[i] % size))
            return fail(failure, CL_INVALID_WORK_GROUP_SIZE,
                        "local[%" PRIu32 "]: %" PRIu64 " does not divide the global size %" PRIu64, i, size,
                        grid->global[i]);
        if (size > kernel->item_limit[i])
            return fail(failure, CL_INVALID_WORK_ITEM_SIZE,
                        "local[%" PRIu32 "]: %" PRIu64 " exceeds the device's limit of %" PRIu64, i, size,
                        kernel->item_limit[i]);
        items *= size;
    }
    if (items > kernel->group_limit)
        return fail(failure, CL_INVALID_WORK_GROUP_SIZE, "local: a group of %" PRIu64 " exceeds %s's limit of %" PRIu64,
                    items, kernel->name, kernel->group_limit);
    return CL_SUCCESS;
}

static cl_int check_local_memory(const struct kernel_info *kernel, struct slice arguments, struct failure *failure)
{
    uint64_t total = kernel->local_memory;
    struct argument argument;

    while (codec_next(&arguments, argument_shape(), &argument))
        if (argument.kind == ARGUMENT_LOCAL && __builtin_add_overflow(total, argument.number, &total))
            total = UINT64_MAX;
    if (total > kernel->local_memory_limit)
        return fail(failure, CL_OUT_OF_RESOURCES,
                    "args: %" PRIu64 " bytes of local memory exceed the device's %" PRIu64, total,
                    kernel->local_memory_limit);
    return CL_SUCCESS;
}

cl_int kernel_check_grid(const struct kernel *kernel, const struct grid *grid, struct slice arguments,
                         struct failure *failure)
{
    cl_int status = check_global(grid, failure);

    if (!status && (grid->local[0] || grid->local[1] || grid->local[2] || kernel->info.required_group[0]))
        status = check_local(&kernel->info, grid, failure);
    return status ? status : check_local_memory(&kernel->info, arguments, failure);
}

void kernel_complete_grid(const struct kernel *kernel, struct grid *grid)
{
    if (!grid->local[0] && !grid->local[1] && !grid->local[2])
        memcpy(grid->local, kernel->info.required_group, sizeof grid->local);
}
