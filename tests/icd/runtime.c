/* Platforms, devices, contexts and queues, call by call. */
#include "tests/icd/fixture.h"

#include "proto/containers.h"

#include <stdlib.h>

static void platforms_and_devices_are_listed(void)
{
    cl_device_id devices[8];
    cl_uint count = 0;
    char small[1];

    HOLDS(strncmp(TEXT_INFO(clGetPlatformInfo, side.platform, CL_PLATFORM_VERSION), "OpenCL 3.0 ", 11) == 0);
    SAME_INFO(clGetPlatformInfo, side.platform, CL_PLATFORM_PROFILE);
    SAME_INFO(clGetPlatformInfo, side.platform, CL_PLATFORM_NUMERIC_VERSION);
    GIVES(CL_INVALID_VALUE, clGetPlatformInfo(side.platform, CL_PLATFORM_NAME, sizeof small, small, NULL));
    GIVES(CL_INVALID_VALUE, clGetPlatformInfo(side.platform, CL_DEVICE_NAME, 0, NULL, NULL));
    for (cl_device_type type = CL_DEVICE_TYPE_DEFAULT; type < CL_DEVICE_TYPE_CUSTOM; type *= 2) {
        cl_int status = clGetDeviceIDs(side.platform, type, COUNT_OF(devices), devices, &count);
        SAME(status ? status : (cl_int)count);
    }
    GIVES(CL_INVALID_VALUE, clGetDeviceIDs(side.platform, CL_DEVICE_TYPE_ALL, 0, devices, NULL));
    GIVES(CL_INVALID_VALUE, clGetDeviceIDs(side.platform, CL_DEVICE_TYPE_ALL, 1, NULL, NULL));
    if (side.is_remote)
        GIVES(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(side.platform, 1 << 20, 1, devices, NULL));
    OK(clUnloadPlatformCompiler(side.platform));
    HOLDS(!clGetExtensionFunctionAddressForPlatform(side.platform, "clNothingKHR"));
}

/* Handles, what telecl hides, and a GPU's or a busy machine's free memory. */
static bool may_differ(cl_device_info name)
{
    static const cl_device_info names[] = {CL_DEVICE_PLATFORM,
                                           CL_DEVICE_EXTENSIONS,
                                           CL_DEVICE_EXTENSIONS_WITH_VERSION,
                                           CL_DEVICE_EXECUTION_CAPABILITIES,
                                           CL_DEVICE_HOST_UNIFIED_MEMORY,
                                           CL_DEVICE_BUILT_IN_KERNELS,
                                           CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION,
                                           CL_DEVICE_SVM_CAPABILITIES,
                                           CL_DEVICE_MAX_CLOCK_FREQUENCY,
                                           CL_DEVICE_OPENCL_C_FEATURES,
                                           CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
                                           CL_DEVICE_GLOBAL_MEM_SIZE};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] == name)
            return true;
    return false;
}

static void every_device_fact_is_the_real_one(void)
{
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; name++)
        if (!may_differ(name))
            SAME_INFO(clGetDeviceInfo, side.device, name);
    HOLDS(INFO(cl_platform_id, clGetDeviceInfo, side.device, CL_DEVICE_PLATFORM) == side.platform);
    SAME(strstr(TEXT_INFO(clGetDeviceInfo, side.device, CL_DEVICE_EXTENSIONS), "cl_khr_fp64") != NULL);
    GIVES(CL_INVALID_VALUE, clGetDeviceInfo(side.device, CL_DEVICE_TYPE, 1, &info_room, NULL));
    GIVES(CL_INVALID_VALUE, clGetDeviceInfo(side.device, CL_PLATFORM_NAME, 0, NULL, &info_size));
    OK(clRetainDevice(side.device));
    OK(clReleaseDevice(side.device));
    GIVES(1, INFO(cl_uint, clGetDeviceInfo, side.device, CL_DEVICE_REFERENCE_COUNT));
}

static void what_is_not_carried_is_absent(void)
{
    if (!side.is_remote)
        return;
    cl_mem buffer = buffer_of(4, NULL);
    cl_kernel kernel = bump_kernel(buffer, 1);
    cl_ulong time;

    GIVES(0, INFO(cl_bitfield, clGetDeviceInfo, side.device, CL_DEVICE_SVM_CAPABILITIES));
    GIVES(0, INFO(cl_bool, clGetDeviceInfo, side.device, CL_DEVICE_PIPE_SUPPORT));
    GIVES(0, INFO(cl_bitfield, clGetDeviceInfo, side.device, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES));
    GIVES(CL_EXEC_KERNEL, INFO(cl_bitfield, clGetDeviceInfo, side.device, CL_DEVICE_EXECUTION_CAPABILITIES));
    const char *extensions = TEXT_INFO(clGetDeviceInfo, side.device, CL_DEVICE_EXTENSIONS);
    HOLDS(!strstr(extensions, "gl_sharing") && !strstr(extensions, "command_buffer") &&
          !strstr(extensions, "semaphore"));
    HOLDS(!clSVMAlloc(side.context, 0, 64, 0));
    clSVMFree(side.context, NULL);
    GIVES(CL_INVALID_OPERATION, clEnqueueSVMMap(side.queue, CL_TRUE, CL_MAP_READ, &time, sizeof time, NO_EVENTS));
    GIVES(CL_INVALID_OPERATION, clSetKernelArgSVMPointer(kernel, 0, &time));
    GIVES(CL_INVALID_OPERATION, clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, NULL));
    FAILS(CL_INVALID_OPERATION, clCreatePipe(side.context, 0, 4, 4, NULL, &error));
    GIVES(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue(side.context, side.device, side.queue));
    GIVES(CL_INVALID_OPERATION, clEnqueueNativeKernel(side.queue, free, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    GIVES(CL_INVALID_OPERATION, clGetHostTimer(side.device, &time));
    FAILS(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels(side.context, 1, &side.device, "pocl.add.i8", &error));
}

static void CL_CALLBACK note_context(cl_context context, void *digits)
{
    (void)context;
    *(int *)digits = *(int *)digits * 10 + 1;
}

static void contexts_follow_the_specification(void)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)side.platform, 0, 0, 0};
    cl_context context = clCreateContext(properties, 1, &side.device, NULL, NULL, &error);
    int calls = 0;

    assert_non_null(context);
    SAME_INFO(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES);
    HOLDS(INFO(cl_device_id, clGetContextInfo, context, CL_CONTEXT_DEVICES) == side.device);
    HOLDS(!memcmp(TEXT_INFO(clGetContextInfo, context, CL_CONTEXT_PROPERTIES), properties, 3 * sizeof *properties));
    GIVES(3 * sizeof *properties, info_size);
    GIVES(CL_INVALID_VALUE, clGetContextInfo(context, CL_DEVICE_NAME, 0, NULL, &info_size));
    OK(clRetainContext(context));
    GIVES(2, INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT));
    OK(clReleaseContext(context));
    GIVES(CL_INVALID_VALUE, clSetContextDestructorCallback(context, NULL, NULL));
    OK(clSetContextDestructorCallback(context, note_context, &calls));
    OK(clSetContextDestructorCallback(context, note_context, &calls));
    /* Its objects keep it alive. */
    cl_mem buffer = clCreateBuffer(context, 0, 4, NULL, NULL);
    OK(clReleaseContext(context));
    GIVES(0, calls);
    OK(clReleaseMemObject(buffer));
    GIVES(11, calls);

    KEPT(context, clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, &error));
    if (side.is_remote)
        FAILS(CL_DEVICE_NOT_FOUND, clCreateContextFromType(properties, CL_DEVICE_TYPE_CUSTOM, NULL, NULL, &error));
    FAILS(CL_INVALID_VALUE, clCreateContext(properties, 0, &side.device, NULL, NULL, &error));
    FAILS(CL_INVALID_VALUE, clCreateContext(properties, 1, &side.device, NULL, &calls, &error));
    properties[2] = CL_CONTEXT_PLATFORM;
    properties[3] = properties[1];
    FAILS(CL_INVALID_PROPERTY, clCreateContext(properties, 1, &side.device, NULL, NULL, &error));
    properties[2] = 0x7777;
    FAILS(CL_INVALID_PROPERTY, clCreateContext(properties, 1, &side.device, NULL, NULL, &error));
}

static void queues_follow_the_specification(void)
{
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue queue =
        KEPT(command_queue, clCreateCommandQueueWithProperties(side.context, side.device, properties, &error));

    HOLDS(INFO(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) == side.context);
    HOLDS(INFO(cl_device_id, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) == side.device);
    SAME_INFO(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    SAME_INFO(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY);
    SAME_INFO(clGetCommandQueueInfo, side.queue, CL_QUEUE_PROPERTIES_ARRAY);
    GIVES(CL_INVALID_COMMAND_QUEUE, clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, sizeof info_room, &info_room, NULL));
    GIVES(CL_INVALID_VALUE, clGetCommandQueueInfo(queue, CL_DEVICE_NAME, 0, NULL, &info_size));
    OK(clRetainCommandQueue(queue));
    GIVES(2, INFO(cl_uint, clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT));
    OK(clReleaseCommandQueue(queue));
    OK(clFlush(queue));
    OK(clFinish(queue));
    FAILS(CL_INVALID_VALUE, clCreateCommandQueue(side.context, side.device, 1 << 20, &error));
    FAILS(CL_INVALID_DEVICE, clCreateCommandQueue(side.context, NULL, 0, &error));
    properties[0] = 0x7777;
    FAILS(CL_INVALID_VALUE, clCreateCommandQueueWithProperties(side.context, side.device, properties, &error));
}

static void a_released_queue_still_runs_its_commands(void)
{
    cl_command_queue queue = clCreateCommandQueue(side.context, side.device, 0, NULL);
    cl_mem buffer = buffer_of(4, &(cl_uint){1});
    cl_event event;

    OK(clEnqueueTask(queue, bump_kernel(buffer, 2), 0, NULL, &event));
    OK(clReleaseCommandQueue(queue));
    OK(clWaitForEvents(1, &event));
    OK(clReleaseEvent(event));
    GIVES(3, first_word(buffer));
}

/* Each device in turn adds to one buffer. */
static void work_on(cl_uint count, const cl_device_id *devices)
{
    side.context = KEPT(context, clCreateContext(NULL, count, devices, NULL, NULL, &error));
    cl_mem buffer = buffer_of(1 << 20, noise(1 << 20, 1));
    cl_kernel kernel = bump_kernel(buffer, 5);

    for (cl_uint i = 0; i < count; i++) {
        side.device = devices[i];
        side.queue = queue_with(0);
        OK(clEnqueueMigrateMemObjects(side.queue, 1, &buffer, 0, NO_EVENTS));
        OK(launch(kernel, 1 << 18));
        OK(clFinish(side.queue));
    }
    SAME_CONTENTS(buffer);
}

static void a_context_spans_several_devices(void)
{
    cl_device_id devices[2];
    cl_uint count = 0;

    OK(clGetDeviceIDs(side.platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    SAME(count);
    if (count > 1)
        FAILS(CL_INVALID_DEVICE, clCreateCommandQueue(side.context, devices[1], 0, &error));
    work_on(count > 1 ? 2 : 1, devices);
}

static void sub_devices_run_kernels(void)
{
    const cl_device_partition_property by_counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id parent = side.device, part = NULL;
    cl_uint count = 0;

    SAME(clCreateSubDevices(parent, (const cl_device_partition_property[]){0x7777, 1, 0}, 0, NULL, &count));
    SAME(clCreateSubDevices(parent, by_counts, 1, &part, &count));
    if (!part)
        return;
    HOLDS(INFO(cl_device_id, clGetDeviceInfo, part, CL_DEVICE_PARENT_DEVICE) == parent);
    SAME_INFO(clGetDeviceInfo, part, CL_DEVICE_MAX_COMPUTE_UNITS);
    SAME_INFO(clGetDeviceInfo, part, CL_DEVICE_PARTITION_TYPE);
    /* PoCL frees a sub-device that is still in use. */
    if (side.is_remote)
        kept(part, (cl_int(*)(void *))clReleaseDevice, WHERE("part"));
    work_on(1, &part);
}

static void handles_of_the_wrong_kind_are_refused(void)
{
    /* Drivers may crash on these. */
    if (!side.is_remote)
        return;
    void *wrong = side.device;

    GIVES(CL_INVALID_CONTEXT, clRetainContext(wrong));
    GIVES(CL_INVALID_COMMAND_QUEUE, clFinish(wrong));
    GIVES(CL_INVALID_MEM_OBJECT, clReleaseMemObject(wrong));
    GIVES(CL_INVALID_SAMPLER, clReleaseSampler(wrong));
    GIVES(CL_INVALID_PROGRAM, clBuildProgram(wrong, 0, NULL, NULL, NULL, NULL));
    GIVES(CL_INVALID_KERNEL, launch(wrong, 1));
    GIVES(CL_INVALID_EVENT, clWaitForEvents(1, &(cl_event){wrong}));
    GIVES(CL_INVALID_DEVICE, clRetainDevice((void *)side.context));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(platforms_and_devices_are_listed),      SCENARIO(every_device_fact_is_the_real_one),
        SCENARIO(what_is_not_carried_is_absent),         SCENARIO(contexts_follow_the_specification),
        SCENARIO(queues_follow_the_specification),       SCENARIO(a_released_queue_still_runs_its_commands),
        SCENARIO(a_context_spans_several_devices),       SCENARIO(sub_devices_run_kernels),
        SCENARIO(handles_of_the_wrong_kind_are_refused),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
