/* The way into a queue. A command is waited for only if the program blocks on it, or if the driver might refuse it.
 * Any thread. */
#include "client/icd/event.h"

cl_int enqueue_check(const struct enqueue *enqueue)
{
    if (!object_is(enqueue->queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!enqueue->wait_count != !enqueue->wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < enqueue->wait_count; i++) {
        if (!object_is(enqueue->wait_list[i], KIND_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (enqueue->wait_list[i]->context != enqueue->queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

bool enqueue_is_held_up(const struct enqueue *enqueue)
{
    uint64_t epoch = enqueue->queue->context->epoch;
    bool held_up = enqueue->queue->held_up > epoch;

    for (cl_uint i = 0; i < enqueue->wait_count; i++)
        held_up |= enqueue->wait_list[i]->held_up > epoch && enqueue->wait_list[i]->user_status == CL_SUBMITTED;
    return held_up;
}

/* What has ended well need not be waited for. */
static void add_waits(const struct enqueue *enqueue, struct bytes *after)
{
    for (cl_uint i = 0; i < enqueue->wait_count; i++) {
        cl_event event = enqueue->wait_list[i];

        event->is_awaited_by_command = true;
        if (event->pending.stage != STAGE_ENDED || event->pending.status)
            bytes_add(after, &event->object.id, sizeof(object_id));
    }
}

/* Returns the command's number in its queue. */
static uint64_t count_in(const struct enqueue *enqueue, bool is_brief)
{
    cl_command_queue queue = enqueue->queue;
    uint64_t number = ++queue->submitted;

    if (!is_brief)
        queue->last_long = number;
    if (enqueue->prints)
        queue->last_printing = number;
    return number;
}

static cl_int see_through(const struct enqueue *enqueue, cl_event event)
{
    cl_int status = event_wait(event, enqueue->blocking ? STAGE_ENDED : STAGE_ACCEPTED);

    if (!enqueue->blocking)
        return status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? CL_SUCCESS : status;
    cl_int earlier = context_deferred(event->context);
    return earlier ? earlier : status;
}

static cl_int submit_with_event(const struct enqueue *enqueue, struct submission submission, uint64_t held_up)
{
    cl_command_queue queue = enqueue->queue;
    cl_event event = event_new(queue->context, queue, enqueue->type, enqueue->event != NULL);
    bool is_early = submission.flags & FRAME_FENCE, is_awaited = enqueue->blocking || enqueue->needs_acceptance;
    uint64_t before = queue->submitted;

    if (!event)
        return CL_OUT_OF_HOST_MEMORY;
    event->held_up = held_up;
    event->pending.destination = enqueue->destination;
    event->memory = enqueue->memory ? object_hold(enqueue->memory) : NULL;
    submission.order.event = event->object.id;
    if (is_awaited)
        submission.flags |= enqueue->blocking ? FRAME_AWAITED : FRAME_AWAITED | FRAME_ACCEPT;
    if (is_early) {
        pthread_mutex_lock(&queue->context->mutex);
        queue->context->early_write = event;
        pthread_mutex_unlock(&queue->context->mutex);
    }

    cl_int status = event_submit(event, submission);
    uint64_t number = count_in(enqueue, is_early);
    if (!status && is_awaited)
        status = see_through(enqueue, event);
    /* If another thread has enqueued meanwhile, the numbers do not tell which command came first. */
    if (!status && enqueue->blocking && queue_is_in_order(queue) && number == before + 1)
        queue->ended = number;
    if (!status && enqueue->event)
        *enqueue->event = event;
    else
        object_drop(event);
    return status;
}

cl_int enqueue_submit(const struct enqueue *enqueue, struct submission submission)
{
    cl_command_queue queue = enqueue->queue;
    uint64_t held_up = enqueue_is_held_up(enqueue) ? queue->context->epoch + 1 : 0;
    struct bytes after = {0};
    cl_int status;

    add_waits(enqueue, &after);
    submission.order = (struct order){queue->object.id, 0, slice_of(&after)};
    if (held_up)
        queue->held_up = held_up;
    if (after.failed) {
        status = CL_OUT_OF_HOST_MEMORY;
    } else if (enqueue->event || enqueue->blocking || enqueue->needs_acceptance || enqueue->memory ||
               submission.flags & FRAME_FENCE) {
        status = submit_with_event(enqueue, submission, held_up);
    } else {
        status = session_submit(queue->context->session, submission);
        count_in(enqueue, false);
    }
    bytes_free(&after);
    return status;
}

cl_int enqueue_nothing(const struct enqueue *enqueue)
{
    if (!enqueue->event && !enqueue->blocking && !enqueue->wait_count)
        return CL_SUCCESS;
    return enqueue_submit(enqueue, (struct submission){COMMAND_OF(queue_mark, false, false)});
}
