/* A plain OpenCL program's cases, on the first GPU or else the first device. It runs on a local driver and on
 * telecl's ICD alike. */
#include "proto/opencl.h"
#include "proto/containers.h"
#include "tests/bench/measure.h"

#include <stdio.h>

#define OK(call) MUST((call) == CL_SUCCESS)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel bump_kernel, join_kernel;
static cl_mem counter, bulk;
static uint32_t count, *sent, *received;
static size_t bulk_size;

static cl_mem new_buffer(size_t size, void *contents)
{
    cl_mem buffer = clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, contents, NULL);

    MUST(buffer != NULL);
    return buffer;
}

static cl_program build(const char *source)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);

    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

static void bump(cl_mem buffer)
{
    OK(clSetKernelArg(bump_kernel, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(bump_kernel, 1, sizeof(cl_uint), &(cl_uint){1}));
    OK(clEnqueueNDRangeKernel(queue, bump_kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    count += buffer == counter;
}

static void join(const cl_mem buffers[3])
{
    for (cl_uint i = 0; i < 3; i++)
        OK(clSetKernelArg(join_kernel, i, sizeof(cl_mem), &buffers[i]));
    OK(clEnqueueNDRangeKernel(queue, join_kernel, 1, NULL, &(size_t){BENCH_SMALL}, NULL, 0, NULL, NULL));
}

static void read_buffer(cl_mem buffer, size_t offset, size_t size, void *into)
{
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, into, 0, NULL, NULL));
}

static void launch_finish(void)
{
    bump(counter);
    OK(clFinish(queue));
}

static void launch_read(void)
{
    uint32_t value;

    bump(counter);
    read_buffer(counter, 0, sizeof value, &value);
    MUST(value == count);
}

static void burst(void)
{
    for (int i = 1; i < BENCH_BURST; i++)
        bump(counter);
    launch_read();
}

static void job(void)
{
    static uint32_t input[BENCH_SMALL], output[BENCH_SMALL];
    const cl_mem buffers[] = {new_buffer(sizeof input, NULL), new_buffer(sizeof input, NULL),
                              new_buffer(sizeof input, NULL)};

    input[BENCH_SMALL - 1]++;
    for (size_t i = 0; i < 2; i++)
        OK(clEnqueueWriteBuffer(queue, buffers[i], CL_TRUE, 0, sizeof input, input, 0, NULL, NULL));
    join(buffers);
    read_buffer(buffers[2], 0, sizeof output, output);
    MUST(output[BENCH_SMALL - 1] == 2 * input[BENCH_SMALL - 1]);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        OK(clReleaseMemObject(buffers[i]));
}

static void temporaries(void)
{
    uint32_t values[BENCH_SMALL] = {1};
    cl_mem last = new_buffer(sizeof values, values);

    for (int i = 0; i < BENCH_CHAIN; i++) {
        cl_mem next = new_buffer(sizeof values, NULL);

        join((cl_mem[]){last, last, next});
        OK(clReleaseMemObject(last));
        last = next;
    }
    read_buffer(last, 0, sizeof values, values);
    MUST(values[0] == 1U << BENCH_CHAIN);
    OK(clReleaseMemObject(last));
}

static void set_up_bulk(size_t size)
{
    if (bulk)
        OK(clReleaseMemObject(bulk));
    bulk_size = size;
    sent = measure_noise(0, size);
    received = measure_noise(1, size);
    bulk = new_buffer(size, sent);
}

static void upload(void)
{
    size_t last = bulk_size / sizeof *sent - 1;

    sent[last]++;
    OK(clEnqueueWriteBuffer(queue, bulk, CL_FALSE, 0, bulk_size, sent, 0, NULL, NULL));
    read_buffer(bulk, bulk_size - sizeof *sent, sizeof *sent, received);
    MUST(received[0] == sent[last]);
}

static void download(void)
{
    bump(bulk);
    read_buffer(bulk, 0, bulk_size, received);
    MUST(received[0] == ++sent[0]);
}

static void build_cold(void)
{
    OK(clReleaseProgram(build(measure_fresh_source())));
}

static void open_device(void)
{
    cl_platform_id platforms[8];
    cl_uint platform_count = 0;
    char name[256];

    OK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &platform_count));
    OK(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    for (cl_uint i = 0; i < platform_count && clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL); i++)
        OK(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("device %s\n", name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {
        {"launch_finish", launch_finish},
        {"launch_read", launch_read},
        {"burst", burst, .per = BENCH_BURST},
        {"job", job},
        {"temporaries", temporaries},
        {"upload_1m", upload, 1, .set_up = set_up_bulk},
        {"download_1m", download, 1, .set_up = set_up_bulk},
        {"upload_256m", upload, 256, .set_up = set_up_bulk},
        {"download_256m", download, 256, .set_up = set_up_bulk},
        {"build_cold", build_cold},
    };

    (void)argc;
    open_device();
    cl_program program = build(BENCH_SOURCE);
    bump_kernel = clCreateKernel(program, "bump", NULL);
    join_kernel = clCreateKernel(program, "join", NULL);
    counter = new_buffer(sizeof count, &count);
    measure_cases(cases, COUNT_OF(cases), argv + 1);
    return 0;
}
