/* Events. Executor's thread. */
#include "server/worker/event.h"

#include "server/worker/call.h"
#include "server/worker/context.h"

cl_int event_status(cl_event handle)
{
    cl_int status;
    cl_int error = clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);

    return error ? error : status;
}

void event_replace(cl_event *place, cl_event event)
{
    if (event)
        clRetainEvent(event);
    if (*place)
        clReleaseEvent(*place);
    *place = event;
}

void event_open_gate(cl_event gate)
{
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
}

static void event_destroy(struct object *object)
{
    struct event *event = (struct event *)object;

    if (event->creator.connection) {
        object->worker->open_user_events--;
        ticket_drop(&event->creator);
    }
    if (event->handle)
        clReleaseEvent(event->handle);
    object->worker->ledger->memory_used -= event->printed.size;
    bytes_free(&event->printed);
}

struct event *event_add(struct worker *worker, object_id id, cl_event handle)
{
    struct event *event = object_new(worker, sizeof *event, NULL, event_destroy);
    struct failure ignored;

    if (!event || objects_add(&event->object, id, &ignored))
        return NULL;
    if (handle)
        clRetainEvent(handle);
    event->handle = handle;
    return object_hold(&event->object);
}

static void encode_state(const struct event *event, struct bytes *out)
{
    struct event_state state = {event->status, event->timing, slice_of(&event->printed)};

    /* One that the driver has ended counts as running until it is reaped, with its timing and its text. */
    if (event->handle)
        state.status = event_status(event->handle) > CL_SUBMITTED ? CL_QUEUED : CL_RUNNING;
    codec_encode(out, event_state_shape(), &state);
}

static void answer_waiters(struct event *event)
{
    struct ticket *tickets = (void *)event->waiters.data;
    struct bytes state = {0};

    encode_state(event, &state);
    for (size_t i = 0; i < event->waiters.size / sizeof *tickets; i++) {
        ticket_reply(&tickets[i], &(struct reply){.result = slice_of(&state)});
        ticket_drop(&tickets[i]);
    }
    bytes_free(&state);
    bytes_free(&event->waiters);
}

void event_end(struct event *event, cl_int status, const struct timing *timing, struct slice printed)
{
    if (event->handle)
        clReleaseEvent(event->handle);
    event->handle = NULL;
    event->status = status;
    event->timing = *timing;
    bytes_add_slice(&event->printed, printed);
    event->object.worker->ledger->memory_used += event->printed.size;
    if (event->waiters.size)
        answer_waiters(event);
    object_drop(&event->object);
}

void event_add_failed(struct worker *worker, object_id id, cl_int status)
{
    struct event *event = id_type(id) == OBJECT_EVENT ? event_add(worker, id, NULL) : NULL;

    if (event)
        event_end(event, status, &(struct timing){0}, (struct slice){0});
}

cl_int event_describe(struct call *call, const struct event_describe *request)
{
    struct event *event = call_object(call, request->event);

    if (!request->wait || !event->handle) {
        encode_state(event, &call->result);
        return CL_SUCCESS;
    }
    bytes_add(&event->waiters, &call->ticket, sizeof call->ticket);
    if (event->waiters.failed)
        return fail_for_memory(&call->failure);
    ticket_keep(&call->ticket);
    call->handed_on = true;
    return CL_SUCCESS;
}

cl_int event_create(struct call *call, const struct event_create *request)
{
    const struct context *context = call_object(call, request->context);
    cl_int status;
    cl_event handle = clCreateUserEvent(context->handle, &status);

    if (call_driver(call, status, "make a user event"))
        return status;
    struct event *event = event_add(call->worker, request->id, handle);
    clReleaseEvent(handle);
    if (!event)
        return fail_for_memory(&call->failure);
    event->creator = ticket_keep(&call->ticket);
    call->worker->open_user_events++;
    call->handed_on = true;
    object_drop(&event->object);
    return CL_SUCCESS;
}

cl_int event_set(struct call *call, const struct event_set *request)
{
    struct event *event = call_object(call, request->event);

    if (!event->creator.connection || request->status > CL_COMPLETE)
        return call_fail(call, CL_INVALID_OPERATION, "event: \"%s\" cannot be set to %d",
                         id_format(request->event).text, request->status);
    call->worker->user_event_failed |= request->status < 0;
    if (call_driver(call, clSetUserEventStatus(event->handle, request->status), "set the event"))
        return call->failure.status;
    call->worker->open_user_events--;
    ticket_reply(&event->creator, &(struct reply){.status = request->status});
    ticket_drop(&event->creator);
    event_end(object_hold(&event->object), request->status, &(struct timing){0}, (struct slice){0});
    return CL_SUCCESS;
}
