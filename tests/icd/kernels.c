/* Kernels and launches, call by call. */
#include "tests/icd/fixture.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char MIXED[] =
    "typedef float real; typedef struct { int a; short b; } pair;\n"
    "__attribute__((reqd_work_group_size(4, 1, 1)))\n"
    "kernel void mixed(global real *restrict out, constant int *table, local int *room, real scale, int3 v, pair p,\n"
    "                  global const int *nothing) {\n"
    "    room[get_local_id(0)] = table[get_local_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[get_global_id(0)] = scale * (room[3 - get_local_id(0)] + v.z + p.a + p.b + (nothing == 0)); }";

static void a_kernel_tells_of_itself(void)
{
    cl_kernel kernel = kernel_of(MIXED, "mixed");

    SAME_INFO(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    SAME_INFO(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    SAME_INFO(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
    SAME_INFO(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
    HOLDS(INFO(cl_context, clGetKernelInfo, kernel, CL_KERNEL_CONTEXT) == side.context);
    for (cl_kernel_work_group_info name = CL_KERNEL_WORK_GROUP_SIZE; name <= CL_KERNEL_GLOBAL_WORK_SIZE; name++)
        SAME_INFO(clGetKernelWorkGroupInfo, kernel, side.device, name);
    for (cl_uint index = 0; index < 7; index++)
        for (cl_kernel_arg_info name = CL_KERNEL_ARG_ADDRESS_QUALIFIER; name <= CL_KERNEL_ARG_NAME; name++)
            SAME_INFO(clGetKernelArgInfo, kernel, index, name);
    GIVES(CL_INVALID_ARG_INDEX, clGetKernelArgInfo(kernel, 7, CL_KERNEL_ARG_NAME, 0, NULL, &info_size));
    OK(clSetKernelArg(kernel, 2, 1024, NULL));
    HOLDS(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE) >= 1024);

    cl_program program = INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    cl_uint count = 0;
    FAILS(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "absent", &error));
    FAILS(CL_INVALID_VALUE, clCreateKernel(program, NULL, &error));
    GIVES(CL_INVALID_VALUE, clCreateKernelsInProgram(program, 0, &kernel, NULL));
    OK(clCreateKernelsInProgram(program, 1, &kernel, &count));
    GIVES(1, count);
    OK(clReleaseKernel(kernel));
}

static void every_kind_of_argument_arrives(void)
{
    cl_kernel kernel = kernel_of(MIXED, "mixed");
    cl_mem out = buffer_of(32, NULL);
    struct {
        cl_int a;
        cl_short b, padding;
    } pair = {100, 20};

    SET_MEMORY(kernel, 0, out);
    SET_MEMORY(kernel, 1, buffer_of(16, (cl_int[]){1, 2, 3, 4}));
    OK(clSetKernelArg(kernel, 2, 16, NULL));
    SET_VALUE(kernel, 3, cl_float, 0.5F);
    OK(clSetKernelArg(kernel, 4, sizeof(cl_int3), &(cl_int3){{0, 0, 3000}}));
    OK(clSetKernelArg(kernel, 5, sizeof pair, &pair));
    GIVES(CL_INVALID_KERNEL_ARGS, clEnqueueNDRangeKernel(side.queue, kernel, 1, NULL, SIZES(8), SIZES(4), NO_EVENTS));
    OK(clSetKernelArg(kernel, 6, sizeof(cl_mem), NULL));
    cl_kernel clone = KEPT(kernel, clCloneKernel(kernel, &error));
    SET_VALUE(kernel, 3, cl_float, 9);
    OK(clEnqueueNDRangeKernel(side.queue, clone, 1, NULL, SIZES(8), SIZES(4), NO_EVENTS));
    SAME_CONTENTS(out);

    GIVES(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 7, 4, &pair));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 4, &out));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 0, NULL));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 2, 4, &pair));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 3, 4, NULL));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 4, 8, &pair));
    GIVES(CL_INVALID_WORK_GROUP_SIZE,
          clEnqueueNDRangeKernel(side.queue, kernel, 1, NULL, SIZES(8), SIZES(2), NO_EVENTS));
    if (side.is_remote)
        GIVES(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof(cl_mem), &pair));
}

static void grids_of_every_shape_are_run(void)
{
    cl_kernel kernel =
        kernel_of("kernel void mark(global uint *v) {"
                  " v[get_global_id(0) + 16 * get_global_id(1) + 256 * get_global_id(2)] ="
                  " get_work_dim() + 10 * get_local_id(0) + 100 * get_group_id(1) + 1000 * get_global_offset(2); }",
                  "mark");
    cl_mem buffer = buffer_of(16384, noise(16384, 1));

    SET_MEMORY(kernel, 0, buffer);
    for (cl_uint dimensions = 1; dimensions <= 3; dimensions++) {
        OK(clEnqueueNDRangeKernel(side.queue, kernel, dimensions, SIZES(1, 2, 3), SIZES(8, 6, 4), SIZES(4, 3, 2),
                                  NO_EVENTS));
        SAME_CONTENTS(buffer);
    }
    OK(clEnqueueTask(side.queue, kernel, NO_EVENTS));
    OK(launch(kernel, 0));
    SAME_CONTENTS(buffer);
}

/* Programs try a size, and on an error try a smaller one. Nothing here waits. */
static void the_driver_refuses_a_bad_size_at_once(void)
{
    cl_mem buffer = buffer_of(1 << 18, noise(1 << 18, 1));
    cl_kernel kernel = bump_kernel(buffer, 1);
    size_t group = 1 << 16;

    for (int round = 0; round < 2; round++) {
        GIVES(CL_INVALID_WORK_DIMENSION,
              clEnqueueNDRangeKernel(side.queue, kernel, 4, NULL, SIZES(1), NULL, NO_EVENTS));
        OK(clEnqueueNDRangeKernel(side.queue, kernel, 1, NULL, SIZES(8), SIZES(4), NO_EVENTS));
        GIVES(CL_INVALID_WORK_GROUP_SIZE,
              clEnqueueNDRangeKernel(side.queue, kernel, 1, NULL, SIZES(9), SIZES(4), NO_EVENTS));
        SAME(clEnqueueNDRangeKernel(side.queue, kernel, 2, NULL, SIZES(256, 256), SIZES(256, 256), NO_EVENTS));
    }
    while (group && clEnqueueNDRangeKernel(side.queue, kernel, 1, NULL, SIZES(1 << 16), &group, NO_EVENTS))
        group /= 2;
    SAME(group);
    SAME_CONTENTS(buffer);
}

static void arguments_are_taken_when_the_launch_is_enqueued(void)
{
    cl_mem buffer = buffer_of(4, &(cl_uint){0});
    cl_kernel kernel = bump_kernel(buffer, 0);

    for (cl_uint i = 1; i <= 3000; i++) {
        SET_VALUE(kernel, 1, cl_uint, i);
        OK(launch(kernel, 1));
    }
    GIVES(3000 * 3001 / 2, first_word(buffer));
}

static void printf_reaches_standard_output(void)
{
    cl_kernel kernel = kernel_of("kernel void say(int n) { printf(\"%d is %s\\n\", n, \"said\"); }", "say");
    int output = dup(STDOUT_FILENO), capture = memfd_create("printed", MFD_CLOEXEC);
    char printed[64] = "";

    fflush(stdout);
    dup2(capture, STDOUT_FILENO);
    for (cl_int i = 1; i <= 2; i++) {
        SET_VALUE(kernel, 0, cl_int, i);
        OK(launch(kernel, 1));
    }
    OK(clFinish(side.queue));
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    HOLDS(pread(capture, printed, sizeof printed - 1, 0) > 0);
    assert_string_equal(printed, "1 is said\n2 is said\n");
    close(output);
    close(capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(a_kernel_tells_of_itself),
        SCENARIO(every_kind_of_argument_arrives),
        SCENARIO(grids_of_every_shape_are_run),
        SCENARIO(the_driver_refuses_a_bad_size_at_once),
        SCENARIO(arguments_are_taken_when_the_launch_is_enqueued),
        SCENARIO(printf_reaches_standard_output),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
