/* Events, user events and callbacks. Any thread; callbacks run in the link's courier. */
#include "client/icd/event.h"

#include "proto/clock.h"

#include <stdlib.h>

struct callback {
    struct errand errand;
    cl_event event;
    cl_int awaited;
    void(CL_CALLBACK *notify)(cl_event, cl_int, void *);
    void *data;
    struct callback *next;
};

static void event_destroy(struct object *object)
{
    cl_event event = (cl_event)object;

    pending_free(&event->pending);
    object_drop(event->memory);
    object_drop(event->queue);
    context_leave(event->context, object);
}

static cl_int ended_status(cl_event event)
{
    return status_is_own(event->pending.status) ? CL_OUT_OF_RESOURCES : event->pending.status;
}

static void run_callback(struct errand *errand)
{
    struct callback *callback = CONTAINER_OF(errand, struct callback, errand);
    cl_int status = ended_status(callback->event);

    callback->notify(callback->event, status ? status : callback->awaited, callback->data);
    object_drop(callback->event);
    free(callback);
}

static int by_stage(const struct callback *a, const struct callback *b)
{
    return b->awaited - a->awaited;
}

static void event_settled(struct pending *pending)
{
    cl_event event = CONTAINER_OF(pending, struct _cl_event, pending);
    cl_context context = event->context;
    struct callback *callback, *next;

    pthread_mutex_lock(&context->mutex);
    struct callback *callbacks = event->callbacks;
    event->settled = true;
    if (event->prev)
        DL_DELETE(context->reads, event);
    if (context->early_write == event)
        context->early_write = NULL;
    pthread_mutex_unlock(&context->mutex);

    LL_SORT(callbacks, by_stage);
    LL_FOREACH_SAFE (callbacks, callback, next)
        link_add_errand(context->link, &callback->errand);
    object_drop(event->memory);
    event->memory = NULL;
    object_drop(event);
}

cl_event event_new(cl_context context, cl_command_queue queue, cl_command_type type, bool named)
{
    cl_event event = object_new(KIND_EVENT, sizeof *event, event_destroy);

    if (!event)
        return NULL;
    event->context = object_hold(context);
    event->queue = queue ? object_hold(queue) : NULL;
    event->type = type;
    event->user_status = CL_SUBMITTED;
    event->pending.settled = event_settled;
    if (named)
        context_name(context, &event->object, OBJECT_EVENT);
    return event;
}

cl_int event_submit(cl_event event, struct submission submission)
{
    cl_context context = event->context;
    struct failure failure;

    if (region_size(&event->pending.destination)) {
        pthread_mutex_lock(&context->mutex);
        DL_APPEND(context->reads, event);
        pthread_mutex_unlock(&context->mutex);
    }
    submission.pending = &event->pending;
    object_hold(event);
    if (!link_submit(context->link, &submission, &failure))
        return CL_SUCCESS;
    event_settled(&event->pending);
    return context_status(context, &failure);
}

cl_int event_wait(cl_event event, enum stage stage)
{
    struct failure failure;

    link_wait(event->context->link, &event->pending, stage, NEVER);
    if (event->pending.stage != STAGE_ENDED || !pending_outcome(&event->pending, &failure))
        return CL_SUCCESS;
    if (event->pending.refused || (status_is_own(failure.status) && event->queue))
        return context_status(event->context, &failure);
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

/* A blocking write that returned early has told the program that all before it has ended. Before the program can
 * see otherwise, that is made true. */
static void await_early_write(cl_context context)
{
    pthread_mutex_lock(&context->mutex);
    cl_event write = context->early_write ? object_hold(context->early_write) : NULL;
    pthread_mutex_unlock(&context->mutex);
    if (write)
        link_wait(context->link, &write->pending, STAGE_ENDED, NEVER);
    object_drop(write);
}

static cl_int current_status(cl_event event)
{
    if (!event->queue && event->user_status != CL_SUBMITTED)
        return event->user_status;
    if (event->pending.stage != STAGE_ENDED) {
        await_early_write(event->context);
        link_flush(event->context->link);
        link_poll(event->context->link);
    }
    if (event->pending.stage == STAGE_ENDED)
        return ended_status(event);
    return event->queue && event->held_up > event->context->epoch ? CL_QUEUED : CL_SUBMITTED;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    bool failed = false;

    if (!count || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(events[i], KIND_EVENT))
            return CL_INVALID_EVENT;
        if (events[i]->context != events[0]->context)
            return CL_INVALID_CONTEXT;
    }
    /* The last tends to end last, and then the rest need no waiting. */
    for (cl_uint i = count; i-- > 0;) {
        link_wait(events[i]->context->link, &events[i]->pending, STAGE_ENDED, NEVER);
        failed |= events[i]->pending.status != CL_SUCCESS;
    }
    cl_int earlier = context_deferred(events[0]->context);
    return earlier || !failed ? earlier : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(event, KIND_EVENT))
        return CL_INVALID_EVENT;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return ANSWER(query, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(event));
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(query, cl_int, current_status(event));
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value, size_t *size_ret)
{
    if (!object_is(event, KIND_EVENT))
        return CL_INVALID_EVENT;
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
        current_status(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    const struct timing *timing = &event->pending.timing;
    const cl_ulong times[] = {timing->queued, timing->submitted, timing->started, timing->ended, timing->ended};
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    return ANSWER(((struct query){size, value, size_ret}), cl_ulong, times[name - CL_PROFILING_COMMAND_QUEUED]);
}

cl_int clSetEventCallback(cl_event event, cl_int awaited, void(CL_CALLBACK *notify)(cl_event, cl_int, void *),
                          void *user_data)
{
    if (!object_is(event, KIND_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || awaited < CL_COMPLETE || awaited > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct callback){{run_callback}, object_hold(event), awaited, notify, user_data};

    /* Only the end of a command is reported by the server, so the earlier stages' callbacks wait for that too. */
    pthread_mutex_lock(&event->context->mutex);
    bool is_due = event->settled || event->pending.stage == STAGE_ENDED;
    if (!is_due)
        LL_APPEND(event->callbacks, callback);
    pthread_mutex_unlock(&event->context->mutex);
    if (is_due)
        run_callback(&callback->errand);
    return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    if (!object_is(context, KIND_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_event event = event_new(context, NULL, CL_COMMAND_USER, true);
    if (!event)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    pthread_mutex_lock(&context->mutex);
    context->open_user_events++;
    event->held_up = context->epoch + 1;
    pthread_mutex_unlock(&context->mutex);
    return object_result(
        event, event_submit(event, (struct submission){COMMAND_OF(event_create, event->object.id, context->object.id)}),
        errcode_ret);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    if (!object_is(event, KIND_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (!atomic_compare_exchange_strong(&event->user_status, &(cl_int){CL_SUBMITTED}, status))
        return CL_INVALID_OPERATION;

    cl_context context = object_hold(event->context);
    cl_int error =
        session_submit(context->session, (struct submission){COMMAND_OF(event_set, event->object.id, status)});
    link_flush(context->link);
    pthread_mutex_lock(&context->mutex);
    if (--context->open_user_events == 0)
        context->epoch++;
    pthread_mutex_unlock(&context->mutex);
    object_drop(context);
    return error;
}

cl_int clRetainEvent(cl_event event)
{
    return object_retain(event, KIND_EVENT, CL_INVALID_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    /* A user event that nobody can set any more would stay open for ever. If nothing waits, ending it is unseen. */
    if (object_is(event, KIND_EVENT) && !event->queue && event->object.references == 1 && event->object.holds == 2 &&
        !event->is_awaited_by_command)
        clSetUserEventStatus(event, CL_COMPLETE);
    return object_release(event, KIND_EVENT, CL_INVALID_EVENT);
}
