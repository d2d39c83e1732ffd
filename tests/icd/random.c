/* Seeded sequences of calls, some of them mistaken. Each call's code and all that is read must be the same on both
 * sides. TELECL_TEST_SEEDS sets how many sequences run. */
#include "tests/icd/fixture.h"

#include "proto/containers.h"

#include <stdlib.h>

enum { BUFFERS = 4, QUEUES = 3, STEPS = 150, HOST_SIZE = 3 << 20, PITCH = 256, USUAL_SEEDS = 12 };

/* Each command waits for the one before, so the outcome is fixed whichever queues they take. */
static struct {
    uint64_t seed;
    cl_mem buffers[BUFFERS];
    size_t sizes[BUFFERS];
    cl_command_queue queues[QUEUES];
    cl_kernel kernel;
    cl_event last, gate;
    uint8_t *given, *taken;
} run;

struct step {
    cl_command_queue queue;
    cl_mem buffer;
    size_t offset, size;
    cl_bool blocking;
    cl_event event;
};

#define ORDER(step) 1, &run.last, &(step)->event

static size_t below(size_t bound)
{
    return random_below(&run.seed, bound);
}

static void renew(size_t index)
{
    static const size_t scales[] = {256, 64 << 10, HOST_SIZE};

    if (run.buffers[index])
        OK(clReleaseMemObject(run.buffers[index]));
    run.sizes[index] = 4 * (1 + below(scales[below(COUNT_OF(scales))] / 4));
    run.buffers[index] = clCreateBuffer(side.context, CL_MEM_COPY_HOST_PTR | (below(4) ? 0 : CL_MEM_ALLOC_HOST_PTR),
                                        run.sizes[index], run.given, NULL);
    assert_non_null(run.buffers[index]);
}

static void open_gate(void)
{
    if (run.gate)
        OK(clSetUserEventStatus(run.gate, CL_COMPLETE));
    run.gate = NULL;
}

static cl_int write_range(struct step *step)
{
    return clEnqueueWriteBuffer(step->queue, step->buffer, step->blocking, step->offset, step->size,
                                run.given + below(64), ORDER(step));
}

static cl_int read_range(struct step *step)
{
    return clEnqueueReadBuffer(step->queue, step->buffer, step->blocking, step->offset, step->size,
                               run.taken + below(64), ORDER(step));
}

static cl_int fill_range(struct step *step)
{
    return clEnqueueFillBuffer(step->queue, step->buffer, run.given, (size_t)1 << below(is_pocl ? 4 : 3), step->offset,
                               step->size, ORDER(step));
}

static cl_int copy_range(struct step *step)
{
    size_t target = below(BUFFERS), size = step->size < run.sizes[target] ? step->size : run.sizes[target];

    if (!is_pocl && step->buffer == run.buffers[target])
        return CL_MEM_COPY_OVERLAP;
    return clEnqueueCopyBuffer(step->queue, step->buffer, run.buffers[target], step->offset, run.sizes[target] - size,
                               size, ORDER(step));
}

static cl_int move_rectangle(struct step *step)
{
    const size_t *region = SIZES(1 + below(step->size < PITCH ? step->size : PITCH), step->size / PITCH + 1, 1);

    if (!is_pocl && step->offset + step->size + PITCH > INFO(size_t, clGetMemObjectInfo, step->buffer, CL_MEM_SIZE))
        return CL_INVALID_VALUE;
    if (below(2))
        return clEnqueueReadBufferRect(step->queue, step->buffer, step->blocking, SIZES(0, step->offset / PITCH),
                                       SIZES(3), region, PITCH, 0, 0, 0, run.taken, ORDER(step));
    return clEnqueueWriteBufferRect(step->queue, step->buffer, step->blocking, SIZES(0, step->offset / PITCH), SIZES(3),
                                    region, PITCH, 0, 0, 0, run.given, ORDER(step));
}

static cl_int launch_on_range(struct step *step)
{
    size_t items = INFO(size_t, clGetMemObjectInfo, step->buffer, CL_MEM_SIZE) / 4;

    SET_MEMORY(run.kernel, 0, step->buffer);
    SET_VALUE(run.kernel, 1, cl_uint, (cl_uint)below(1000));
    return clEnqueueNDRangeKernel(step->queue, run.kernel, 1, NULL, SIZES(1 + below(items)), SIZES(1 + below(2)),
                                  ORDER(step));
}

static cl_int change_through_map(struct step *step)
{
    open_gate();
    uint8_t *mapped = clEnqueueMapBuffer(step->queue, step->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, step->offset,
                                         step->size, 1, &run.last, NULL, &error);

    if (!mapped)
        return error;
    SAME(mapped[below(step->size)]++);
    return clEnqueueUnmapMemObject(step->queue, step->buffer, mapped, ORDER(step));
}

static cl_int close_gate(struct step *step)
{
    open_gate();
    run.gate = KEPT(event, clCreateUserEvent(side.context, &error));
    return clEnqueueMarkerWithWaitList(step->queue, 2, (cl_event[]){run.last, run.gate}, &step->event);
}

static cl_int replace_buffer(struct step *step)
{
    renew(below(BUFFERS));
    return clEnqueueBarrierWithWaitList(step->queue, ORDER(step));
}

static void take_step(void)
{
    static cl_int (*const moves[])(struct step *) = {
        write_range,     read_range,      fill_range,         copy_range, move_rectangle,
        launch_on_range, launch_on_range, change_through_map, close_gate, replace_buffer};
    size_t index = below(BUFFERS), words = run.sizes[index] / 4, start = below(words);
    struct step step = {run.queues[below(QUEUES)], run.buffers[index], 4 * start};

    step.size = 4 * (below(20) || !is_pocl ? 1 + below(words - start) : words + 1);
    step.blocking = !below(3);
    if (step.blocking)
        open_gate();
    cl_int status = moves[below(COUNT_OF(moves))](&step);
    SAME(status);
    if (!status)
        run.last = KEPT(event, step.event);
}

static void run_sequence(uint64_t seed)
{
    run.seed = seed;
    for (size_t i = 0; i < BUFFERS; i++)
        renew(i);
    for (int i = 0; i < STEPS; i++)
        take_step();
    open_gate();
    OK(clWaitForEvents(1, &run.last));
    SAME_BYTES(run.taken, HOST_SIZE);
    for (size_t i = 0; i < BUFFERS; i++)
        SAME_CONTENTS(run.buffers[i]);
}

static void random_sequences_end_the_same(void)
{
    const char *asked = getenv("TELECL_TEST_SEEDS");

    memset(&run, 0, sizeof run);
    run.given = noise(HOST_SIZE + 2 * PITCH, 1);
    run.taken = noise(HOST_SIZE + 2 * PITCH, 2);
    run.kernel = bump_kernel(NULL, 0);
    for (size_t i = 0; i < QUEUES; i++)
        run.queues[i] = queue_with(i ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    OK(clEnqueueMarker(side.queue, &run.last));
    KEPT(event, run.last);
    for (uint64_t seed = asked ? strtoull(asked, NULL, 10) : USUAL_SEEDS; seed; seed--)
        run_sequence(seed);
    for (size_t i = 0; i < BUFFERS; i++)
        OK(clReleaseMemObject(run.buffers[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(random_sequences_end_the_same),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
