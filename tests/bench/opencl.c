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

static void bump_with_event(cl_mem buffer, cl_event *event)
{
    OK(clSetKernelArg(bump_kernel, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(bump_kernel, 1, sizeof(cl_uint), &(cl_uint){1}));
    OK(clEnqueueNDRangeKernel(queue, bump_kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, event));
    count += buffer == counter;
}

static void bump(cl_mem buffer)
{
    bump_with_event(buffer, NULL);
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

/* The next cases move as many bytes as a plain transfer does, in rows of this size. */
enum { ROW = 4096, PIXEL = 4 };

static void set_up_image(size_t size)
{
    set_up_bulk(size);
    OK(clReleaseMemObject(bulk));
    bulk = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                           4 * ROW / PIXEL, size / ROW / 4, 0, sent, NULL);
}

static void upload_image(void)
{
    OK(clEnqueueWriteImage(queue, bulk, CL_TRUE, (size_t[3]){0}, (size_t[]){4 * ROW / PIXEL, bulk_size / ROW / 4, 1}, 0,
                           0, sent, 0, NULL, NULL));
}

static void download_image(void)
{
    received[0] = 0;
    OK(clEnqueueReadImage(queue, bulk, CL_TRUE, (size_t[3]){0}, (size_t[]){4 * ROW / PIXEL, bulk_size / ROW / 4, 1}, 0,
                          0, received, 0, NULL, NULL));
    MUST(received[0] == sent[0]);
}

/* Every other row, on both sides. */
#define RECTANGLE                                                                                                      \
    (size_t[3]){0}, (size_t[3]){0}, (size_t[]){ROW, bulk_size / ROW / 2, 1}, (size_t)2 * ROW, 0, (size_t)2 * ROW, 0

static void upload_rectangle(void)
{
    OK(clEnqueueWriteBufferRect(queue, bulk, CL_TRUE, RECTANGLE, sent, 0, NULL, NULL));
}

static void download_rectangle(void)
{
    received[0] = 0;
    OK(clEnqueueReadBufferRect(queue, bulk, CL_TRUE, RECTANGLE, received, 0, NULL, NULL));
    MUST(received[0] == sent[0]);
}

static void use_map(cl_map_flags flags)
{
    uint32_t *mapped = clEnqueueMapBuffer(queue, bulk, CL_TRUE, flags, 0, bulk_size, 0, NULL, NULL, NULL);

    MUST(mapped && (flags != CL_MAP_READ || mapped[0] == sent[0]));
    if (mapped && flags != CL_MAP_READ)
        mapped[0] = ++sent[0];
    OK(clEnqueueUnmapMemObject(queue, bulk, mapped, 0, NULL, NULL));
    OK(clFinish(queue));
}

static void upload_map(void)
{
    use_map(CL_MAP_WRITE_INVALIDATE_REGION);
}

static void download_map(void)
{
    use_map(CL_MAP_READ);
}

static void set_up_profiling(size_t unused)
{
    (void)unused;
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
}

static void profiled(void)
{
    cl_event events[BENCH_CHAIN];
    cl_ulong ended = 0;

    for (int i = 0; i < BENCH_CHAIN; i++)
        bump_with_event(counter, &events[i]);
    OK(clWaitForEvents(BENCH_CHAIN, events));
    for (int i = 0; i < BENCH_CHAIN; i++) {
        OK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
        OK(clReleaseEvent(events[i]));
    }
    MUST(ended > 0);
}

/* The buffers and events are never released. */
static void set_up_crowd(size_t unused)
{
    (void)unused;
    for (int i = 0; i < BENCH_CROWD; i++)
        bump_with_event(new_buffer(sizeof count, &count), &(cl_event){0});
    OK(clFinish(queue));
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
        {"upload_64m", upload, 64, .set_up = set_up_bulk},
        {"download_64m", download, 64, .set_up = set_up_bulk},
        {"upload_image", upload_image, 64, .set_up = set_up_image},
        {"download_image", download_image, 64, .set_up = set_up_image},
        {"upload_rectangle", upload_rectangle, 128, .set_up = set_up_bulk},
        {"download_rectangle", download_rectangle, 128, .set_up = set_up_bulk},
        {"upload_map", upload_map, 64, .set_up = set_up_bulk},
        {"download_map", download_map, 64, .set_up = set_up_bulk},
        {"build_cold", build_cold},
        {"profiled", profiled, .set_up = set_up_profiling},
        {"job_in_crowd", job, .set_up = set_up_crowd},
    };

    (void)argc;
    double start_us = measure_now_us();
    open_device();
    cl_program program = build(BENCH_SOURCE);
    bump_kernel = clCreateKernel(program, "bump", NULL);
    join_kernel = clCreateKernel(program, "join", NULL);
    counter = new_buffer(sizeof count, &count);
    launch_read();
    printf("first_result %.2f\n", measure_now_us() - start_us);
    measure_cases(cases, COUNT_OF(cases), argv + 1);
    return 0;
}
