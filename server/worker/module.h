/* A program as built for one device. Programs with the same recipe share one, and it outlives them for a while:
 * this is the first level of the kernel cache. */
#pragma once

#include "proto/signature.h"
#include "server/worker/device.h"

struct module {
    struct object object; /* its parent is the device */
    cl_context context;
    cl_program handle;
    struct signature signature;
    cl_kernel *kernels; /* each made on first use */
    struct bytes key;
    UT_hash_handle hh;
};

struct call;

/* The module of a command's program. */
struct module *call_module(struct call *call, object_id program);

/* Takes `handle`, even if it fails and returns NULL. */
struct module *module_new(struct device *device, cl_context context, cl_program handle, struct slice artifact,
                          struct failure *failure);

cl_kernel module_kernel(struct module *module, uint32_t index, cl_int *status);

/* The key of a build, or nothing if its programs must not share a module. */
struct bytes module_key(const struct device *device, cl_context context, const struct program_build *request);

/* Returns a module that is not held for the caller, or NULL. */
struct module *modules_find(struct worker *worker, struct slice key);

/* Takes `key`. */
void modules_remember(struct module *module, struct bytes key);
