/* Programs, call by call, and headers from the client's disk. */
#include "tests/icd/fixture.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char SEVEN[] = "kernel void k(global uint *v) { v[0] = 7; }";

static cl_int build(cl_program program, const char *options)
{
    return clBuildProgram(program, 0, NULL, options, NULL, NULL);
}

/* What the program's kernel "k" stores. */
static cl_uint result_of(cl_program program)
{
    cl_kernel kernel = clCreateKernel(program, "k", &error);
    cl_mem buffer = buffer_of(4, &(cl_uint){0});

    if (!kernel)
        fail_msg("no kernel: %s", TEXT_INFO(clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_LOG));
    SET_MEMORY(kernel, 0, buffer);
    OK(launch(kernel, 1));
    OK(clReleaseKernel(kernel));
    return first_word(buffer);
}

static cl_uint result_of_source(const char *source, const char *options)
{
    cl_program program = program_of(source);

    OK(build(program, options));
    return result_of(program);
}

static void CL_CALLBACK count_call(cl_program program, void *calls)
{
    (void)program;
    ++*(int *)calls;
}

static void a_program_tells_of_its_build(void)
{
    const char *parts[] = {"kernel void k(global uint *v) { v[0] = N; }ignored", "kernel void other(global int *v) {}"};
    cl_program program = KEPT(program, clCreateProgramWithSource(side.context, 2, parts, (size_t[]){43, 0}, &error));
    int calls = 0;

    SAME_INFO(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    SAME_INFO(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    GIVES(CL_BUILD_NONE, INFO(cl_build_status, clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_STATUS));
    GIVES(CL_INVALID_PROGRAM_EXECUTABLE, clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 8, &info_room, NULL));
    FAILS(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "k", &error));
    OK(clBuildProgram(program, 1, &side.device, "-D N=4", count_call, &calls));
    GIVES(4, result_of(program));
    GIVES(1, calls);
    SAME_INFO(clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_STATUS);
    SAME_INFO(clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_OPTIONS);
    SAME_INFO(clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BINARY_TYPE);
    SAME_INFO(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
    SAME_INFO(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    HOLDS(INFO(cl_context, clGetProgramInfo, program, CL_PROGRAM_CONTEXT) == side.context);
    HOLDS(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES) == side.device);
    GIVES(CL_INVALID_VALUE, clGetProgramInfo(program, CL_DEVICE_NAME, 0, NULL, &info_size));
    cl_kernel kernel = KEPT(kernel, clCreateKernel(program, "k", &error));
    GIVES(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, &info_size));
    GIVES(CL_INVALID_OPERATION, build(program, "-D N=5"));
}

static void a_failed_build_has_a_log_and_can_be_retried(void)
{
    cl_program program = program_of("kernel void k(global uint *v)\n{\n    v[0] = MISSING;\n}");

    GIVES(CL_BUILD_PROGRAM_FAILURE, build(program, NULL));
    GIVES(CL_BUILD_ERROR, INFO(cl_build_status, clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_STATUS));
    const char *log = TEXT_INFO(clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_LOG);
    HOLDS(strstr(log, ":3:") && strstr(log, "MISSING"));
    SAME(build(program, "-DMISSING=1 -no-such-option"));
    OK(build(program, "-DMISSING=9"));
    GIVES(9, result_of(program));
    GIVES(CL_INVALID_VALUE, clBuildProgram(program, 1, NULL, NULL, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clBuildProgram(program, 0, NULL, NULL, NULL, &error));
    FAILS(CL_INVALID_VALUE, clCreateProgramWithSource(side.context, 0, NULL, NULL, &error));
    FAILS(CL_INVALID_VALUE, clCreateProgramWithSource(side.context, 1, &(const char *){NULL}, NULL, &error));
    HOLDS(!clCreateProgramWithIL(side.context, "junk", 4, &error) &&
          (error == CL_INVALID_VALUE || error == CL_INVALID_OPERATION));
}

static unsigned char *binary_of(cl_program program, size_t *size)
{
    *size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *binary = noise(*size, 0);

    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return binary;
}

static cl_program load(const unsigned char *binary, size_t size)
{
    cl_int own = 1;
    cl_program program = clCreateProgramWithBinary(side.context, 1, &side.device, &size, &binary, &own, &error);

    GIVES(error, own);
    return program;
}

static void a_binary_loads_again_unless_it_is_damaged(void)
{
    cl_program program = program_of(SEVEN);
    size_t size;

    OK(build(program, NULL));
    unsigned char *binary = binary_of(program, &size);
    cl_program loaded = KEPT(program, load(binary, size));
    OK(build(loaded, NULL));
    GIVES(7, result_of(loaded));
    binary = binary_of(loaded, &size);
    loaded = KEPT(program, load(binary, size));
    OK(build(loaded, "-D UNUSED"));
    GIVES(7, result_of(loaded));
    /* PoCL crashes on these. */
    if (!side.is_remote)
        return;
    FAILS(CL_INVALID_BINARY, load(binary, size / 2));
    FAILS(CL_INVALID_BINARY, load(noise(size, 1), size));
    for (size_t at = 0; at < size; at += size / 50 + 1) {
        binary[at] ^= 1;
        FAILS(CL_INVALID_BINARY, load(binary, size));
        binary[at] ^= 1;
    }
}

static cl_program compiled(const char *source)
{
    cl_program program = program_of(source), header = program_of("uint twice(uint x);\n#define START 21\n");

    OK(clCompileProgram(program, 0, NULL, NULL, 1, &header, &(const char *){"twice.h"}, NULL, NULL));
    return program;
}

static cl_program linked(const char *options, cl_uint count, const cl_program *inputs)
{
    return KEPT(program, clLinkProgram(side.context, 0, NULL, options, count, inputs, NULL, NULL, &error));
}

static void programs_compile_and_link(void)
{
    cl_program caller = compiled("#include \"twice.h\"\nkernel void k(global uint *v) { v[0] = twice(START); }");
    cl_program callee = compiled("#include <twice.h>\nuint twice(uint x) { return 2 * x; }");
    cl_program library = linked("-create-library", 1, &callee);
    size_t size;

    GIVES(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
          INFO(cl_uint, clGetProgramBuildInfo, caller, side.device, CL_PROGRAM_BINARY_TYPE));
    GIVES(CL_PROGRAM_BINARY_TYPE_LIBRARY,
          INFO(cl_uint, clGetProgramBuildInfo, library, side.device, CL_PROGRAM_BINARY_TYPE));
    GIVES(42, result_of(linked(NULL, 2, (cl_program[]){caller, callee})));
    GIVES(42, result_of(linked(NULL, 2, (cl_program[]){caller, library})));
    const unsigned char *binary = binary_of(callee, &size);
    cl_program whole = linked(NULL, 2, (cl_program[]){caller, KEPT(program, load(binary, size))});
    binary = binary_of(whole, &size);
    cl_program loaded = KEPT(program, load(binary, size));
    OK(build(loaded, NULL));
    GIVES(42, result_of(loaded));

    GIVES(CL_COMPILE_PROGRAM_FAILURE, clCompileProgram(program_of("oops"), 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));

    FAILS(CL_INVALID_VALUE, clLinkProgram(side.context, 0, NULL, NULL, 0, NULL, NULL, NULL, &error));
    /* PoCL crashes on these. */
    if (!side.is_remote)
        return;
    GIVES(CL_INVALID_VALUE, clCompileProgram(program_of(SEVEN), 0, NULL, NULL, 1, NULL, NULL, NULL, NULL));
    FAILS(CL_INVALID_OPERATION,
          clLinkProgram(side.context, 0, NULL, NULL, 1, &(cl_program){program_of(SEVEN)}, NULL, NULL, &error));
    cl_program broken = clLinkProgram(side.context, 0, NULL, NULL, 1, &caller, NULL, NULL, &error);
    GIVES(CL_LINK_PROGRAM_FAILURE, error);
    if (broken)
        OK(clReleaseProgram(broken));
}

static void headers_come_from_the_clients_disk(void)
{
    char options[256];

    assert_int_equal(chdir(private_folder), 0);
    mkdir("lib", S_IRWXU);
    mkdir("lib/deep", S_IRWXU);
    mkdir("two words", S_IRWXU);
    test_file_save("near.h", "#define V 1\n");
    test_file_save("lib/outer.h", "#pragma once\n#include \"deep/inner.h\"\nconstant uint once = 1;\n");
    test_file_save("lib/deep/inner.h", "#include \"../last.h\"\r\n");
    test_file_save("lib/last.h", "#define V 2 /* and no final line break */");
    test_file_save("two words/spaced.h", "#define V 3\n");
#define STORE_V "\nkernel void k(global uint *v) { v[0] = V; }"
    GIVES(1, result_of_source("#include \"near.h\"" STORE_V, "-I ."));
    GIVES(2, result_of_source("#include <outer.h>\n#include \"outer.h\"" STORE_V, "-Ilib"));
    snprintf(options, sizeof options, "-D INCLUDE_PATH=%s/lib", private_folder);
    GIVES(2, result_of_source(
                 "#define TEXT(x) #x\n#define NAME(x) TEXT(x)\n#include NAME(INCLUDE_PATH/outer.h)" STORE_V, options));
    GIVES(4,
          result_of_source("#if 0\n#include \"absent.h\"\n#endif\n// #include <absent.h>\n#define V 4" STORE_V, NULL));
    GIVES(CL_BUILD_PROGRAM_FAILURE, build(program_of("#include \"absent.h\"" STORE_V), NULL));
    if (!side.is_remote)
        return;
    /* PoCL splits this option, and NVIDIA's cache misses a change in a header. */
    GIVES(3, result_of_source("#include <spaced.h>" STORE_V, "-I \"two words\""));
    test_file_save("near.h", "#define V 5\n");
    GIVES(5, result_of_source("#include \"near.h\"" STORE_V, "-I ."));
    test_file_save("lib/last.h", "\n\nmistake\n");
    cl_program program = program_of("#include <outer.h>" STORE_V);
    GIVES(CL_BUILD_PROGRAM_FAILURE, build(program, "-I lib"));
    assert_contains(TEXT_INFO(clGetProgramBuildInfo, program, side.device, CL_PROGRAM_BUILD_LOG), "last.h:3:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(a_program_tells_of_its_build),
        SCENARIO(a_failed_build_has_a_log_and_can_be_retried),
        SCENARIO(a_binary_loads_again_unless_it_is_damaged),
        SCENARIO(programs_compile_and_link),
        SCENARIO(headers_come_from_the_clients_disk),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
