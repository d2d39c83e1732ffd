/* Finds the devices and collects their facts. Executor's thread. */
#include "server/worker/device.h"

#include "proto/facts.h"
#include "server/worker/call.h"
#include "server/worker/staging.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

static void add_fact(struct bytes *facts, uint32_t name, const void *value, size_t size)
{
    codec_encode(facts, fact_shape(), &(struct fact){name, {value, size}});
}

static void add_device_facts(struct device *device, uint32_t first, uint32_t last)
{
    static uint8_t value[64 * KIB];
    size_t size;

    for (uint32_t name = first; name <= last; name++)
        if (name != CL_DEVICE_PLATFORM && name != CL_DEVICE_PARENT_DEVICE &&
            clGetDeviceInfo(device->handle, name, sizeof value, value, &size) == CL_SUCCESS)
            add_fact(&device->facts, name, value, size);
}

static void add_platform_facts(struct device *device)
{
    cl_platform_id platform = NULL;
    char text[4 * KIB];
    size_t size;

    clGetDeviceInfo(device->handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    for (uint32_t name = CL_PLATFORM_VERSION; name <= CL_PLATFORM_VENDOR; name++)
        if (clGetPlatformInfo(platform, name, sizeof text, text, &size) == CL_SUCCESS)
            add_fact(&device->facts, name, text, size);
}

/* Only sub-devices come to this. */
static void device_destroy(struct object *object)
{
    struct device *device = (struct device *)object;

    if (device->context) {
        object_drop(&device->staging->object);
        clReleaseContext(device->context);
    }
    clReleaseDevice(device->handle);
    bytes_free(&device->facts);
    bytes_free(&device->identity);
}

static struct device *device_new(struct worker *worker, cl_device_id handle, struct device *parent)
{
    struct device *device = object_new(worker, sizeof *device, parent ? &parent->object : NULL, device_destroy);

    if (!device)
        return NULL;
    device->handle = handle;
    add_device_facts(device, CL_DEVICE_TYPE, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED);
    add_device_facts(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV + 0xff);
    add_device_facts(device, CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR);
    add_platform_facts(device);

    struct slice facts = slice_of(&device->facts);
    facts_identify(facts, &device->identity);
    device->largest_buffer = facts_number(facts, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->base_alignment = (uint32_t)facts_number(facts, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    device->is_host = facts_number(facts, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    return device;
}

static cl_int add_devices(struct worker *worker, cl_platform_id platform, uint32_t platform_index, cl_device_type type,
                          struct failure *failure)
{
    cl_device_id handles[BOUND_DEVICES];
    cl_uint count = 0;

    if (clGetDeviceIDs(platform, type, BOUND_DEVICES, handles, &count))
        return CL_SUCCESS;
    for (cl_uint i = 0; i < count && worker->device_count < BOUND_DEVICES; i++) {
        struct device *device = device_new(worker, handles[i], NULL);

        if (!device || device->facts.failed)
            return fail_for_memory(failure);
        device->platform = platform_index;
        device->index = worker->device_count;
        worker->devices[worker->device_count++] = object_hold(&device->object);
        if (!(worker->ledger->devices >> device->index & 1))
            continue;
        if (objects_add(&device->object, ID_OF_DEVICE(device->index), failure))
            return failure->status;
        uint64_t memory = facts_number(slice_of(&device->facts), CL_DEVICE_GLOBAL_MEM_SIZE);
        if (memory > worker->memory_limit)
            worker->memory_limit = memory;
    }
    return CL_SUCCESS;
}

cl_int devices_discover(struct worker *worker, struct failure *failure)
{
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;

    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (size_t type = 0; type < COUNT_OF(types); type++)
        for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
            if (add_devices(worker, platforms[i], i, types[type], failure))
                return failure->status;
    if (!worker->device_count)
        return fail(failure, CL_DEVICE_NOT_FOUND, "the ICD loader found %u OpenCL platforms and no device", count);
    if (worker->ledger->memory_limit)
        worker->memory_limit = worker->ledger->memory_limit;
    return CL_SUCCESS;
}

static void add_info(struct bytes *list, const struct device *device)
{
    codec_encode(list, device_info_shape(),
                 &(struct device_info){device->index, device->platform, slice_of(&device->facts)});
}

cl_int devices_list(struct call *call, const struct devices_list *request)
{
    (void)request;
    for (uint32_t i = 0; i < call->worker->device_count; i++)
        add_info(&call->result, call->worker->devices[i]);
    return CL_SUCCESS;
}

static cl_int add_sub_device(struct call *call, struct device *parent, cl_device_id handle, object_id id)
{
    struct device *device = id_type(id) == OBJECT_DEVICE ? device_new(call->worker, handle, parent) : NULL;

    if (!device) {
        clReleaseDevice(handle);
        return call_fail(call, CL_INVALID_VALUE, "ids: %s cannot name a new device", id_format(id).text);
    }
    device->index = parent->index;
    device->platform = parent->platform;
    add_info(&call->result, device);
    return objects_add(&device->object, id, &call->failure);
}

cl_int device_partition(struct call *call, const struct device_partition *request)
{
    struct device *parent = call_object(call, request->parent);
    /* The zeros after the list end it, whatever it holds. */
    cl_device_partition_property properties[BOUND_NAME / sizeof(cl_device_partition_property) + 2] = {0};
    cl_uint count = (cl_uint)ids_count(request->ids), made = 0;
    cl_device_id *handles = count ? calloc(count, sizeof(cl_device_id)) : NULL;

    if (count && !handles)
        return fail_for_memory(&call->failure);
    memcpy(properties, request->properties.data, request->properties.size);
    cl_int status = call_driver(call, clCreateSubDevices(parent->handle, properties, count, handles, &made),
                                "partition the device");
    for (cl_uint i = 0; !status && i < made; i++)
        if (handles)
            status = add_sub_device(call, parent, handles[i], ids_at(request->ids, i));
        else
            add_info(&call->result, &(struct device){0});
    free(handles);
    return status;
}
