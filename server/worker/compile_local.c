/* Programs that a session's own worker makes, outside the cache: separate compiles and links, IL, and clients'
 * binaries. Builder's thread. */
#include "proto/facts.h"
#include "proto/seal.h"
#include "server/worker/build_log.h"
#include "server/worker/compile.h"
#include "server/worker/describe.h"
#include "server/worker/driver_program.h"
#include "server/worker/headers.h"

#include <inttypes.h>
#include <string.h>

static bool platform_is(const struct build *build, const char *name)
{
    return strstr(facts_text(slice_of(&build->device->facts), CL_PLATFORM_NAME), name);
}

static cl_int link_inputs(struct build *build, const char *given)
{
    struct bytes options = {0};
    cl_int status;

    /* PoCL gives parameter info only if the link asks for it too; to other linkers that is no option. */
    bytes_printf(&options, "%s%s", platform_is(build, "Portable") ? "-cl-kernel-arg-info " : "", given);
    build->program = clLinkProgram(build->context, 1, &build->device->handle, bytes_text(&options),
                                   (cl_uint)(build->inputs.size / sizeof(cl_program)), (const void *)build->inputs.data,
                                   NULL, NULL, &status);
    bytes_free(&options);
    return status;
}

static cl_int take_step(struct build *build, const struct program_make *request)
{
    struct bytes options = {0};
    cl_device_id *device = &build->device->handle;
    cl_int status = CL_SUCCESS;

    if (request->form == FORM_SOURCE) {
        /* NVIDIA's link fails on the parameter info of a kernel with no parameters, and its cache does not look at
         * headers. */
        program_add_options(&options, request->recipe.options, !platform_is(build, "NVIDIA"));
        bytes_printf(&options, " -D TELECL_HEADERS=%" PRIu64, slice_checksum(request->recipe.headers));
    } else {
        bytes_add_text(&options, request->recipe.options);
    }
    if (request->step == STEP_COMPILE)
        status = clCompileProgram(build->program, 1, device, bytes_text(&options), 0, NULL, NULL, NULL, NULL);
    else if (request->step == STEP_BUILD)
        status = clBuildProgram(build->program, 1, device, bytes_text(&options), NULL, NULL);
    bytes_free(&options);
    return status;
}

static cl_int open_il(struct build *build, const struct program_make *request)
{
    struct slice constants = request->constants;
    struct specialization constant;
    cl_int status = CL_INVALID_OPERATION;

    if (facts_text(slice_of(&build->device->facts), CL_DEVICE_IL_VERSION)[0])
        build->program = clCreateProgramWithIL(build->context, request->code.data, request->code.size, &status);
    while (!status && codec_next(&constants, specialization_shape(), &constant))
        status =
            clSetProgramSpecializationConstant(build->program, constant.id, constant.value.size, constant.value.data);
    return status;
}

/* `artifact` gets what is known before the driver is asked. */
static cl_int make(struct build *build, const struct program_make *request, struct artifact *artifact)
{
    cl_int status = CL_INVALID_BINARY;

    artifact->prints = build->inputs_print || request->form == FORM_IL || program_may_print(&request->recipe);
    if (request->form == FORM_PROGRAMS)
        return link_inputs(build, request->recipe.options);
    if (request->form == FORM_SOURCE)
        build->program = program_of_source(build->context, "", request->recipe.source, "", &status);
    else if (request->form == FORM_IL)
        status = open_il(build, request);
    else if (seal_open(request->code, slice_of(&build->device->facts), artifact))
        build->program = program_of_binary(build, artifact->binary, &status);
    return status ? status : take_step(build, request);
}

static cl_program_binary_type type_made(const struct program_make *request, const struct artifact *known)
{
    if (request->step == STEP_NONE)
        return known->binary_type;
    if (request->step == STEP_COMPILE)
        return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    return strstr(request->recipe.options, "-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                              : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

cl_int compile_made(struct build *build)
{
    const struct program_make *request = &build->fields.program_make;
    struct bytes log = {0}, kernels = {0};
    struct artifact artifact = {0};
    cl_int status = headers_write(request->recipe.headers, &build->failure);

    if (!status && (status = make(build, request, &artifact)))
        program_fail(build, status, request->recipe.options);
    headers_remove();
    build_log_read(build->program, build->device->handle, &build->fields.program_make.recipe, &log);
    cl_program_binary_type type = type_made(request, &artifact);
    if (status || type != artifact.binary_type)
        artifact = (struct artifact){.prints = artifact.prints, .binary_type = type};
    if (!status && type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && !artifact.binary.size) {
        describe_kernels(&(struct description){.device = build->device, .program = build->program}, &kernels);
        artifact.kernels = slice_of(&kernels);
    }
    artifact.log = slice_of(&log);
    codec_encode(&build->artifact, artifact_shape(), &artifact);
    build->artifact.failed |= kernels.failed;
    bytes_free(&log);
    bytes_free(&kernels);
    return status;
}

cl_int compile_seal(struct build *build)
{
    struct bytes described = build->artifact, binary = {0};
    struct artifact artifact;
    cl_int status = program_read_binary(*(const cl_program *)(const void *)build->inputs.data, build->device->handle,
                                        &binary, &build->failure);

    build->artifact = (struct bytes){0};
    if (!status && !codec_parse(slice_of(&described), artifact_shape(), &artifact))
        status = fail_for_memory(&build->failure);
    if (!status) {
        artifact.binary = slice_of(&binary);
        seal_add(&build->artifact, slice_of(&build->device->facts), &artifact);
    }
    bytes_free(&described);
    bytes_free(&binary);
    return status;
}
