/* Makes and reads a driver's programs. Builder's thread. */
#include "server/worker/driver_program.h"

#include <string.h>

struct slice program_bare_source(struct slice source)
{
    while (source.size && !((const char *)source.data)[source.size - 1])
        source.size--;
    return slice_without_mark(source);
}

cl_program program_of_source(cl_context context, const char *before, struct slice source, const char *after,
                             cl_int *status)
{
    struct bytes whole = {0};
    cl_program program = NULL;

    /* The log would otherwise name a temporary file of the driver's. */
    bytes_printf(&whole, "%s#line 1 \"<source>\"\n", before);
    bytes_add_slice(&whole, program_bare_source(source));
    bytes_printf(&whole, "\n%s", after);
    const char *text = bytes_text(&whole);
    *status = CL_OUT_OF_HOST_MEMORY;
    if (!whole.failed)
        program = clCreateProgramWithSource(context, 1, &text, NULL, status);
    bytes_free(&whole);
    return program;
}

cl_program program_of_binary(const struct build *build, struct slice binary, cl_int *status)
{
    const unsigned char *bytes = binary.data;

    return clCreateProgramWithBinary(build->context, 1, &build->device->handle, &binary.size, &bytes, NULL, status);
}

void program_add_options(struct bytes *out, const char *given, bool with_parameter_info)
{
    bytes_printf(out, "-I .%s %s", with_parameter_info ? " -cl-kernel-arg-info" : "", given);
}

/* A program has a place for each of its context's devices, built or not. */
static size_t place_of(cl_program program, cl_device_id device, const size_t *sizes)
{
    cl_device_id devices[BOUND_DEVICES] = {0};
    size_t place = 0;

    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    for (size_t i = 0; i < BOUND_DEVICES; i++)
        if (sizes[i] && (devices[i] == device || !sizes[place]))
            place = i;
    return place;
}

cl_int program_read_binary(cl_program program, cl_device_id device, struct bytes *binary, struct failure *failure)
{
    size_t sizes[BOUND_DEVICES] = {0};
    uint8_t *places[BOUND_DEVICES] = {0};
    cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    size_t place = place_of(program, device, sizes);

    if (sizes[place] > BOUND_BINARY)
        return fail(failure, STATUS_TOO_LARGE, "the binary's %zu bytes exceed the limit of %d", sizes[place],
                    BOUND_BINARY);
    if (!(places[place] = bytes_reserve(binary, sizes[place])))
        return fail_for_memory(failure);
    if (!status)
        status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof places, places, NULL);
    binary->size = sizes[place];
    return status ? fail(failure, status, "the driver gave no binary: %s", status_name(status)) : CL_SUCCESS;
}

bool program_may_print(const struct recipe *recipe)
{
    const struct slice parts[] = {recipe->source, recipe->headers, slice_of_text(recipe->options)};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].size && memmem(parts[i].data, parts[i].size, "printf", strlen("printf")))
            return true;
    return false;
}

cl_int program_fail(struct build *build, cl_int status, const char *options)
{
    if (status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
        status == CL_INVALID_LINKER_OPTIONS)
        return fail(&build->failure, status, "options: the compiler does not take \"%.300s\"", options);
    return fail(&build->failure, status, "the program does not build; see the log");
}
