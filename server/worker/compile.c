/* Turns source into artifacts for the cache, and those into programs. Builder's thread. */
#include "server/worker/compile.h"

#include "server/worker/build_log.h"
#include "server/worker/describe.h"
#include "server/worker/driver_program.h"
#include "server/worker/headers.h"

#include <string.h>

cl_int compile_check(const struct recipe *recipe, struct failure *failure)
{
    struct slice source = program_bare_source(recipe->source);
    const char *nul = source.size ? memchr(source.data, '\0', source.size) : NULL;

    if (nul)
        return fail(failure, CL_INVALID_VALUE, "source: byte %td is NUL; if the file is UTF-16, save it as UTF-8",
                    nul - (const char *)source.data);
    return headers_check(recipe->headers, failure);
}

/* One run of the compiler: the recipe's source, with text of the worker's own before and after it. */
struct attempt {
    const char *before, *after;
    bool with_parameter_info;
    cl_program program;
    cl_int status;
};

static void attempt_build(const struct build *build, const struct recipe *recipe, struct attempt *attempt)
{
    struct bytes options = {0};

    program_add_options(&options, recipe->options, attempt->with_parameter_info);
    attempt->program =
        program_of_source(build->context, attempt->before, recipe->source, attempt->after, &attempt->status);
    if (attempt->program)
        attempt->status = options.failed ? CL_OUT_OF_HOST_MEMORY
                                         : clBuildProgram(attempt->program, 1, &build->device->handle,
                                                          bytes_text(&options), NULL, NULL);
    bytes_free(&options);
}

static void attempt_free(struct attempt *attempt)
{
    if (attempt->program)
        clReleaseProgram(attempt->program);
    attempt->program = NULL;
}

/* Describes a built program's kernels. That takes further builds if the first has no parameter info, or if the
 * caller needs the types behind typedefs. Returns whether all types are as resolved as they can be. */
static bool describe_built(const struct build *build, const struct artifact_make *request, const struct attempt *built,
                           struct bytes *kernels)
{
    struct bytes stubs = {0}, probes = {0};
    struct description description = {.device = build->device, .program = built->program, .probe_source = &probes};
    struct attempt informant = {.after = "", .with_parameter_info = true}, probe = {0};

    if (!built->with_parameter_info) {
        describe_add_stubs(built->program, &stubs);
        informant.before = bytes_text(&stubs);
        attempt_build(build, &request->recipe, &informant);
        description.informant = informant.status ? NULL : informant.program;
    }
    describe_kernels(&description, kernels);
    bool typed = request->typed || !probes.size;
    if (request->typed && probes.size) {
        probe = (struct attempt){.before = "", .after = bytes_text(&probes)};
        attempt_build(build, &request->recipe, &probe);
    }
    if (probe.program && !probe.status) {
        description.probe = probe.program;
        kernels->size = 0;
        describe_kernels(&description, kernels);
    }
    attempt_free(&probe);
    attempt_free(&informant);
    bytes_free(&stubs);
    bytes_free(&probes);
    return typed;
}

static void build_for_use(const struct build *build, const struct recipe *recipe, struct attempt *attempt,
                          struct bytes *log)
{
    *attempt = (struct attempt){.before = "", .after = "", .with_parameter_info = true};
    attempt_build(build, recipe, attempt);
    build_log_read(attempt->program, build->device->handle, recipe, log);
    /* NVIDIA's assembler rejects the parameter info of a kernel that has no parameters. */
    if (attempt->status == CL_BUILD_PROGRAM_FAILURE && strstr(bytes_text(log), "ptxas")) {
        attempt_free(attempt);
        attempt->with_parameter_info = false;
        attempt_build(build, recipe, attempt);
        build_log_read(attempt->program, build->device->handle, recipe, log);
    }
}

cl_int compile_artifact(struct build *build)
{
    const struct artifact_make *request = &build->fields.artifact_make;
    struct bytes log = {0}, kernels = {0}, binary = {0};
    struct artifact artifact = {.prints = program_may_print(&request->recipe),
                                .binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
    struct attempt built = {0};
    cl_int status = headers_write(request->recipe.headers, &build->failure);

    if (!status) {
        build_for_use(build, &request->recipe, &built, &log);
        status = built.status ? program_fail(build, built.status, request->recipe.options)
                              : program_read_binary(built.program, build->device->handle, &binary, &build->failure);
    }
    if (!status) {
        artifact.typed = describe_built(build, request, &built, &kernels);
        artifact.kernels = slice_of(&kernels);
        artifact.binary = slice_of(&binary);
        status = kernels.failed ? fail_for_memory(&build->failure)
                                : codec_check(artifact_shape(), &artifact, &build->failure);
    }
    artifact.log = slice_of(&log);
    codec_encode(&build->artifact, artifact_shape(), status ? &(struct artifact){.log = artifact.log} : &artifact);
    headers_remove();
    attempt_free(&built);
    bytes_free(&log);
    bytes_free(&kernels);
    bytes_free(&binary);
    return status;
}

cl_int compile_load(struct build *build, const struct artifact *artifact, const char *options)
{

    cl_int status;

    build->program = program_of_binary(build, artifact->binary, &status);
    if (!status)
        status = clBuildProgram(build->program, 1, &build->device->handle, options, NULL, NULL);
    return status ? fail(&build->failure, status, "the driver refused the program's binary: %s", status_name(status))
                  : CL_SUCCESS;
}
