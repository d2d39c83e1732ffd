/* The devices that the ICD loader finds. */
#pragma once

#include "server/worker/object.h"

struct device {
    struct object object;
    cl_device_id handle;
    uint32_t index;    /* among the server's devices; a sub-device has its root's */
    uint32_t platform; /* devices of one platform can share a context */
    struct bytes facts, identity;
    uint64_t largest_buffer;
    uint32_t base_alignment;
    bool is_host; /* its buffers lie in this process's memory, so mapping one copies nothing */

    /* Making a context is slow, so all contexts on this device alone share one. */
    cl_context context;
    struct staging *staging;
};

/* Adds the devices to the table, GPUs first. */
cl_int devices_discover(struct worker *worker, struct failure *failure);
