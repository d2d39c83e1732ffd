/* Follows commands from their enqueueing to their end. Executor's thread. */
#include "server/worker/operation.h"

#include "proto/clock.h"
#include "server/worker/event.h"
#include "server/worker/printer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct operation *operation_new(struct queue *queue)
{
    struct operation *operation = calloc(1, sizeof *operation);

    if (operation)
        operation->queue = object_hold(&queue->object);
    return operation;
}

cl_int operation_hold(struct operation *operation, struct object *object, struct failure *failure)
{
    bytes_add(&operation->held, &object, sizeof(struct object *));
    if (operation->held.failed)
        return fail_for_memory(failure);
    object_hold(object);
    return CL_SUCCESS;
}

void operation_free(struct operation *operation)
{
    if (!operation)
        return;
    if (operation->gate)
        event_open_gate(operation->gate);
    if (operation->event)
        clReleaseEvent(operation->event);
    if (operation->first_event)
        clReleaseEvent(operation->first_event);
    struct object **held = (void *)operation->held.data;
    for (size_t i = 0; i < operation->held.size / sizeof(struct object *); i++)
        object_drop(held[i]);
    bytes_free(&operation->held);
    ticket_drop(&operation->ticket);
    object_drop(&operation->queue->object);
    free(operation);
}

void operation_start(struct operation *operation)
{
    struct queue *queue = operation->queue;
    struct worker *worker = queue->object.worker;

    if (!queue->busy) {
        object_hold(&queue->object);
        DL_APPEND(worker->busy_queues, queue);
    }
    queue->busy = true;
    queue->needs_flush = true;
    DL_APPEND(queue->operations, operation);
    worker->operation_count++;
    if (operation->event_id)
        operation->record = event_add(worker, operation->event_id, operation->event);
    if (operation->ticket.flags & FRAME_FENCE && operation->event)
        queue->context->fence = operation;
    ticket_accept(&operation->ticket);
}

static struct timing timing_of(const struct operation *operation)
{
    cl_event first = operation->first_event ? operation->first_event : operation->event;
    struct timing timing = {0};

    if (first && operation->queue->profiling && (operation->record || operation->ticket.flags & FRAME_REPLY)) {
        clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_QUEUED, sizeof(cl_ulong), &timing.queued, NULL);
        clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_SUBMIT, sizeof(cl_ulong), &timing.submitted, NULL);
        clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_START, sizeof(cl_ulong), &timing.started, NULL);
        clGetEventProfilingInfo(operation->event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &timing.ended, NULL);
    }
    return timing;
}

static void report(struct operation *operation, cl_int status)
{
    struct worker *worker = operation->queue->object.worker;
    struct reply reply = {.status = status, .detail = status ? "the command failed on the device" : ""};
    struct bytes printed = {0};

    if (!status)
        reply.timing = timing_of(operation);
    if (operation->prints)
        printer_collect(worker, operation, &printed);
    if (!operation->keeps_printed)
        reply.printed = slice_of(&printed);
    ticket_reply(&operation->ticket, &reply);
    if (operation->record)
        event_end(operation->record, status, &reply.timing,
                  operation->keeps_printed ? slice_of(&printed) : (struct slice){0});
    bytes_free(&printed);
}

static void end_operation(struct operation *operation, cl_int status)
{
    struct queue *queue = operation->queue;
    struct worker *worker = queue->object.worker;

    /* After a fault a GPU's context stays broken, so the session ends as it does when a kernel crashes a CPU. */
    if (status < 0 && !worker->user_event_failed) {
        fprintf(stderr, "the device reported %s (%d)\n", status_name(status), status);
        _exit(WORKER_EXIT_DEVICE_FAULT);
    }
    DL_DELETE(queue->operations, operation);
    worker->operation_count--;
    if (queue->context->fence == operation)
        queue->context->fence = NULL;
    if (operation->ended)
        operation->ended(operation, status);
    report(operation, status ? status : operation->failure);
    operation_free(operation);
}

static void note_running(struct operation *operation, cl_int status, int64_t *earliest_ns)
{
    /* NVIDIA calls a running kernel submitted. */
    if (!operation->is_kernel || status > CL_SUBMITTED)
        return;
    if (!operation->started_ns)
        operation->started_ns = clock_now_ns();
    if (!*earliest_ns || operation->started_ns < *earliest_ns)
        *earliest_ns = operation->started_ns;
}

static bool reap_queue(struct queue *queue, int64_t *earliest_ns)
{
    struct operation *operation, *next;
    bool any = false;

    if (queue->needs_flush)
        clFlush(queue->handle);
    queue->needs_flush = false;
    DL_FOREACH_SAFE (queue->operations, operation, next) {
        cl_int status = operation == queue->operations ? CL_COMPLETE : CL_QUEUED;

        if (operation->event)
            status = event_status(operation->event);
        if (status <= CL_COMPLETE) {
            end_operation(operation, status);
            any = true;
            continue;
        }
        note_running(operation, status, earliest_ns);
        if (!queue->out_of_order)
            break;
    }
    return any;
}

bool operations_reap(struct worker *worker)
{
    struct queue *queue, *next;
    int64_t earliest_ns = 0;
    bool any = false;

    DL_FOREACH (worker->busy_queues, queue)
        any |= reap_queue(queue, &earliest_ns);
    DL_FOREACH_SAFE (worker->busy_queues, queue, next) {
        if (queue->operations)
            continue;
        DL_DELETE(worker->busy_queues, queue);
        queue->busy = false;
        object_drop(&queue->object);
    }
    worker->ledger->kernel_started_ns = earliest_ns;
    return any;
}

static void CL_CALLBACK ring_bell(cl_event event, cl_int status, void *worker)
{
    (void)event, (void)status;
    eventfd_write(((const struct worker *)worker)->bell, 1);
}

static bool is_needed(const struct operation *operation)
{
    return !operation->next || !operation->next->event || operation->ticket.flags & FRAME_REPLY || operation->record ||
           operation->ended || operation->prints;
}

void operations_watch(struct worker *worker, bool any)
{
    struct operation *operation;
    struct queue *queue;

    DL_FOREACH (worker->busy_queues, queue) {
        if (queue->needs_flush)
            clFlush(queue->handle);
        DL_FOREACH (queue->operations, operation) {
            if (!operation->event || !(any || queue->out_of_order || is_needed(operation)))
                continue;
            if (!operation->watched)
                clSetEventCallback(operation->event, CL_COMPLETE, ring_bell, worker);
            operation->watched = true;
            if (!queue->out_of_order)
                break;
        }
    }
}
