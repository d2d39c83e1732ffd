/* Built programs, and the worker's cache of them. Executor's thread. */
#include "server/worker/module.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MODULES = 128, MOST_MODULE_BYTES = 128 * MIB };

static void module_destroy(struct object *object)
{
    struct module *module = (struct module *)object;

    for (uint32_t i = 0; module->kernels && i < module->signature.kernel_count; i++)
        if (module->kernels[i])
            clReleaseKernel(module->kernels[i]);
    free(module->kernels);
    clReleaseProgram(module->handle);
    signature_free(&module->signature);
    bytes_free(&module->key);
}

struct module *module_new(struct device *device, cl_context context, cl_program handle, struct slice artifact,
                          struct failure *failure)
{
    struct module *module = object_new(device->object.worker, sizeof *module, &device->object, module_destroy);

    if (!module) {
        clReleaseProgram(handle);
        fail_for_memory(failure);
        return NULL;
    }
    module->context = context;
    module->handle = handle;
    if (!signature_read(&module->signature, artifact, failure)) {
        module->kernels = calloc(module->signature.kernel_count + 1, sizeof(cl_kernel));
        if (module->kernels)
            return module;
        fail_for_memory(failure);
    }
    object_drop(&module->object);
    return NULL;
}

cl_kernel module_kernel(struct module *module, uint32_t index, cl_int *status)
{
    *status = CL_SUCCESS;
    if (!module->kernels[index])
        module->kernels[index] = clCreateKernel(module->handle, module->signature.kernels[index].info.name, status);
    return module->kernels[index];
}

struct bytes module_key(const struct device *device, cl_context context, const struct program_build *request)
{
    uint64_t facts[] = {(uintptr_t)device, (uintptr_t)context, device->object.worker->ledger->cache_generation,
                        request->typed};
    struct bytes key = {0};

    /* From OpenCL C 2.0 on, a program may have variables of its own. */
    if (strstr(request->recipe.options, "-cl-std=CL") && !strstr(request->recipe.options, "-cl-std=CL1"))
        return key;
    bytes_add(&key, facts, sizeof facts);
    codec_encode(&key, recipe_shape(), &request->recipe);
    if (key.failed)
        bytes_free(&key);
    return key;
}

static void forget(struct worker *worker, struct module *module)
{
    HASH_DELETE(hh, worker->modules, module);
    object_drop(&module->object);
}

static void add_as_newest(struct worker *worker, struct module *module)
{
    HASH_ADD_KEYPTR(hh, worker->modules, module->key.data, module->key.size, module);
    if (HASH_ADDED(module))
        object_hold(&module->object);
}

struct module *modules_find(struct worker *worker, struct slice key)
{
    struct module *module = NULL;

    if (key.size)
        HASH_FIND(hh, worker->modules, key.data, key.size, module);
    if (!module || !module->hh.next)
        return module;
    HASH_DELETE(hh, worker->modules, module);
    add_as_newest(worker, module);
    bool kept = HASH_ADDED(module);
    object_drop(&module->object);
    return kept ? module : NULL;
}

static size_t bytes_remembered(const struct worker *worker)
{
    size_t size = 0;

    for (const struct module *module = worker->modules; module; module = module->hh.next)
        size += module->key.size + module->signature.storage.size;
    return size;
}

void modules_remember(struct module *module, struct bytes key)
{
    struct worker *worker = module->object.worker;

    module->key = key;
    if (!key.size || modules_find(worker, slice_of(&key)))
        return;
    add_as_newest(worker, module);
    while (HASH_COUNT(worker->modules) > MOST_MODULES || bytes_remembered(worker) > MOST_MODULE_BYTES)
        forget(worker, worker->modules);
}
