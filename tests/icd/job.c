/* An ordinary OpenCL program, for the shell tests. It opens every platform, then works on each in turn and checks the
 * result. It releases nothing.
 *
 * usage: job [LAUNCHES [ROUNDS]]    With 0 rounds it goes on until a call fails, and tells how that went. */
#include "proto/opencl.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PLATFORMS = 8, WORDS = 1 << 20 };

struct place {
    char platform[256];
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffer;
    cl_uint total;
};

static cl_uint words[WORDS];

static bool prepare(cl_platform_id platform, struct place *place)
{
    const char *source = "kernel void bump(global uint *v) { v[get_global_id(0)]++; }";
    cl_device_id device;

    if (clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof place->platform, place->platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return false;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL))
        return false;
    place->queue = clCreateCommandQueue(context, device, 0, NULL);
    place->kernel = clCreateKernel(program, "bump", NULL);
    place->buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof words, words, NULL);
    return !clSetKernelArg(place->kernel, 0, sizeof(cl_mem), &place->buffer);
}

static cl_int work(struct place *place, long launches, cl_event *read)
{
    cl_int status = CL_SUCCESS;

    for (long i = 0; !status && i < launches; i++, place->total++)
        status = clEnqueueNDRangeKernel(place->queue, place->kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
    if (status ||
        (status = clEnqueueReadBuffer(place->queue, place->buffer, CL_FALSE, 0, sizeof words, words, 0, NULL, read)) ||
        (status = clWaitForEvents(1, read)))
        return status;
    if (words[63] != place->total || words[64]) {
        printf("wrong result on %s\n", place->platform);
        exit(EXIT_FAILURE);
    }
    clReleaseEvent(*read);
    *read = NULL;
    return CL_SUCCESS;
}

static int tell_of_failure(const struct place *place, cl_int status, cl_event read)
{
    cl_int read_status = -1;

    if (read) {
        clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof read_status, &read_status, NULL);
        clReleaseEvent(read);
    }
    printf("failed with %d, then %d; %s\n", status, clFinish(place->queue),
           read_status < 0 ? "no event is left open" : "an event is open");
    return 3;
}

int main(int argc, char **argv)
{
    static struct place places[MOST_PLATFORMS];
    long launches = argc > 1 ? strtol(argv[1], NULL, 10) : 1, rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;

    setlinebuf(stdout);
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count; i++)
        if (!prepare(platforms[i], &places[i]))
            return EXIT_FAILURE;
    for (long round = 0; count && (round < rounds || !rounds); round++) {
        for (struct place *place = places; place < places + count; place++) {
            cl_event read = NULL;
            cl_int status = work(place, launches, &read);
            if (status)
                return tell_of_failure(place, status, read);
            if (!round)
                printf("right on %s\n", place->platform);
        }
    }
    return count ? EXIT_SUCCESS : 2;
}
