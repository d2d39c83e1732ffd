/* Building, compiling and linking. Each is done by the time that its call returns, which OpenCL allows even with a
 * callback. Any thread. */
#include "client/icd/program.h"
#include "client/includes/includes.h"
#include "proto/clock.h"

#include <stdlib.h>
#include <string.h>

/* One call of clBuildProgram, clCompileProgram or clLinkProgram. */
struct build {
    cl_program program;
    enum program_step step;
    cl_int failed_status; /* the call's own code for a failure to build */
    cl_uint device_count; /* 0 for all */
    const cl_device_id *devices;
    const char *options;
    const struct header *headers;
    size_t header_count;
    cl_uint input_count;
    const cl_program *inputs;

    struct gathered gathered;
};

static bool is_chosen(const struct build *build, const struct variant *variant)
{
    for (cl_uint i = 0; i < build->device_count; i++)
        if (build->devices[i] == variant->device)
            return true;
    return !build->device_count;
}

static cl_int begin(const struct build *build)
{
    cl_program program = build->program;

    for (cl_uint i = 0; i < build->device_count; i++)
        if (!program_variant(program, build->devices[i]))
            return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->mutex);
    bool is_free = !program->is_building && !program->kernel_count;
    for (cl_uint i = 0; is_free && i < program->variant_count; i++) {
        struct variant *variant = &program->variants[i];

        if (!is_chosen(build, variant))
            continue;
        variant_clear(program, variant);
        variant->status = CL_BUILD_IN_PROGRESS;
        bytes_add_text(&variant->options, build->options);
        variant->hides_parameters =
            program->form == FORM_SOURCE && build->options && !strstr(build->options, "-cl-kernel-arg-info");
    }
    if (is_free)
        program_forget_shapes(program);
    program->is_building |= is_free;
    pthread_mutex_unlock(&program->mutex);
    return is_free ? CL_SUCCESS : CL_INVALID_OPERATION;
}

/* Records an outcome, and returns the call's code for it. */
static cl_int record(const struct build *build, struct variant *variant, object_id id, struct slice result,
                     struct failure *failure)
{
    cl_program program = build->program;
    struct signature signature;
    struct failure ignored;
    cl_int status = failure->status;

    if (signature_read(&signature, result, status ? &ignored : failure) && !status)
        status = failure->status;
    if (status == STATUS_BUILD_TIMEOUT || status == STATUS_TOO_LARGE || status == CL_INVALID_VALUE ||
        status == CL_BUILD_PROGRAM_FAILURE)
        status = build->failed_status;
    else if (status)
        status = session_status(program->context->session, failure);

    pthread_mutex_lock(&program->mutex);
    variant->id = status ? 0 : id;
    variant->status = status ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    variant->signature = signature;
    variant->binary_type = status ? CL_PROGRAM_BINARY_TYPE_NONE : signature.artifact.binary_type;
    bytes_add_slice(&variant->log,
                    status && !signature.artifact.log.size ? slice_of_text(failure->detail) : signature.artifact.log);
    pthread_mutex_unlock(&program->mutex);
    return status;
}

/* The id of a link's input on a device. One that was made from a binary comes to the server only now. */
static cl_int find_input(cl_program input, cl_device_id device, object_id *id)
{
    struct variant *variant = program_variant(input, device);
    cl_context context = input->context;

    if (!variant || (variant->binary_type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT &&
                     variant->binary_type != CL_PROGRAM_BINARY_TYPE_LIBRARY))
        return CL_INVALID_OPERATION;
    pthread_mutex_lock(&input->mutex);
    *id = variant->id;
    pthread_mutex_unlock(&input->mutex);
    if (*id)
        return CL_SUCCESS;
    *id = link_new_id(context->link, OBJECT_PROGRAM);
    cl_int status =
        session_call(context->session,
                     (struct submission){COMMAND_OF(program_make, *id, context->object.id, device->object.id,
                                                    FORM_BINARY, STEP_NONE, .code = slice_of(&variant->given))},
                     NULL);
    pthread_mutex_lock(&input->mutex);
    if (!status && variant->id)
        session_release(context->session, *id);
    else if (!status)
        variant->id = *id;
    *id = variant->id;
    pthread_mutex_unlock(&input->mutex);
    return status;
}

static cl_int add_inputs(const struct build *build, cl_device_id device, struct bytes *ids, struct failure *failure)
{
    for (cl_uint i = 0; i < build->input_count; i++) {
        object_id id = 0;
        cl_int status = find_input(build->inputs[i], device, &id);

        if (status)
            return fail(failure, status, "input %u is no compiled object or library for the device", i);
        bytes_add(ids, &id, sizeof id);
    }
    return ids->failed ? fail_for_memory(failure) : CL_SUCCESS;
}

static cl_int build_variant(const struct build *build, struct variant *variant, struct failure failure)
{
    cl_program program = build->program;
    cl_context context = program->context;
    struct bytes result = {0}, inputs = {0};
    struct program_make make = {
        .id = link_new_id(context->link, OBJECT_PROGRAM),
        .context = context->object.id,
        .device = variant->device->object.id,
        .form = program->form,
        .step = build->step,
        .recipe = build->gathered.recipe,
        .code = slice_of(program->form == FORM_IL ? &program->code : &variant->given),
        .constants = slice_of(&program->constants),
    };
    struct program_build cached = {make.id, make.context, make.device, make.recipe};
    bool is_cached = program->form == FORM_SOURCE && build->step == STEP_BUILD;

    if (!failure.status && !add_inputs(build, variant->device, &inputs, &failure)) {
        make.inputs = slice_of(&inputs);
        link_call(context->link,
                  is_cached ? (struct submission){OP_program_build, &cached}
                            : (struct submission){OP_program_make, &make},
                  NEVER, &result, &failure);
    }
    cl_int status = record(build, variant, make.id, slice_of(&result), &failure);
    bytes_free(&result);
    bytes_free(&inputs);
    return status;
}

static cl_int run(struct build *build, void(CL_CALLBACK *notify)(cl_program, void *), void *user_data)
{
    cl_program program = build->program;
    struct includes_request request = {program->form == FORM_SOURCE ? slice_of(&program->code) : (struct slice){0},
                                       NULL, build->options, build->headers, build->header_count};
    struct failure failure;
    cl_int status = begin(build);

    if (status)
        return status;
    includes_gather(&request, &build->gathered, &failure);
    for (cl_uint i = 0; i < program->variant_count; i++) {
        cl_int own =
            is_chosen(build, &program->variants[i]) ? build_variant(build, &program->variants[i], failure) : CL_SUCCESS;

        status = status ? status : own;
    }
    gathered_free(&build->gathered);
    pthread_mutex_lock(&program->mutex);
    program->is_building = false;
    pthread_mutex_unlock(&program->mutex);
    if (notify)
        notify(program, user_data);
    return status;
}

static bool arguments_are_valid(cl_uint device_count, const cl_device_id *devices, bool has_notify,
                                const void *user_data)
{
    return !device_count == !devices && (has_notify || !user_data);
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options,
                      void(CL_CALLBACK *notify)(cl_program, void *), void *user_data)
{
    if (!object_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!arguments_are_valid(device_count, devices, notify, user_data))
        return CL_INVALID_VALUE;
    if (program->form == FORM_PROGRAMS)
        return CL_INVALID_OPERATION;
    return run(&(struct build){program, STEP_BUILD, CL_BUILD_PROGRAM_FAILURE, device_count, devices, options}, notify,
               user_data);
}

cl_int clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options,
                        cl_uint header_count, const cl_program *header_programs, const char **header_names,
                        void(CL_CALLBACK *notify)(cl_program, void *), void *user_data)
{
    if (!object_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!arguments_are_valid(device_count, devices, notify, user_data) || !header_count != !header_programs ||
        !header_count != !header_names)
        return CL_INVALID_VALUE;
    if (program->form != FORM_SOURCE && program->form != FORM_IL)
        return CL_INVALID_OPERATION;
    struct header *headers = calloc((size_t)header_count + 1, sizeof *headers);
    cl_int status = headers ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; !status && i < header_count; i++) {
        if (!object_is(header_programs[i], KIND_PROGRAM) || !header_names[i])
            status = header_names[i] ? CL_INVALID_PROGRAM : CL_INVALID_VALUE;
        else
            headers[i] = (struct header){header_names[i], slice_of(&header_programs[i]->code)};
    }
    if (!status)
        status = run(&(struct build){program, STEP_COMPILE, CL_COMPILE_PROGRAM_FAILURE, device_count, devices, options,
                                     headers, header_count},
                     notify, user_data);
    free(headers);
    return status;
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices, const char *options,
                         cl_uint input_count, const cl_program *inputs, void(CL_CALLBACK *notify)(cl_program, void *),
                         void *user_data, cl_int *errcode_ret)
{
    cl_int status = arguments_are_valid(device_count, devices, notify, user_data) && input_count && inputs
                        ? CL_SUCCESS
                        : CL_INVALID_VALUE;

    if (!object_is(context, KIND_CONTEXT))
        status = CL_INVALID_CONTEXT;
    for (cl_uint i = 0; !status && i < input_count; i++)
        if (!object_is(inputs[i], KIND_PROGRAM) || inputs[i]->context != context)
            status = CL_INVALID_PROGRAM;
    cl_program program = status ? NULL : program_new(context, FORM_PROGRAMS, device_count, devices, &status);
    if (program)
        status = run(&(struct build){program, STEP_BUILD, CL_LINK_PROGRAM_FAILURE, .options = options,
                                     .input_count = input_count, .inputs = inputs},
                     notify, user_data);
    if (status != CL_LINK_PROGRAM_FAILURE)
        return object_result(program, status, errcode_ret);
    /* The program of a failed link is returned, for its log. */
    object_result(NULL, status, errcode_ret);
    return program;
}
