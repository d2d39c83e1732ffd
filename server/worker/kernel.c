/* Launches. Every argument travels with its launch, so a module needs only one kernel object for each of its
 * kernels. Executor's thread. */
#include "proto/facts.h"
#include "server/worker/memory.h"
#include "server/worker/module.h"
#include "server/worker/operation.h"
#include "server/worker/printer.h"
#include "server/worker/sampler.h"

#include <inttypes.h>
#include <string.h>

struct launch {
    struct call *call;
    const struct kernel *kernel;
    cl_kernel handle;
    bool strict;
};

static void *hold_argument(const struct launch *launch, uint32_t index, object_id id, enum object_type type)
{
    struct call *call = launch->call;
    struct object *object = objects_find(call->worker, id, type, object_type_noun(type), &call->failure);

    if (object && !operation_hold(call->operation, object, &call->failure))
        return object;
    kernel_fail(launch->kernel, index, &call->failure, call->failure.status, "%s", call->failure.detail);
    return NULL;
}

static cl_int set_bytes(const struct launch *launch, uint32_t index, size_t size, const void *value)
{
    cl_int status = clSetKernelArg(launch->handle, index, size, value);

    if (status)
        kernel_fail(launch->kernel, index, &launch->call->failure, status, "the driver refused it: %s",
                    status_name(status));
    return status;
}

static cl_int set_memory(const struct launch *launch, uint32_t index, object_id id)
{
    struct call *call = launch->call;
    const struct memory *memory = hold_argument(launch, index, id, OBJECT_MEMORY);

    if (!memory ||
        (launch->strict && kernel_check_element(launch->kernel, index, memory->state.element, &call->failure)))
        return call->failure.status;
    if (memory->context != call->queue->context)
        return kernel_fail(launch->kernel, index, &call->failure, CL_INVALID_MEM_OBJECT, "it is of another context");
    enum parameter_kind kind = launch->kernel->parameters[index].kind;
    if (kind != PARAMETER_UNKNOWN && (kind == PARAMETER_IMAGE) != (memory->shape.type != 0))
        return kernel_fail(launch->kernel, index, &call->failure, CL_INVALID_MEM_OBJECT,
                           "buffers and images are mixed up");
    return set_bytes(launch, index, sizeof(cl_mem), &memory->handle);
}

static cl_int set_sampler(const struct launch *launch, uint32_t index, object_id id)
{
    const struct sampler *sampler = hold_argument(launch, index, id, OBJECT_SAMPLER);

    return sampler ? set_bytes(launch, index, sizeof(cl_sampler), &sampler->handle) : launch->call->failure.status;
}

static cl_int set_argument(const struct launch *launch, uint32_t index, const struct argument *argument)
{
    static cl_mem null;

    if (kernel_check_argument(launch->kernel, index, argument, &launch->call->failure))
        return launch->call->failure.status;
    switch ((enum argument_kind)argument->kind) {
    case ARGUMENT_MEMORY:
        return set_memory(launch, index, argument->number);
    case ARGUMENT_SAMPLER:
        return set_sampler(launch, index, argument->number);
    case ARGUMENT_NULL:
        return set_bytes(launch, index, sizeof(cl_mem), &null);
    case ARGUMENT_LOCAL:
        return set_bytes(launch, index, argument->number, NULL);
    default:
        return set_bytes(launch, index, argument->value.size, argument->value.data);
    }
}

static cl_int set_arguments(const struct launch *launch, struct slice arguments)
{
    struct argument argument;
    cl_int status = CL_SUCCESS;
    uint32_t index = 0;

    while (!status && index < launch->kernel->parameter_count && codec_next(&arguments, argument_shape(), &argument))
        status = set_argument(launch, index++, &argument);
    return status ? status
                  : kernel_check_count(launch->kernel, index + codec_count(arguments, argument_shape()),
                                       &launch->call->failure);
}

static cl_int enqueue(const struct launch *launch, const struct grid *grid)
{
    struct call *call = launch->call;
    bool has_local = grid->local[0] || grid->local[1] || grid->local[2];
    cl_int status = clEnqueueNDRangeKernel(call->queue->handle, launch->handle, grid->dimensions, grid->offset,
                                           grid->global, has_local ? grid->local : NULL, call->wait_count,
                                           call->wait_list, &call->operation->event);

    if (call_driver(call, status, "launch the kernel"))
        return status;
    call->operation->is_kernel = true;
    call->worker->ledger->counters[COUNTER_LAUNCHES]++;
    if (call->operation->prints)
        printer_expect(call->worker, call->operation);
    return CL_SUCCESS;
}

/* Fills in the launch's kernel and handle. */
static cl_int find_kernel(struct launch *launch, struct module *module, uint32_t index)
{
    cl_int status;

    if (index >= module->signature.kernel_count)
        return call_fail(launch->call, CL_INVALID_KERNEL, "kernel: the program has no number %" PRIu32, index);
    launch->kernel = &module->signature.kernels[index];
    launch->handle = module_kernel(module, index, &status);
    return call_driver(launch->call, status, "make the kernel");
}

cl_int kernel_ask_sub_groups(struct call *call, const struct kernel_ask_sub_groups *request)
{
    struct module *module = call_module(call, request->program);
    const struct device *device = (const struct device *)module->object.parent;
    struct launch launch = {.call = call};
    size_t input[3] = {0}, answer[3] = {0}, size = 0;

    if (find_kernel(&launch, module, request->kernel))
        return call->failure.status;
    if (!facts_number(slice_of(&device->facts), CL_DEVICE_MAX_NUM_SUB_GROUPS))
        return call_fail(call, CL_INVALID_OPERATION, "the device has no sub-groups");
    memcpy(input, request->input.data, request->input.size);
    cl_int status = clGetKernelSubGroupInfo(launch.handle, device->handle, request->name, request->input.size,
                                            request->input.size ? input : NULL, request->size, answer, &size);
    bytes_add(&call->result, answer, size < sizeof answer ? size : sizeof answer);
    return call_driver(call, status, "tell of sub-groups");
}

cl_int kernel_launch(struct call *call, const struct kernel_launch *request)
{
    struct module *module = call_module(call, request->program);
    struct launch launch = {.call = call, .strict = request->strict};

    if (module->context != call->queue->context->handle || module->object.parent != &call->queue->device->object)
        return call_fail(call, CL_INVALID_PROGRAM_EXECUTABLE, "program: it is not built for the queue's device");
    if (find_kernel(&launch, module, request->kernel) || set_arguments(&launch, request->arguments) ||
        (request->strict && kernel_check_grid(launch.kernel, &request->grid, request->arguments, &call->failure)))
        return call->failure.status;
    if (call->rehearsal)
        return CL_SUCCESS;
    if (module->signature.artifact.prints && printer_prepare(call, request->printing != PRINTING_MIXED))
        return call->failure.status;
    call->operation->keeps_printed = request->printing == PRINTING_KEPT;
    return enqueue(&launch, &request->grid);
}
