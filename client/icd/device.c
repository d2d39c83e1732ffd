/* Devices and sub-devices. Any thread. */
#include "client/icd/device.h"

#include "client/icd/features.h"
#include "proto/facts.h"

#include <stdlib.h>

static void device_destroy(struct object *object)
{
    cl_device_id device = (cl_device_id)object;

    bytes_free(&device->facts);
    object_drop(device->parent);
    if (device->session) {
        session_release(device->session, object->id);
        device->session->users--;
    }
}

uint64_t device_number(cl_device_id device, cl_device_info name)
{
    return facts_number(slice_of(&device->facts), name);
}

cl_device_id device_new(cl_platform_id platform, const struct device_info *info)
{
    cl_device_id device = object_new(KIND_DEVICE, sizeof *device, device_destroy);

    if (!device)
        return NULL;
    device->object.id = ID_OF_DEVICE(info->index);
    device->platform = platform;
    device->index = info->index;
    device->driver = info->platform;
    bytes_add_slice(&device->facts, info->facts);
    device->largest_buffer = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->base_alignment = device_number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    return object_result(device, device->facts.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS, NULL);
}

bool device_type_is_valid(cl_device_type type)
{
    return type == CL_DEVICE_TYPE_ALL || (type && type < 2 * CL_DEVICE_TYPE_CUSTOM);
}

bool device_has_type(cl_device_id device, cl_device_type type)
{
    return (type & CL_DEVICE_TYPE_DEFAULT && device == device->platform->devices[0]) ||
           (type & device_number(device, CL_DEVICE_TYPE) & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries, cl_device_id *devices,
                      cl_uint *num_devices)
{
    cl_uint count = 0;

    if (!(platform = platform_resolve(platform)))
        return CL_INVALID_PLATFORM;
    if (!device_type_is_valid(type))
        return CL_INVALID_DEVICE_TYPE;
    if ((devices && !num_entries) || (!devices && !num_devices))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < platform->device_count; i++)
        if (device_has_type(platform->devices[i], type) && count++ < num_entries && devices)
            devices[count - 1] = platform->devices[i];
    if (num_devices)
        *num_devices = count;
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(device, KIND_DEVICE))
        return CL_INVALID_DEVICE;
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return ANSWER(query, cl_platform_id, device->platform);
    case CL_DEVICE_PARENT_DEVICE:
        return ANSWER(query, cl_device_id, device->parent);
    case CL_DEVICE_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(device));
    default:
        return name < CL_DEVICE_TYPE ? CL_INVALID_VALUE : features_answer(query, slice_of(&device->facts), name);
    }
}

cl_int clRetainDevice(cl_device_id device)
{
    return object_is(device, KIND_DEVICE) && !device->parent ? CL_SUCCESS
                                                             : object_retain(device, KIND_DEVICE, CL_INVALID_DEVICE);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return object_is(device, KIND_DEVICE) && !device->parent ? CL_SUCCESS
                                                             : object_release(device, KIND_DEVICE, CL_INVALID_DEVICE);
}

static struct slice partition_of(const cl_device_partition_property *properties)
{
    size_t count = properties[0] ? 2 : 0;

    if (properties[0] == CL_DEVICE_PARTITION_BY_COUNTS)
        for (count = 1; properties[count] != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END;)
            count++;
    return (struct slice){properties, count * sizeof *properties};
}

static cl_int make_sub_devices(struct session *session, struct device_partition *partition, cl_device_id parent,
                               size_t count, cl_device_id *devices)
{
    struct bytes ids = {0}, result = {0};
    struct device_info info;

    for (size_t i = 0; i < count; i++)
        bytes_add(&ids, &(object_id){link_new_id(session->remote.link, OBJECT_DEVICE)}, sizeof(object_id));
    partition->ids = slice_of(&ids);
    cl_int status = ids.failed ? CL_OUT_OF_HOST_MEMORY
                               : session_call(session, (struct submission){OP_device_partition, partition}, &result);
    struct slice list = slice_of(&result);
    for (size_t i = 0; !status && i < count; i++) {
        if (!codec_next(&list, device_info_shape(), &info) || !(devices[i] = device_new(parent->platform, &info))) {
            status = CL_OUT_OF_HOST_MEMORY;
            break;
        }
        devices[i]->object.id = ids_at(partition->ids, i);
        devices[i]->parent = object_hold(parent);
        devices[i]->session = session;
        session->users++;
    }
    bytes_free(&ids);
    bytes_free(&result);
    return status;
}

cl_int clCreateSubDevices(cl_device_id parent, const cl_device_partition_property *properties, cl_uint num_devices,
                          cl_device_id *devices, cl_uint *num_devices_ret)
{
    struct bytes result = {0};

    if (!object_is(parent, KIND_DEVICE))
        return CL_INVALID_DEVICE;
    if (!properties)
        return CL_INVALID_VALUE;
    struct session *session = platform_enter(parent->platform, parent);
    if (!session)
        return CL_OUT_OF_RESOURCES;
    struct device_partition partition = {parent->object.id, partition_of(properties)};
    cl_int status = session_call(session, (struct submission){OP_device_partition, &partition}, &result);
    size_t count = codec_count(slice_of(&result), device_info_shape());
    if (!status && devices)
        status = num_devices < count ? CL_INVALID_VALUE : make_sub_devices(session, &partition, parent, count, devices);
    if (!status && num_devices_ret)
        *num_devices_ret = (cl_uint)count;
    bytes_free(&result);
    session->users--;
    return status;
}
