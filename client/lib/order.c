/* Queued commands and their events. Any thread. */
#include "client/lib/library.h"

#include <stdlib.h>

/* A read that the user has no event for has one of these too, outside the session's list. */
struct telecl_event {
    struct handle handle;
    struct pending pending;
    atomic_uint references; /* the user's, and the link's until the command ends */
};

static void event_drop(struct handle *handle)
{
    telecl_event *event = (telecl_event *)handle;

    if (--event->references)
        return;
    pending_free(&event->pending);
    free(event);
}

static void event_settled(struct pending *pending)
{
    event_drop(&CONTAINER_OF(pending, telecl_event, pending)->handle);
}

static telecl_event *event_new(telecl_session *session, bool for_user, struct region destination)
{
    telecl_event *event =
        for_user ? handle_new(session, sizeof *event, link_new_id(session->remote.link, OBJECT_EVENT), event_drop)
                 : calloc(1, sizeof *event);

    if (event) {
        event->pending = (struct pending){.destination = destination, .settled = event_settled};
        event->references = 1 + for_user;
    }
    return event;
}

void order_clear_event(const telecl_order *order)
{
    if (order && order->event)
        *order->event = NULL;
}

static int read_order(telecl_session *session, const telecl_order *order, struct bytes *after)
{
    if (order->queue >= TELECL_QUEUES)
        return error_format(CL_INVALID_COMMAND_QUEUE, "queue: %u is not in the range 0 to %d", order->queue,
                            TELECL_QUEUES - 1);
    for (size_t i = 0; i < order->after_count; i++) {
        if (!order->after || !order->after[i])
            return error_for_null("after");
        if (order->after[i]->handle.session != session)
            return error_format(CL_INVALID_EVENT, "after[%zu]: the event is of another session", i);
        bytes_add(after, &order->after[i]->handle.id, sizeof(object_id));
    }
    return after->failed ? error_for_memory() : 0;
}

static int submit(telecl_session *session, struct submission *submission, struct region destination,
                  telecl_event **result)
{
    bool needs_event = result || region_size(&destination);
    telecl_event *event = needs_event ? event_new(session, result != NULL, destination) : NULL;
    struct failure failure;

    if (needs_event && !event)
        return error_for_memory();
    if (event) {
        submission->pending = &event->pending;
        submission->order.event = event->handle.id;
    }
    if (!link_submit(session->remote.link, submission, &failure)) {
        if (result)
            *result = event;
        return 0;
    }
    if (result)
        handle_free(&event->handle, false);
    if (event)
        event_drop(&event->handle);
    return error_of_session(session, &failure);
}

int order_submit(telecl_session *session, struct submission submission, struct region destination,
                 const telecl_order *order)
{
    static const telecl_order plain;
    struct bytes after = {0};

    order = order ? order : &plain;
    int code = read_order(session, order, &after);
    if (!code) {
        submission.order = (struct order){session_queue(session, order->queue), 0, slice_of(&after)};
        code = submit(session, &submission, destination, order->event);
    }
    bytes_free(&after);
    return code;
}

/* The outcome of a command that was waited for, unless an earlier one has failed unseen. */
static int outcome(telecl_session *session, const struct pending *pending)
{
    struct failure own, earlier;
    cl_int status = pending_outcome(pending, &own);

    if (link_take_deferred(session->remote.link, &earlier) && earlier.status != status)
        return error_set(&earlier);
    return status ? error_of_session(session, &own) : 0;
}

int order_call(telecl_session *session, unsigned queue, struct submission submission, struct region destination)
{
    struct link *link = session->remote.link;
    struct pending pending = {.destination = destination};
    struct failure failure;

    submission.order.queue = session_queue(session, queue);
    submission.pending = &pending;
    submission.flags |= FRAME_AWAITED;
    if (link_submit(link, &submission, &failure))
        return error_of_session(session, &failure);
    if (!link_wait(link, &pending, STAGE_ENDED, clock_deadline(session->patience_ns)))
        link_abandon(link, &pending);
    int code = outcome(session, &pending);
    pending_free(&pending);
    return code;
}

int telecl_finish(telecl_session *session)
{
    int code = session ? 0 : error_for_null("session");

    for (unsigned i = 0; !code && i < TELECL_QUEUES; i++)
        if (session->queues[i] || i == 0)
            code = order_call(session, i, (struct submission){COMMAND_OF(queue_finish, 0)}, (struct region){0});
    return code;
}

int telecl_wait(telecl_event *event)
{
    if (!event)
        return error_for_null("event");
    telecl_session *session = event->handle.session;
    if (!link_wait(session->remote.link, &event->pending, STAGE_ENDED, clock_deadline(session->patience_ns)))
        return error_format(STATUS_TIMEOUT, "the command did not end within the time-out");
    return outcome(session, &event->pending);
}

int telecl_poll(telecl_event *event)
{
    if (!event)
        return error_for_null("event");
    link_flush(event->handle.session->remote.link);
    link_poll(event->handle.session->remote.link);
    return event->pending.stage == STAGE_ENDED ? telecl_wait(event) : 1;
}

int telecl_event_timing(telecl_event *event, telecl_timing *timing)
{
    int code = telecl_wait(event);

    if (code)
        return code;
    if (!event->handle.session->options.profiling)
        return error_format(CL_PROFILING_INFO_NOT_AVAILABLE, "the session was opened without profiling");
    const struct timing *times = &event->pending.timing;
    *timing = (telecl_timing){times->queued, times->submitted, times->started, times->ended};
    return 0;
}

void telecl_event_free(telecl_event *event)
{
    if (event)
        handle_free(&event->handle, true);
}
