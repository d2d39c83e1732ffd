/* Kernels, their arguments and their facts. Any thread. */
#include "client/icd/kernel.h"

#include "client/icd/memory.h"
#include "client/icd/sampler.h"

#include <string.h>

static void kernel_destroy(struct object *object)
{
    cl_kernel kernel = (cl_kernel)object;

    for (uint32_t i = 0; i < kernel->facts->parameter_count; i++)
        bytes_free(&kernel->settings[i].value);
    kernel->program->kernel_count--;
    object_drop(kernel->program);
}

static cl_kernel kernel_new(cl_program program, const struct kernel *facts)
{
    cl_kernel kernel =
        object_new(KIND_KERNEL, sizeof *kernel + facts->parameter_count * sizeof *kernel->settings, kernel_destroy);

    if (kernel) {
        kernel->program = object_hold(program);
        kernel->facts = facts;
        program->kernel_count++;
    }
    return kernel;
}

const struct kernel *kernel_on(cl_kernel kernel, cl_device_id device, const struct variant **variant, uint32_t *index)
{
    struct failure ignored;

    *variant = program_variant(kernel->program, device);
    if (!variant_is_executable(*variant))
        return NULL;
    const struct signature *signature = &(*variant)->signature;
    if (signature == program_signature(kernel->program))
        *index = (uint32_t)(kernel->facts - signature->kernels);
    else if (signature_find(signature, kernel->facts->info.name, index, &ignored))
        return NULL;
    return &signature->kernels[*index];
}

/* Needs the program's mutex. */
static cl_int check_definitions(cl_kernel kernel)
{
    const struct variant *variant;
    uint32_t index;

    for (cl_uint i = 0; i < kernel->program->variant_count; i++) {
        const struct kernel *facts = kernel_on(kernel, kernel->program->variants[i].device, &variant, &index);

        if (variant_is_executable(variant) && (!facts || facts->parameter_count != kernel->facts->parameter_count))
            return CL_INVALID_KERNEL_DEFINITION;
    }
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret)
{
    struct failure ignored;
    cl_kernel kernel = NULL;
    uint32_t index;

    if (!object_is(program, KIND_PROGRAM))
        return object_result(NULL, CL_INVALID_PROGRAM, errcode_ret);
    pthread_mutex_lock(&program->mutex);
    const struct signature *signature = program->is_building ? NULL : program_signature(program);
    cl_int status = !name        ? CL_INVALID_VALUE
                    : !signature ? CL_INVALID_PROGRAM_EXECUTABLE
                                 : signature_find(signature, name, &index, &ignored);
    if (!status)
        status = (kernel = kernel_new(program, &signature->kernels[index])) ? check_definitions(kernel)
                                                                            : CL_OUT_OF_HOST_MEMORY;
    pthread_mutex_unlock(&program->mutex);
    return object_result(kernel, status, errcode_ret);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels, cl_uint *num_kernels_ret)
{
    if (!object_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    pthread_mutex_lock(&program->mutex);
    const struct signature *signature = program->is_building ? NULL : program_signature(program);
    cl_int status = !signature                                         ? CL_INVALID_PROGRAM_EXECUTABLE
                    : kernels && num_kernels < signature->kernel_count ? CL_INVALID_VALUE
                                                                       : CL_SUCCESS;
    uint32_t made = 0;
    while (!status && kernels && made < signature->kernel_count)
        if ((kernels[made] = kernel_new(program, &signature->kernels[made])))
            made++;
        else
            status = CL_OUT_OF_HOST_MEMORY;
    if (!status && num_kernels_ret)
        *num_kernels_ret = signature->kernel_count;
    pthread_mutex_unlock(&program->mutex);
    while (status && made)
        object_drop(kernels[--made]);
    return status;
}

static cl_int store(struct setting *setting, struct argument argument)
{
    setting->value.size = 0;
    bytes_add_slice(&setting->value, argument.value);
    setting->argument = (struct argument){argument.kind, argument.number, slice_of(&setting->value)};
    setting->is_set = !setting->value.failed;
    return setting->is_set ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_kernel clCloneKernel(cl_kernel source, cl_int *errcode_ret)
{
    if (!object_is(source, KIND_KERNEL))
        return object_result(NULL, CL_INVALID_KERNEL, errcode_ret);
    cl_kernel kernel = kernel_new(source->program, source->facts);
    cl_int status = kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; !status && i < source->facts->parameter_count; i++)
        if (source->settings[i].is_set)
            status = store(&kernel->settings[i], source->settings[i].argument);
    return object_result(kernel, status, errcode_ret);
}

static bool is_null(const void *value)
{
    return !value || memcmp(value, &(void *){NULL}, sizeof(void *)) == 0;
}

static cl_int read_memory(cl_kernel kernel, const struct parameter_info *parameter, const void *value,
                          struct argument *argument)
{
    if (parameter->kind == PARAMETER_BUFFER && is_null(value)) {
        argument->kind = ARGUMENT_NULL;
        return CL_SUCCESS;
    }
    if (!value)
        return CL_INVALID_ARG_VALUE;
    cl_mem memory = (cl_mem)object_registered(value);
    if (!object_is(memory, KIND_MEMORY) || memory->context != kernel->program->context ||
        (parameter->kind == PARAMETER_IMAGE) != (memory->shape.type != 0))
        return CL_INVALID_MEM_OBJECT;
    if ((parameter->access == CL_KERNEL_ARG_ACCESS_READ_ONLY && memory->flags & CL_MEM_WRITE_ONLY) ||
        (parameter->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && memory->flags & CL_MEM_READ_ONLY))
        return CL_INVALID_ARG_VALUE;
    *argument = (struct argument){ARGUMENT_MEMORY, memory->object.id};
    return CL_SUCCESS;
}

static cl_int read_sampler(cl_kernel kernel, const void *value, struct argument *argument)
{
    cl_sampler sampler = value ? (cl_sampler)object_registered(value) : NULL;

    if (!object_is(sampler, KIND_SAMPLER) || sampler->context != kernel->program->context)
        return value ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE;
    *argument = (struct argument){ARGUMENT_SAMPLER, sampler->object.id};
    return CL_SUCCESS;
}

/* With no word from the driver on the parameter, the argument speaks for itself; the first launch checks it. */
static struct argument guess(size_t size, const void *value)
{
    const struct object *object = value && size == sizeof(void *) ? object_registered(value) : NULL;

    if (object)
        return (struct argument){object->kind == KIND_MEMORY ? ARGUMENT_MEMORY : ARGUMENT_SAMPLER, object->id};
    return value ? (struct argument){ARGUMENT_VALUE, 0, {value, size}} : (struct argument){ARGUMENT_LOCAL, size};
}

static cl_int read_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value, struct argument *argument)
{
    const struct parameter_info *parameter = &kernel->facts->parameters[index];
    struct failure ignored;

    switch ((enum parameter_kind)parameter->kind) {
    case PARAMETER_BUFFER:
    case PARAMETER_IMAGE:
        return size == sizeof(cl_mem) ? read_memory(kernel, parameter, value, argument) : CL_INVALID_ARG_SIZE;
    case PARAMETER_SAMPLER:
        return size == sizeof(cl_sampler) ? read_sampler(kernel, value, argument) : CL_INVALID_ARG_SIZE;
    case PARAMETER_UNKNOWN:
        *argument = guess(size, value);
        break;
    default:
        *argument =
            value ? (struct argument){ARGUMENT_VALUE, 0, {value, size}} : (struct argument){ARGUMENT_LOCAL, size};
    }
    return argument->value.size > BOUND_ARGUMENT_BYTES
               ? CL_INVALID_ARG_SIZE
               : kernel_check_argument(kernel->facts, index, argument, &ignored);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    struct argument argument = {0};

    if (!object_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->facts->parameter_count)
        return CL_INVALID_ARG_INDEX;
    cl_int status = read_argument(kernel, index, size, value, &argument);
    return status ? status : store(&kernel->settings[index], argument);
}

uint64_t kernel_local_arguments(cl_kernel kernel)
{
    uint64_t total = 0;

    for (uint32_t i = 0; i < kernel->facts->parameter_count; i++)
        if (kernel->settings[i].argument.kind == ARGUMENT_LOCAL)
            total += kernel->settings[i].argument.number;
    return total;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    return object_retain(kernel, KIND_KERNEL, CL_INVALID_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return object_release(kernel, KIND_KERNEL, CL_INVALID_KERNEL);
}
