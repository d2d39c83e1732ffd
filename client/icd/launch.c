/* Launches. Programs probe a driver with work-group sizes and try again on an error, so the first launch of each
 * shape waits to hear that the driver has taken it. Later ones do not wait. Any thread. */
#include "client/icd/kernel.h"
#include "client/icd/queue.h"

/* Past this, whether a driver takes a size may depend on the size itself. */
#define ORDINARY_SIZE (UINT64_C(1) << 31)

static cl_int read_grid(cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local,
                        struct grid *grid)
{
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    *grid = (struct grid){.dimensions = dimensions};
    for (cl_uint i = 0; i < dimensions; i++) {
        grid->offset[i] = offset ? offset[i] : 0;
        grid->global[i] = global ? global[i] : 0;
        grid->local[i] = local ? local[i] : 0;
        if (grid->offset[i] > SIZE_MAX - grid->global[i])
            return CL_INVALID_GLOBAL_OFFSET;
        if (local && !local[i])
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return CL_SUCCESS;
}

static bool is_empty(const struct grid *grid)
{
    for (uint32_t i = 0; i < grid->dimensions; i++)
        if (!grid->global[i])
            return true;
    return false;
}

static uint64_t mix(uint64_t shape, uint64_t number)
{
    shape = (shape ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return shape ^ shape >> 29;
}

/* A digest of everything that a driver's verdict on a launch can depend on. */
static uint64_t shape_of(cl_kernel kernel, const struct kernel *facts, const struct kernel_launch *launch)
{
    const struct grid *grid = &launch->grid;
    uint64_t shape = mix(mix(mix(0, launch->program), launch->kernel), grid->dimensions), items = 1;

    for (uint32_t i = 0; i < grid->dimensions; i++) {
        uint64_t group = grid->local[i] ? grid->local[i] : facts->info.required_group[i];
        bool is_large =
            grid->offset[i] + grid->global[i] >= ORDINARY_SIZE || (items *= grid->global[i]) >= ORDINARY_SIZE;

        shape = mix(mix(shape, grid->local[i]), group && grid->global[i] % group);
        if (is_large)
            shape = mix(mix(shape, grid->global[i]), grid->offset[i]);
    }
    for (uint32_t i = 0; i < facts->parameter_count; i++) {
        const struct argument *argument = &kernel->settings[i].argument;

        shape =
            mix(mix(shape, argument->kind), argument->kind == ARGUMENT_LOCAL ? argument->number : argument->value.size);
    }
    return shape;
}

static cl_int encode_arguments(cl_kernel kernel, struct bytes *list)
{
    for (uint32_t i = 0; i < kernel->facts->parameter_count; i++) {
        if (!kernel->settings[i].is_set)
            return CL_INVALID_KERNEL_ARGS;
        codec_encode(list, argument_shape(), &kernel->settings[i].argument);
    }
    return list->failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static cl_int submit(struct enqueue *enqueue, cl_kernel kernel, const struct kernel *facts,
                     const struct kernel_launch *launch)
{
    uint64_t shape = shape_of(kernel, facts, launch);

    enqueue->needs_acceptance = !program_knows_shape(kernel->program, shape);
    cl_int status = enqueue_submit(enqueue, (struct submission){OP_kernel_launch, launch});
    if (!status && enqueue->needs_acceptance)
        program_learn_shape(kernel->program, shape);
    return status;
}

static cl_int launch(struct enqueue enqueue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local)
{
    struct kernel_launch launch = {0};
    const struct variant *variant;
    struct bytes arguments = {0};
    cl_int status = enqueue_check(&enqueue);

    if (status)
        return status;
    if (!object_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->program->context != enqueue.queue->context)
        return CL_INVALID_CONTEXT;
    const struct kernel *facts = kernel_on(kernel, enqueue.queue->device, &variant, &launch.kernel);
    if (!facts)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (!(status = read_grid(dimensions, offset, global, local, &launch.grid)) &&
        !(status = encode_arguments(kernel, &arguments))) {
        launch.program = variant->id;
        launch.arguments = slice_of(&arguments);
        enqueue.prints = variant->signature.artifact.prints;
        status = is_empty(&launch.grid) ? enqueue_nothing(&enqueue) : submit(&enqueue, kernel, facts, &launch);
    }
    bytes_free(&arguments);
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *wait_list,
                              cl_event *event)
{
    return launch((struct enqueue){queue, CL_COMMAND_NDRANGE_KERNEL, wait_count, wait_list, event}, kernel, dimensions,
                  offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event)
{
    return launch((struct enqueue){queue, CL_COMMAND_TASK, wait_count, wait_list, event}, kernel, 1, NULL, &(size_t){1},
                  &(size_t){1});
}
