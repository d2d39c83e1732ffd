/* Contexts. */
#pragma once

#include "server/worker/device.h"

struct context {
    struct object object;
    cl_context handle;
    struct device *devices[BOUND_DEVICES];
    uint32_t device_count;
    struct staging *staging;
    cl_event ended_event; /* for a wait list that must not be empty */
    /* Gives new buffers their first contents. Made on first use. */
    struct queue *service_queue;
    /* The last operation in flight that every later one must wait for. */
    struct operation *fence;
};

/* Makes the context that a device's own contexts share, unless it exists. */
cl_int context_prepare(struct device *device);

/* Returns `device`, or the context's first if that is NULL. Returns NULL if the device is not of the context. */
struct device *context_device(const struct context *context, struct device *device, struct failure *failure);
