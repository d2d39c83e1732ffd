/* The driver's face to the ICD loader: the table of its calls, and the functions that lead to it. The calls have their
 * OpenCL names, so the compiler checks them against OpenCL's headers; the linker keeps them private. Any thread. */
#include "client/icd/object.h"

#include <string.h>

typedef void (*function)(void);

static const struct {
    const char *name;
    function address;
} extensions[] = {
    {"clIcdGetPlatformIDsKHR", (function)clIcdGetPlatformIDsKHR},
    /* ocl-icd skips a driver in silence if this is missing. */
    {"clGetPlatformInfo", (function)clGetPlatformInfo},
    {"clCreateCommandQueueWithPropertiesKHR", (function)clCreateCommandQueueWithProperties},
    {"clCreateProgramWithILKHR", (function)clCreateProgramWithIL},
    {"clGetKernelSubGroupInfoKHR", (function)clGetKernelSubGroupInfo},
};

void *clGetExtensionFunctionAddress(const char *name)
{
    void *address = NULL;

    for (size_t i = 0; name && i < COUNT_OF(extensions); i++)
        if (strcmp(extensions[i].name, name) == 0)
            memcpy(&address, &extensions[i].address, sizeof address);
    return address;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return object_is(platform, KIND_PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}

#define OWN(name) .name = name

/* The loader calls a NULL here without looking. Only Direct3D's places, which no loader on Linux has, stay empty. */
const cl_icd_dispatch icd_dispatch = {
    .clGetPlatformIDs = clIcdGetPlatformIDsKHR,
    .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
    .clRetainDeviceEXT = clRetainDevice,
    .clReleaseDeviceEXT = clReleaseDevice,
    OWN(clGetExtensionFunctionAddress),
    OWN(clGetExtensionFunctionAddressForPlatform),
    OWN(clGetPlatformInfo),
    OWN(clGetDeviceIDs),
    OWN(clGetDeviceInfo),
    OWN(clCreateContext),
    OWN(clCreateContextFromType),
    OWN(clRetainContext),
    OWN(clReleaseContext),
    OWN(clGetContextInfo),
    OWN(clCreateCommandQueue),
    OWN(clRetainCommandQueue),
    OWN(clReleaseCommandQueue),
    OWN(clGetCommandQueueInfo),
    OWN(clCreateBuffer),
    OWN(clCreateImage2D),
    OWN(clCreateImage3D),
    OWN(clRetainMemObject),
    OWN(clReleaseMemObject),
    OWN(clGetSupportedImageFormats),
    OWN(clGetMemObjectInfo),
    OWN(clGetImageInfo),
    OWN(clCreateSampler),
    OWN(clRetainSampler),
    OWN(clReleaseSampler),
    OWN(clGetSamplerInfo),
    OWN(clCreateProgramWithSource),
    OWN(clCreateProgramWithBinary),
    OWN(clRetainProgram),
    OWN(clReleaseProgram),
    OWN(clBuildProgram),
    OWN(clUnloadCompiler),
    OWN(clGetProgramInfo),
    OWN(clGetProgramBuildInfo),
    OWN(clCreateKernel),
    OWN(clCreateKernelsInProgram),
    OWN(clRetainKernel),
    OWN(clReleaseKernel),
    OWN(clSetKernelArg),
    OWN(clGetKernelInfo),
    OWN(clGetKernelWorkGroupInfo),
    OWN(clWaitForEvents),
    OWN(clGetEventInfo),
    OWN(clRetainEvent),
    OWN(clReleaseEvent),
    OWN(clGetEventProfilingInfo),
    OWN(clFlush),
    OWN(clFinish),
    OWN(clEnqueueReadBuffer),
    OWN(clEnqueueWriteBuffer),
    OWN(clEnqueueCopyBuffer),
    OWN(clEnqueueReadImage),
    OWN(clEnqueueWriteImage),
    OWN(clEnqueueCopyImage),
    OWN(clEnqueueCopyImageToBuffer),
    OWN(clEnqueueCopyBufferToImage),
    OWN(clEnqueueMapBuffer),
    OWN(clEnqueueMapImage),
    OWN(clEnqueueUnmapMemObject),
    OWN(clEnqueueNDRangeKernel),
    OWN(clEnqueueTask),
    OWN(clEnqueueMarker),
    OWN(clEnqueueWaitForEvents),
    OWN(clEnqueueBarrier),
    OWN(clSetEventCallback),
    OWN(clCreateSubBuffer),
    OWN(clSetMemObjectDestructorCallback),
    OWN(clCreateUserEvent),
    OWN(clSetUserEventStatus),
    OWN(clEnqueueReadBufferRect),
    OWN(clEnqueueWriteBufferRect),
    OWN(clEnqueueCopyBufferRect),
    OWN(clCreateSubDevices),
    OWN(clRetainDevice),
    OWN(clReleaseDevice),
    OWN(clCreateImage),
    OWN(clCompileProgram),
    OWN(clLinkProgram),
    OWN(clUnloadPlatformCompiler),
    OWN(clGetKernelArgInfo),
    OWN(clEnqueueFillBuffer),
    OWN(clEnqueueFillImage),
    OWN(clEnqueueMigrateMemObjects),
    OWN(clEnqueueMarkerWithWaitList),
    OWN(clEnqueueBarrierWithWaitList),
    OWN(clCreateCommandQueueWithProperties),
    OWN(clCreateSamplerWithProperties),
    OWN(clCloneKernel),
    OWN(clCreateProgramWithIL),
    OWN(clGetKernelSubGroupInfo),
    OWN(clSetProgramSpecializationConstant),
    OWN(clCreateBufferWithProperties),
    OWN(clCreateImageWithProperties),
    OWN(clSetContextDestructorCallback),
#define ABSENT(name, ...) OWN(name),
#define ABSENT_OBJECT ABSENT
#include "client/icd/absent.def"
    OWN(clSVMAlloc),
    OWN(clSVMFree),
};
