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
    event_replace(&operation->first_event, NULL);
    event_replace(&operation->last_event, NULL);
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
    operation->number = ++worker->operations_started;
    operation->status = CL_QUEUED;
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
        clGetEventProfilingInfo(operation->last_event ? operation->last_event : operation->event,
                                CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &timing.ended, NULL);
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
    /* PoCL still uses a failed event when its other dependencies end, so such an event is never freed. */
    if (status < 0)
        clRetainEvent(operation->event);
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

/* What one look at the device has found. */
struct harvest {
    struct operation *ended;
    uint64_t before; /* only operations of lower numbers are looked at */
    uint64_t latest; /* the highest number among the ended */
    int64_t earliest_ns;
};

/* Asking for a status costs a tenth of a launch. In a queue that is in order, one that has ended answers for those
 * before it. Returns its number, or 0. */
static uint64_t find_ended_ahead(const struct operation *operation)
{
    enum { STRIDE = 8 };

    if (operation->queue->out_of_order || operation->queue->object.worker->user_event_failed)
        return 0;
    for (int i = 1; operation && i < STRIDE; i++)
        operation = operation->next;
    return operation && operation->event && event_status(operation->event) == CL_COMPLETE ? operation->number : 0;
}

static bool harvest_queue(struct queue *queue, struct harvest *harvest)
{
    struct operation *operation;
    bool any = false, is_first = true, looks_ahead = true;
    uint64_t ended_number = 0;

    if (queue->needs_flush)
        clFlush(queue->handle);
    queue->needs_flush = false;
    DL_FOREACH (queue->operations, operation) {
        if (operation->number >= harvest->before)
            break;
        if (operation->status <= CL_COMPLETE)
            continue;
        if (any && looks_ahead && operation->number > ended_number)
            looks_ahead = (ended_number = find_ended_ahead(operation));
        if (operation->number <= ended_number)
            operation->status = CL_COMPLETE;
        else
            operation->status = operation->event ? event_status(operation->event) : is_first ? CL_COMPLETE : CL_QUEUED;
        if (operation->status <= CL_COMPLETE) {
            LL_PREPEND2(harvest->ended, operation, next_ended);
            harvest->latest = operation->number > harvest->latest ? operation->number : harvest->latest;
            any = true;
            continue;
        }
        note_running(operation, operation->status, &harvest->earliest_ns);
        is_first = false;
        if (!queue->out_of_order)
            break;
    }
    return any;
}

static int by_number(const struct operation *a, const struct operation *b)
{
    return a->number < b->number ? -1 : 1;
}

/* A client must not hear of a command's end before it has the bytes of a read that the command waited for, which may
 * have ended just after it was looked at. So earlier operations are looked at until no more have ended, and all are
 * reported in the order of their enqueueing. */
static struct harvest harvest_queues(const struct worker *worker)
{
    struct harvest harvest = {.before = UINT64_MAX};
    struct queue *queue = worker->busy_queues;
    bool is_one_line = queue && !queue->next && !queue->out_of_order, any;

    do {
        any = false;
        DL_FOREACH (worker->busy_queues, queue)
            any |= harvest_queue(queue, &harvest);
        harvest.before = harvest.latest;
    } while (any && !is_one_line);
    LL_SORT2(harvest.ended, by_number, next_ended);
    return harvest;
}

bool operations_reap(struct worker *worker)
{
    struct harvest harvest = harvest_queues(worker);
    struct operation *operation, *later;
    struct queue *queue, *next;

    LL_FOREACH_SAFE2 (harvest.ended, operation, later, next_ended)
        end_operation(operation, operation->status);
    DL_FOREACH_SAFE (worker->busy_queues, queue, next) {
        if (queue->operations)
            continue;
        DL_DELETE(worker->busy_queues, queue);
        queue->busy = false;
        object_drop(&queue->object);
    }
    worker->ledger->kernel_started_ns = harvest.earliest_ns;
    return harvest.ended;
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
