/* Devices. Their facts come once, and every query is answered from them. Any thread. */
#pragma once

#include "client/icd/platform.h"

struct _cl_device_id {
    struct object object;
    cl_platform_id platform;
    uint32_t index;  /* among the server's devices; a sub-device has its root's */
    uint32_t driver; /* devices of one driver can share a context */
    struct bytes facts;
    uint64_t largest_buffer, base_alignment;

    /* Of a sub-device. */
    cl_device_id parent;
    struct session *session;
};

cl_device_id device_new(cl_platform_id platform, const struct device_info *info);

/* A fact as the device's own driver gave it. */
uint64_t device_number(cl_device_id device, cl_device_info name);

bool device_has_type(cl_device_id device, cl_device_type type);
bool device_type_is_valid(cl_device_type type);
