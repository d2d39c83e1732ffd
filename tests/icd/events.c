/* Events, order and threads, call by call. */
#include "tests/icd/fixture.h"

#include "proto/containers.h"

#include <pthread.h>
#include <semaphore.h>

enum { LARGE = 3 << 20 };

static cl_event user_event(void)
{
    return KEPT(event, clCreateUserEvent(side.context, &error));
}

static cl_int status_of(cl_event event)
{
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static cl_event enqueue_after(cl_command_queue queue, cl_kernel kernel, cl_event earlier)
{
    cl_event event = NULL;

    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, earlier != NULL, earlier ? &earlier : NULL,
                              &event));
    return KEPT(event, event);
}

static void each_command_has_its_type_and_its_times(void)
{
    cl_command_queue queue = queue_with(CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = buffer_of(LARGE, NULL), other = buffer_of(LARGE, NULL);
    void *host = noise(LARGE, 1);
    static const cl_command_type types[] = {
        CL_COMMAND_WRITE_BUFFER,     CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_COPY_BUFFER,
        CL_COMMAND_FILL_BUFFER,      CL_COMMAND_READ_BUFFER,    CL_COMMAND_MAP_BUFFER,
        CL_COMMAND_UNMAP_MEM_OBJECT, CL_COMMAND_MARKER,         CL_COMMAND_BARRIER};
    cl_event events[COUNT_OF(types)];

    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, LARGE, host, 0, NULL, &events[0]));
    OK(clEnqueueNDRangeKernel(queue, bump_kernel(buffer, 1), 1, NULL, SIZES(64), NULL, 0, NULL, &events[1]));
    OK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 64, 0, NULL, &events[2]));
    OK(clEnqueueFillBuffer(queue, other, host, 4, 0, 64, 0, NULL, &events[3]));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, LARGE, host, 0, NULL, &events[4]));
    void *mapped = clEnqueueMapBuffer(queue, other, CL_FALSE, CL_MAP_READ, 0, 64, 0, NULL, &events[5], NULL);
    OK(clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, &events[6]));
    OK(clEnqueueMarker(queue, &events[7]));
    OK(clEnqueueBarrierWithWaitList(queue, 1, events, &events[8]));
    OK(clWaitForEvents(COUNT_OF(events), events));
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        cl_ulong before = 1;
        GIVES(types[i], INFO(cl_command_type, clGetEventInfo, events[i], CL_EVENT_COMMAND_TYPE));
        GIVES(CL_COMPLETE, status_of(events[i]));
        HOLDS(INFO(cl_command_queue, clGetEventInfo, events[i], CL_EVENT_COMMAND_QUEUE) == queue);
        for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++) {
            cl_ulong time = INFO(cl_ulong, clGetEventProfilingInfo, events[i], name);
            /* NVIDIA does not time what the device has no part in. */
            HOLDS(time >= before || (!is_pocl && i >= 5));
            before = time;
        }
        GIVES(CL_INVALID_VALUE, clGetEventProfilingInfo(events[i], CL_DEVICE_NAME, 8, &before, NULL));
        OK(clReleaseEvent(events[i]));
    }
    cl_event untimed = enqueue_after(side.queue, bump_kernel(buffer, 1), NULL);
    OK(clWaitForEvents(1, &untimed));
    GIVES(CL_PROFILING_INFO_NOT_AVAILABLE,
          clGetEventProfilingInfo(untimed, CL_PROFILING_COMMAND_END, 8, &info_room, NULL));
}

static void a_user_event_holds_commands_back(void)
{
    cl_mem buffer = buffer_of(4, &(cl_uint){1}), other = buffer_of(4, &(cl_uint){5});
    cl_event gate = user_event(), held = enqueue_after(queue_with(0), bump_kernel(buffer, 2), gate);

    GIVES(CL_SUBMITTED, status_of(gate));
    SAME_INFO(clGetEventInfo, gate, CL_EVENT_COMMAND_TYPE);
    HOLDS(!INFO(cl_command_queue, clGetEventInfo, gate, CL_EVENT_COMMAND_QUEUE));
    GIVES(CL_PROFILING_INFO_NOT_AVAILABLE,
          clGetEventProfilingInfo(gate, CL_PROFILING_COMMAND_END, 8, &info_room, NULL));
    GIVES(5, first_word(other));
    HOLDS(status_of(held) > CL_RUNNING);
    GIVES(CL_INVALID_VALUE, clSetUserEventStatus(gate, CL_RUNNING));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    GIVES(CL_INVALID_OPERATION, clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &held));
    GIVES(3, first_word(buffer));
    GIVES(CL_INVALID_VALUE, clWaitForEvents(0, &held));
    GIVES(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(side.queue, 1, &(cl_event){NULL}, NULL));
    if (side.is_remote)
        GIVES(CL_INVALID_EVENT, clSetUserEventStatus(held, CL_COMPLETE));
}

/* What else works after such a failure is up to the driver, so only telecl is tried. */
static void a_failed_user_event_fails_what_waits_for_it(void)
{
    if (!side.is_remote)
        return;
    cl_mem buffer = buffer_of(LARGE, noise(LARGE, 1));
    cl_kernel kernel = bump_kernel(buffer, 1);
    cl_uint before = first_word(buffer);
    cl_event gate = user_event(), held[4] = {enqueue_after(queue_with(0), kernel, gate)};

    OK(clEnqueueReadBuffer(queue_with(0), buffer, CL_FALSE, 0, LARGE, noise(LARGE, 2), 1, &gate, &held[1]));
    OK(clEnqueueWriteBuffer(queue_with(0), buffer, CL_FALSE, 0, LARGE, noise(LARGE, 3), 1, &gate, &held[2]));
    KEPT(event, held[1]);
    KEPT(event, held[2]);
    OK(clSetUserEventStatus(gate, -99));
    GIVES(-99, status_of(gate));
    held[3] = enqueue_after(queue_with(0), kernel, gate);
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &held[i]));
        HOLDS(status_of(held[i]) < 0);
    }
    GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          clEnqueueReadBuffer(side.queue, buffer, CL_TRUE, 0, 4, &error, 1, &gate, NULL));
    GIVES(before, first_word(buffer));
}

static void a_write_takes_its_bytes_when_it_runs(void)
{
    cl_mem source = buffer_of(LARGE, noise(LARGE, 1)), target = buffer_of(LARGE, NULL);
    cl_uint *host = noise(LARGE, 2);

    OK(clEnqueueReadBuffer(side.queue, source, CL_FALSE, 0, LARGE, host, NO_EVENTS));
    OK(clEnqueueWriteBuffer(side.queue, target, CL_FALSE, 0, LARGE, host, NO_EVENTS));
    SAME_CONTENTS(target);
    if (!side.is_remote)
        return;
    cl_event gate = user_event();
    OK(clEnqueueWriteBuffer(side.queue, target, CL_FALSE, 0, 4, host, 1, &gate, NULL));
    host[0] = 77;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    GIVES(77, first_word(target));
}

static void a_blocking_write_is_seen_by_every_queue(void)
{
    cl_command_queue other = queue_with(0);
    cl_mem buffer = buffer_of(4, NULL);

    for (cl_uint i = 0; i < 200; i++) {
        OK(clEnqueueWriteBuffer(other, buffer, CL_TRUE, 0, 4, &i, NO_EVENTS));
        GIVES(i, first_word(buffer));
    }
}

static void barriers_order_an_out_of_order_queue(void)
{
    cl_command_queue queue = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = buffer_of(4, &(cl_uint){0});
    cl_kernel kernel = bump_kernel(buffer, 1);
    cl_event last = NULL, marker;

    for (int i = 0; i < 20; i++)
        last = enqueue_after(queue, kernel, last);
    OK(clEnqueueBarrier(queue));
    enqueue_after(queue, kernel, NULL);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    if (side.is_remote)
        OK(clEnqueueWaitForEvents(queue, 1, &marker));
    enqueue_after(queue, kernel, KEPT(event, marker));
    OK(clFinish(queue));
    GIVES(22, first_word(buffer));
}

struct chain {
    sem_t called;
    cl_event next;
    cl_int status;
};

static void CL_CALLBACK pass_on(cl_event event, cl_int status, void *data)
{
    struct chain *chain = data;

    (void)event;
    chain->status = status;
    if (chain->next)
        clSetUserEventStatus(chain->next, CL_COMPLETE);
    sem_post(&chain->called);
}

static void callbacks_come_without_the_programs_help(void)
{
    cl_mem buffer = buffer_of(4, &(cl_uint){0});
    cl_kernel kernel = bump_kernel(buffer, 1);
    struct chain chain = {.next = user_event(), .status = -1};
    cl_event start = user_event(), first = enqueue_after(queue_with(0), kernel, start);

    sem_init(&chain.called, 0, 0);
    enqueue_after(side.queue, kernel, chain.next);
    GIVES(CL_INVALID_VALUE, clSetEventCallback(first, CL_COMPLETE, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clSetEventCallback(first, CL_QUEUED, pass_on, &chain));
    OK(clSetEventCallback(first, CL_COMPLETE, pass_on, &chain));
    OK(clFlush(INFO(cl_command_queue, clGetEventInfo, first, CL_EVENT_COMMAND_QUEUE)));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    sem_wait(&chain.called);
    GIVES(CL_COMPLETE, chain.status);
    GIVES(2, first_word(buffer));
    chain.next = NULL;
    OK(clSetEventCallback(first, CL_COMPLETE, pass_on, &chain));
    sem_wait(&chain.called);
}

static void polling_alone_sees_a_command_end(void)
{
    cl_event event = enqueue_after(side.queue, bump_kernel(buffer_of(4, NULL), 1), NULL);

    OK(clFlush(side.queue));
    while (status_of(event) > CL_COMPLETE)
        sched_yield();
    GIVES(CL_COMPLETE, status_of(event));
}

struct hand {
    pthread_t thread;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_event gate;
    unsigned wrong;
};

static void *work_alone(void *argument)
{
    struct hand *hand = argument;

    hand->wrong = hand->gate && clWaitForEvents(1, &hand->gate);
    for (cl_uint i = 0; i < 200; i++) {
        cl_uint word = 0;
        cl_mem buffer = clCreateBuffer(side.context, 0, 4, NULL, NULL);
        hand->wrong += clEnqueueWriteBuffer(hand->queue, buffer, CL_TRUE, 0, 4, &i, NO_EVENTS) ||
                       clSetKernelArg(hand->kernel, 0, sizeof(cl_mem), &buffer) ||
                       clEnqueueTask(hand->queue, hand->kernel, NO_EVENTS) ||
                       clEnqueueReadBuffer(hand->queue, buffer, CL_TRUE, 0, 4, &word, NO_EVENTS) ||
                       clReleaseMemObject(buffer) || word != i + 3;
    }
    return NULL;
}

/* Half of them share a queue, and the last waits until all the others are done. */
static void threads_do_not_disturb_each_other(void)
{
    struct hand hands[8];
    cl_kernel kernel = bump_kernel(NULL, 3);
    cl_event gate = user_event();

    for (size_t i = 0; i < COUNT_OF(hands); i++) {
        hands[i] = (struct hand){.queue = i % 2 ? queue_with(0) : side.queue,
                                 .kernel = KEPT(kernel, clCloneKernel(kernel, &error)),
                                 .gate = i == COUNT_OF(hands) - 1 ? gate : NULL};
        assert_int_equal(pthread_create(&hands[i].thread, NULL, work_alone, &hands[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(hands); i++) {
        if (hands[i].gate)
            OK(clSetUserEventStatus(gate, CL_COMPLETE));
        pthread_join(hands[i].thread, NULL);
        GIVES(0, hands[i].wrong);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(each_command_has_its_type_and_its_times),     SCENARIO(a_user_event_holds_commands_back),
        SCENARIO(a_failed_user_event_fails_what_waits_for_it), SCENARIO(a_write_takes_its_bytes_when_it_runs),
        SCENARIO(a_blocking_write_is_seen_by_every_queue),     SCENARIO(barriers_order_an_out_of_order_queue),
        SCENARIO(callbacks_come_without_the_programs_help),    SCENARIO(polling_alone_sees_a_command_end),
        SCENARIO(threads_do_not_disturb_each_other),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
