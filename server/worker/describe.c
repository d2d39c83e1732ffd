/* Describes kernels. Builder's thread. */
#include "server/worker/describe.h"

#include "proto/facts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_VALUE = 32 * KIB };

#define IDENTIFIER_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct name {
    char text[BOUND_NAME];
};

struct kernels {
    cl_kernel *handles;
    cl_uint count;
};

static struct kernels kernels_of(cl_program program)
{
    struct kernels kernels = {0};
    cl_uint count = 0;

    clCreateKernelsInProgram(program, 0, NULL, &count);
    kernels.handles = count ? calloc(count, sizeof(cl_kernel)) : NULL;
    if (kernels.handles && clCreateKernelsInProgram(program, count, kernels.handles, NULL) == CL_SUCCESS)
        kernels.count = count;
    return kernels;
}

static void kernels_free(struct kernels *kernels)
{
    for (cl_uint i = 0; i < kernels->count; i++)
        clReleaseKernel(kernels->handles[i]);
    free(kernels->handles);
}

static const char *kernel_text(cl_kernel kernel, cl_kernel_info name, struct name *room)
{
    return clGetKernelInfo(kernel, name, sizeof room->text, room->text, NULL) ? "" : room->text;
}

static cl_uint parameter_count(cl_kernel kernel)
{
    cl_uint count = 0;

    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    return count;
}

void describe_add_stubs(cl_program program, struct bytes *out)
{
    struct kernels kernels = kernels_of(program);
    struct name room;

    for (cl_uint i = 0; i < kernels.count; i++) {
        const char *name = kernel_text(kernels.handles[i], CL_KERNEL_FUNCTION_NAME, &room);

        if (parameter_count(kernels.handles[i]) == 0)
            bytes_printf(out, "#define %s(...) %s(int telecl_unused)\n", name, name);
    }
    kernels_free(&kernels);
}

/* Defines TELECL_ELEMENT(T) as the element_type of T, or 0. */
static void add_probe_macros(struct bytes *out)
{
    static const char *const needs[SCALAR_COUNT] = {[SCALAR_HALF] = "cl_khr_fp16", [SCALAR_DOUBLE] = "cl_khr_fp64"};

    for (enum scalar scalar = SCALAR_CHAR; scalar < SCALAR_COUNT; scalar++) {
        if (needs[scalar])
            bytes_printf(out, "\n#ifndef %s\n#define TELECL_IS_%d(T) 0\n#else\n#pragma OPENCL EXTENSION %s : enable",
                         needs[scalar], scalar, needs[scalar]);
        bytes_printf(out, "\n#define TELECL_IS_%d(T) 0", scalar);
        for (element_type element = 1; element <= ELEMENT_LAST; element++)
            if (element_scalar(element) == scalar)
                bytes_printf(out, " + %u * __builtin_types_compatible_p(T, %s)", element, element_name(element));
        bytes_add_text(out, needs[scalar] ? "\n#endif" : "");
    }
    bytes_printf(out, "\n#define TELECL_ELEMENT(T) %u * __builtin_types_compatible_p(T, signed char)",
                 element_named("char"));
    for (enum scalar scalar = SCALAR_CHAR; scalar < SCALAR_COUNT; scalar++)
        bytes_printf(out, " + TELECL_IS_%d(T)", scalar);
    bytes_add_text(out, "\n");
}

static void add_probe(struct bytes *out, const char *probe_name, const char *type, bool with_size)
{
    if (!out->size)
        add_probe_macros(out);
    /* What a pointer points to may be incomplete, and then has no size. */
    bytes_printf(out,
                 "#ifndef has_%s\n#define has_%s\n"
                 "__attribute__((reqd_work_group_size(1 + TELECL_ELEMENT(%s), sizeof(%s), 1)))\n"
                 "__kernel void %s(int telecl_unused) {}\n#endif\n",
                 probe_name, probe_name, type, with_size ? type : "char", probe_name);
}

static void resolve_type(const struct description *description, const char *type, struct parameter_info *parameter)
{
    bool is_value = parameter->kind == PARAMETER_VALUE,
         is_record = !strncmp(type, "struct ", 7) || !strncmp(type, "union ", 6);
    char probe_name[64];
    size_t answer[3] = {0};

    if (!type[0] || type[strspn(type, IDENTIFIER_LETTERS " ")] || !strcmp(type, "void") || (is_record && !is_value))
        return;
    snprintf(probe_name, sizeof probe_name, "telecl_probe_%d_%" PRIx64, is_value, slice_checksum(slice_of_text(type)));
    if (!description->probe) {
        if (description->probe_source)
            add_probe(description->probe_source, probe_name, type, is_value);
        return;
    }
    cl_kernel probe = clCreateKernel(description->probe, probe_name, NULL);
    if (!probe)
        return;
    clGetKernelWorkGroupInfo(probe, description->device->handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof answer,
                             answer, NULL);
    clReleaseKernel(probe);
    if (answer[0] >= 1 && answer[0] <= ELEMENT_LAST + 1)
        parameter->element = (element_type)answer[0] - 1;
    if (is_value)
        parameter->size = (uint32_t)answer[1];
}

/* The one size that the driver takes for a value, or 0 if it does not check. */
static uint32_t accepted_size(cl_kernel kernel, cl_uint index)
{
    static const uint8_t zeros[LARGEST_VALUE + 1];

    for (uint32_t size = 1; size <= LARGEST_VALUE; size++)
        if (clSetKernelArg(kernel, index, size, zeros) == CL_SUCCESS)
            return clSetKernelArg(kernel, index, size + 1, zeros) == CL_SUCCESS ? 0 : size;
    return 0;
}

static enum parameter_kind kind_of(const struct parameter_info *parameter)
{
    if (!strncmp(parameter->type_name, "image", 5) && !strchr(parameter->type_name, '*') &&
        parameter->address == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        return PARAMETER_IMAGE;
    if (!strcmp(parameter->type_name, "sampler_t"))
        return PARAMETER_SAMPLER;
    if (parameter->address == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return PARAMETER_VALUE;
    if (parameter->address == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return PARAMETER_LOCAL;
    return parameter->access == CL_KERNEL_ARG_ACCESS_NONE || strchr(parameter->type_name, '*') ? PARAMETER_BUFFER
                                                                                               : PARAMETER_IMAGE;
}

static void describe_parameter(const struct description *description, cl_kernel kernel, cl_uint index,
                               struct bytes *out)
{
    struct name name = {""}, type_name = {""}, base;
    struct parameter_info parameter = {.name = name.text, .type_name = type_name.text};

    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type_name, type_name.text, NULL) ==
        CL_SUCCESS) {
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name, name.text, NULL);
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof parameter.address, &parameter.address,
                           NULL);
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof parameter.access, &parameter.access,
                           NULL);
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof parameter.qualifiers,
                           &parameter.qualifiers, NULL);
        parameter.kind = kind_of(&parameter);
    }
    snprintf(base.text, sizeof base.text, "%.*s", (int)strcspn(type_name.text, "*"), type_name.text);
    parameter.element = element_named(base.text);
    if (parameter.kind == PARAMETER_VALUE)
        parameter.size = parameter.element ? (uint32_t)element_size(parameter.element) : accepted_size(kernel, index);
    if (!parameter.element && (parameter.kind == PARAMETER_VALUE || parameter.kind == PARAMETER_BUFFER))
        resolve_type(description, base.text, &parameter);
    codec_encode(out, parameter_info_shape(), &parameter);
}

static void read_limits(cl_kernel kernel, const struct device *device, struct kernel_info *info)
{
    const struct {
        cl_kernel_work_group_info name;
        void *place;
        size_t size;
    } queries[] = {
        {CL_KERNEL_WORK_GROUP_SIZE, &info->group_limit, sizeof info->group_limit},
        {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, info->required_group, sizeof info->required_group},
        {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, &info->group_multiple, sizeof info->group_multiple},
        {CL_KERNEL_LOCAL_MEM_SIZE, &info->local_memory, sizeof info->local_memory},
        {CL_KERNEL_PRIVATE_MEM_SIZE, &info->private_memory, sizeof info->private_memory},
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        clGetKernelWorkGroupInfo(kernel, device->handle, queries[i].name, queries[i].size, queries[i].place, NULL);
    for (size_t i = 0; i < 3; i++)
        info->item_limit[i] = facts_number_at(slice_of(&device->facts), CL_DEVICE_MAX_WORK_ITEM_SIZES, i);
    info->local_memory_limit = facts_number(slice_of(&device->facts), CL_DEVICE_LOCAL_MEM_SIZE);
}

static void describe_kernel(const struct description *description, cl_kernel kernel, struct bytes *out)
{
    struct name name, attributes;
    struct bytes parameters = {0};
    struct kernel_info info = {
        .name = kernel_text(kernel, CL_KERNEL_FUNCTION_NAME, &name),
        .attributes = kernel_text(kernel, CL_KERNEL_ATTRIBUTES, &attributes),
    };
    cl_kernel informant = description->informant ? clCreateKernel(description->informant, info.name, NULL) : NULL;

    read_limits(kernel, description->device, &info);
    for (cl_uint i = 0; i < parameter_count(kernel); i++)
        describe_parameter(description, informant ? informant : kernel, i, &parameters);
    info.parameters = slice_of(&parameters);
    codec_encode(out, kernel_info_shape(), &info);
    out->failed |= parameters.failed;
    bytes_free(&parameters);
    if (informant)
        clReleaseKernel(informant);
}

void describe_kernels(const struct description *description, struct bytes *out)
{
    struct kernels kernels = kernels_of(description->program);

    for (cl_uint i = 0; i < kernels.count; i++)
        describe_kernel(description, kernels.handles[i], out);
    kernels_free(&kernels);
}
