/* Making programs, and their facts. Any thread. */
#include "client/icd/program.h"

#include "proto/facts.h"
#include "proto/seal.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHAPES = 4096, SPIRV_MAGIC = 0x07230203 };

struct shape_known {
    uint64_t shape;
    UT_hash_handle hh;
};

bool program_knows_shape(cl_program program, uint64_t shape)
{
    struct shape_known *known;

    pthread_mutex_lock(&program->mutex);
    HASH_FIND(hh, program->shapes, &shape, sizeof shape, known);
    pthread_mutex_unlock(&program->mutex);
    return known;
}

void program_learn_shape(cl_program program, uint64_t shape)
{
    pthread_mutex_lock(&program->mutex);
    struct shape_known *known = HASH_COUNT(program->shapes) < MOST_SHAPES ? malloc(sizeof *known) : NULL;
    if (known) {
        known->shape = shape;
        HASH_ADD(hh, program->shapes, shape, sizeof shape, known);
        if (!HASH_ADDED(known))
            free(known);
    }
    pthread_mutex_unlock(&program->mutex);
}

void program_forget_shapes(cl_program program)
{
    struct shape_known *known, *next;

    HASH_ITER (hh, program->shapes, known, next) {
        HASH_DELETE(hh, program->shapes, known);
        free(known);
    }
}

void variant_clear(cl_program program, struct variant *variant)
{
    session_release(program->context->session, variant->id);
    bytes_free(&variant->options);
    bytes_free(&variant->log);
    bytes_free(&variant->fetched);
    signature_free(&variant->signature);
    *variant = (struct variant){variant->device, .status = CL_BUILD_NONE, .given = variant->given};
}

static void program_destroy(struct object *object)
{
    cl_program program = (cl_program)object;

    for (cl_uint i = 0; i < program->variant_count; i++) {
        variant_clear(program, &program->variants[i]);
        bytes_free(&program->variants[i].given);
    }
    program_forget_shapes(program);
    bytes_free(&program->code);
    bytes_free(&program->constants);
    pthread_mutex_destroy(&program->mutex);
    object_drop(program->context);
}

cl_program program_new(cl_context context, enum program_form form, cl_uint count, const cl_device_id *devices,
                       cl_int *status)
{
    if (!count) {
        count = context->device_count;
        devices = context->devices;
    }
    cl_program program = object_new(KIND_PROGRAM, sizeof *program + count * sizeof *program->variants, program_destroy);
    *status = program ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    if (!program)
        return NULL;
    program->context = object_hold(context);
    program->form = form;
    pthread_mutex_init(&program->mutex, NULL);
    for (cl_uint i = 0; i < count; i++) {
        if (context_index_of(context, devices[i]) < 0 || program_variant(program, devices[i]))
            *status = CL_INVALID_DEVICE;
        program->variants[program->variant_count++] = (struct variant){devices[i], .status = CL_BUILD_NONE};
    }
    return object_result(program, *status, NULL);
}

struct variant *program_variant(cl_program program, cl_device_id device)
{
    for (cl_uint i = 0; i < program->variant_count; i++)
        if (program->variants[i].device == device)
            return &program->variants[i];
    return NULL;
}

bool variant_is_executable(const struct variant *variant)
{
    return variant && variant->status == CL_BUILD_SUCCESS && variant->binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

const struct variant *program_executable(cl_program program)
{
    for (cl_uint i = 0; i < program->variant_count; i++)
        if (variant_is_executable(&program->variants[i]))
            return &program->variants[i];
    return NULL;
}

const struct signature *program_signature(cl_program program)
{
    const struct variant *variant = program_executable(program);

    return variant ? &variant->signature : NULL;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *errcode_ret)
{
    cl_int status = count && strings ? CL_SUCCESS : CL_INVALID_VALUE;

    if (!object_is(context, KIND_CONTEXT))
        status = CL_INVALID_CONTEXT;
    cl_program program = status ? NULL : program_new(context, FORM_SOURCE, 0, NULL, &status);
    for (cl_uint i = 0; !status && i < count; i++) {
        /* Some programs count the terminator in. */
        if (strings[i])
            bytes_add(&program->code, strings[i],
                      strnlen(strings[i], lengths && lengths[i] ? lengths[i] : PTRDIFF_MAX));
        status = !strings[i] ? CL_INVALID_VALUE : program->code.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    }
    return object_result(program, status, errcode_ret);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *errcode_ret)
{
    cl_int status = object_is(context, KIND_CONTEXT) ? CL_INVALID_OPERATION : CL_INVALID_CONTEXT;

    for (cl_uint i = 0; status == CL_INVALID_OPERATION && i < context->device_count; i++)
        if (facts_text(slice_of(&context->devices[i]->facts), CL_DEVICE_IL_VERSION)[0])
            status = CL_SUCCESS;
    if (!status && (!il || length < sizeof(uint32_t) || memcmp(il, &(uint32_t){SPIRV_MAGIC}, sizeof(uint32_t)) != 0))
        status = CL_INVALID_VALUE;
    cl_program program = status ? NULL : program_new(context, FORM_IL, 0, NULL, &status);
    if (program)
        bytes_add(&program->code, il, length);
    return object_result(program, program && program->code.failed ? CL_OUT_OF_HOST_MEMORY : status, errcode_ret);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value)
{
    if (!object_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (program->form != FORM_IL)
        return CL_INVALID_PROGRAM;
    if (!value || !size || size > BOUND_PATTERN)
        return CL_INVALID_VALUE;
    pthread_mutex_lock(&program->mutex);
    codec_encode(&program->constants, specialization_shape(), &(struct specialization){id, {value, size}});
    pthread_mutex_unlock(&program->mutex);
    return CL_SUCCESS;
}

static cl_int take_binary(struct variant *variant, struct slice binary)
{
    struct artifact artifact;

    if (!binary.data || !binary.size)
        return CL_INVALID_VALUE;
    if (!seal_open(binary, slice_of(&variant->device->facts), &artifact))
        return CL_INVALID_BINARY;
    variant->binary_type = artifact.binary_type;
    bytes_add_slice(&variant->given, binary);
    return variant->given.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    cl_int status = count && devices && lengths && binaries ? CL_SUCCESS : CL_INVALID_VALUE;

    if (!object_is(context, KIND_CONTEXT))
        status = CL_INVALID_CONTEXT;
    cl_program program = status ? NULL : program_new(context, FORM_BINARY, count, devices, &status);
    for (cl_uint i = 0; program && i < count; i++) {
        cl_int own = take_binary(&program->variants[i], (struct slice){binaries[i], lengths[i]});

        if (binary_status)
            binary_status[i] = own;
        status = status ? status : own;
    }
    return object_result(program, status, errcode_ret);
}

cl_int clRetainProgram(cl_program program)
{
    return object_retain(program, KIND_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
    return object_release(program, KIND_PROGRAM, CL_INVALID_PROGRAM);
}

/* Needs the mutex, which it lets go of while it asks the server. */
static cl_int find_binary(cl_program program, struct variant *variant, struct slice *binary)
{
    object_id id = variant->id;
    struct bytes fetched = {0};
    cl_int status = CL_SUCCESS;

    if (variant->status == CL_BUILD_SUCCESS && !variant->fetched.size) {
        pthread_mutex_unlock(&program->mutex);
        status = session_call(program->context->session, (struct submission){COMMAND_OF(program_binary, id)}, &fetched);
        pthread_mutex_lock(&program->mutex);
    }
    if (!status && variant->id == id && !variant->fetched.size)
        variant->fetched = fetched;
    else
        bytes_free(&fetched);
    *binary = slice_of(variant->fetched.size ? &variant->fetched : &variant->given);
    return status;
}

/* Needs the mutex. */
static cl_int answer_for_each_device(cl_program program, cl_program_info name, struct query query)
{
    size_t size = program->variant_count * sizeof(size_t);
    struct slice binary = {0};
    cl_int status = CL_SUCCESS;

    _Static_assert(sizeof(size_t) == sizeof(void *), "each of the three lists has items of one size");
    if (query.value && query.size < size)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; query.value && !status && i < program->variant_count; i++) {
        if (name == CL_PROGRAM_DEVICES)
            ((cl_device_id *)query.value)[i] = program->variants[i].device;
        else if (!(status = find_binary(program, &program->variants[i], &binary)) && name == CL_PROGRAM_BINARY_SIZES)
            ((size_t *)query.value)[i] = binary.size;
        else if (!status && binary.size && ((void **)query.value)[i])
            memcpy(((void **)query.value)[i], binary.data, binary.size);
    }
    return status ? status : answer((struct query){.size_ret = query.size_ret}, NULL, size);
}

/* Needs the mutex. */
static cl_int answer_of_kernels(cl_program program, cl_program_info name, struct query query)
{
    const struct signature *signature = program_signature(program);
    struct bytes names = {0};

    if (!signature)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_NUM_KERNELS)
        return ANSWER(query, size_t, signature->kernel_count);
    for (uint32_t i = 0; i < signature->kernel_count; i++)
        bytes_printf(&names, "%s%s", i ? ";" : "", signature->kernels[i].info.name);
    cl_int status = names.failed ? CL_OUT_OF_HOST_MEMORY : answer_text(query, slice_of(&names));
    bytes_free(&names);
    return status;
}

static cl_int answer_program(cl_program program, cl_program_info name, struct query query)
{
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(program));
    case CL_PROGRAM_CONTEXT:
        return ANSWER(query, cl_context, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return ANSWER(query, cl_uint, program->variant_count);
    case CL_PROGRAM_SOURCE:
        return answer_text(query, program->form == FORM_SOURCE ? slice_of(&program->code) : (struct slice){0});
    case CL_PROGRAM_IL:
        return answer(query, program->code.data, program->form == FORM_IL ? program->code.size : 0);
    case CL_PROGRAM_DEVICES:
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return answer_for_each_device(program, name, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return answer_of_kernels(program, name, query);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return ANSWER(query, cl_bool, CL_FALSE);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value, size_t *size_ret)
{
    if (!object_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    pthread_mutex_lock(&program->mutex);
    cl_int status = answer_program(program, name, (struct query){size, value, size_ret});
    pthread_mutex_unlock(&program->mutex);
    return status;
}

static cl_int answer_variant(const struct variant *variant, cl_program_build_info name, struct query query)
{
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ANSWER(query, cl_build_status, variant->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return answer_text(query, slice_of(&variant->options));
    case CL_PROGRAM_BUILD_LOG:
        return answer_text(query, slice_of(&variant->log));
    case CL_PROGRAM_BINARY_TYPE:
        return ANSWER(query, cl_program_binary_type, variant->binary_type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return ANSWER(query, size_t, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void *value, size_t *size_ret)
{
    if (!object_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    const struct variant *variant = program_variant(program, device);
    if (!variant)
        return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->mutex);
    cl_int status = answer_variant(variant, name, (struct query){size, value, size_ret});
    pthread_mutex_unlock(&program->mutex);
    return status;
}
