/* Turns source into artifacts, and artifacts into programs. Builder's thread. */
#include "server/worker/compile.h"

#include "server/worker/describe.h"
#include "server/worker/headers.h"

#include <string.h>

/* The source without a byte-order mark, and without the terminator that some programs count in. */
static struct slice bare_source(struct slice source)
{
    while (source.size && !((const char *)source.data)[source.size - 1])
        source.size--;
    return slice_without_mark(source);
}

cl_int compile_check(const struct recipe *recipe, struct failure *failure)
{
    struct slice source = bare_source(recipe->source);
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
    struct bytes source = {0}, options = {0};

    /* The log would otherwise name a temporary file of the driver's. */
    bytes_printf(&source, "%s#line 1 \"<source>\"\n", attempt->before);
    bytes_add_slice(&source, bare_source(recipe->source));
    bytes_printf(&source, "\n%s", attempt->after);
    bytes_printf(&options, "-I .%s %s", attempt->with_parameter_info ? " -cl-kernel-arg-info" : "", recipe->options);

    const char *text = bytes_text(&source);
    attempt->status = CL_OUT_OF_HOST_MEMORY;
    attempt->program = NULL;
    if (!source.failed && !options.failed)
        attempt->program = clCreateProgramWithSource(build->context, 1, &text, NULL, &attempt->status);
    if (attempt->program)
        attempt->status = clBuildProgram(attempt->program, 1, &build->device->handle, bytes_text(&options), NULL, NULL);
    bytes_free(&source);
    bytes_free(&options);
}

static void attempt_free(struct attempt *attempt)
{
    if (attempt->program)
        clReleaseProgram(attempt->program);
    attempt->program = NULL;
}

static void read_log(cl_program program, cl_device_id device, struct bytes *log)
{
    size_t size = 0;

    log->size = 0;
    if (!program || clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) ||
        !bytes_reserve(log, size) ||
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log->data, NULL))
        return;
    log->size = strnlen((const char *)log->data, size < BOUND_LOG ? size : BOUND_LOG);
}

static cl_int read_binary(cl_program program, struct bytes *binary, struct failure *failure)
{
    size_t size = 0;
    cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);

    if (size > BOUND_BINARY)
        return fail(failure, STATUS_TOO_LARGE, "the binary's %zu bytes exceed the limit of %d", size, BOUND_BINARY);
    if (!bytes_reserve(binary, size))
        return fail_for_memory(failure);
    if (!status)
        status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary->data, &binary->data, NULL);
    binary->size = size;
    return status ? fail(failure, status, "the driver gave no binary: %s", status_name(status)) : CL_SUCCESS;
}

static bool mentions_printf(const struct recipe *recipe)
{
    const struct slice parts[] = {recipe->source, recipe->headers, slice_of_text(recipe->options)};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].size && memmem(parts[i].data, parts[i].size, "printf", strlen("printf")))
            return true;
    return false;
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
    read_log(attempt->program, build->device->handle, log);
    /* NVIDIA's assembler rejects the parameter info of a kernel that has no parameters. */
    if (attempt->status == CL_BUILD_PROGRAM_FAILURE && strstr(bytes_text(log), "ptxas")) {
        attempt_free(attempt);
        attempt->with_parameter_info = false;
        attempt_build(build, recipe, attempt);
        read_log(attempt->program, build->device->handle, log);
    }
}

static cl_int fail_to_build(struct build *build, cl_int status, const char *options)
{
    if (status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
        status == CL_INVALID_LINKER_OPTIONS)
        return fail(&build->failure, status, "options: the compiler does not take \"%.300s\"", options);
    return fail(&build->failure, status, "the program does not build; see the log");
}

cl_int compile_artifact(struct build *build)
{
    const struct artifact_make *request = &build->fields.artifact_make;
    struct bytes log = {0}, kernels = {0}, binary = {0};
    struct artifact artifact = {.prints = mentions_printf(&request->recipe),
                                .binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
    struct attempt built = {0};
    cl_int status = headers_write(request->recipe.headers, &build->failure);

    if (!status) {
        build_for_use(build, &request->recipe, &built, &log);
        status = built.status ? fail_to_build(build, built.status, request->recipe.options)
                              : read_binary(built.program, &binary, &build->failure);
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
    const unsigned char *binary = artifact->binary.data;
    cl_int status;

    build->program = clCreateProgramWithBinary(build->context, 1, &build->device->handle, &artifact->binary.size,
                                               &binary, NULL, &status);
    if (!status)
        status = clBuildProgram(build->program, 1, &build->device->handle, options, NULL, NULL);
    return status ? fail(&build->failure, status, "the driver refused the program's binary: %s", status_name(status))
                  : CL_SUCCESS;
}
