/* A link's receiving half: replies, and the threads that wait for them. One thread at a time has the turn to read;
 * the others sleep until it ends their command or gives the turn up. Nothing that arrives is trusted. */
#include "proto/link_private.h"
#include "proto/spin.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

void pending_free(struct pending *pending)
{
    bytes_free(&pending->detail);
    bytes_free(&pending->printed);
    bytes_free(&pending->result);
}

cl_int pending_outcome(const struct pending *pending, struct failure *failure)
{
    if (!pending->status)
        return CL_SUCCESS;
    return fail(failure, pending->status, "%.*s", (int)pending->detail.size,
                pending->detail.size ? (const char *)pending->detail.data : "");
}

/* Needs `state`. A pending without a hook may be freed by its owner as soon as its stage is set. */
static void end_pending(struct link *link, struct pending *pending, cl_int status, const char *detail)
{
    HASH_DELETE(hh, link->pendings, pending);
    pending->status = status;
    bytes_add_text(&pending->detail, detail);
    if (pending->settled)
        LL_PREPEND2(link->settled, pending, next_settled);
    pending->stage = STAGE_ENDED;
    pthread_cond_broadcast(&link->changed);
}

void link_settle(struct link *link)
{
    struct pending *in_order = NULL;

    pthread_mutex_lock(&link->state);
    while (link->settled) {
        struct pending *pending = link->settled;
        link->settled = pending->next_settled;
        LL_PREPEND2(in_order, pending, next_settled);
    }
    pthread_mutex_unlock(&link->state);
    while (in_order) {
        struct pending *pending = in_order;
        in_order = pending->next_settled;
        pending->settled(pending);
    }
}

/* Needs `input`. */
static void break_link(struct link *link, cl_int status, const char *detail)
{
    pthread_mutex_lock(&link->state);
    if (!link->broken) {
        fail(&link->breakage, status, "%s", detail);
        link->broken = true;
        /* This wakes the threads that sleep on the socket. */
        shutdown(link->options.transport->fd, SHUT_RDWR);
    }
    link->receiver = NULL;
    while (link->pendings)
        end_pending(link, link->pendings, link->breakage.status, link->breakage.detail);
    pthread_mutex_unlock(&link->state);
}

void link_break(struct link *link, cl_int status, const char *detail)
{
    pthread_mutex_lock(&link->input);
    break_link(link, status, detail);
    pthread_mutex_unlock(&link->input);
}

cl_int link_broken(struct link *link, struct failure *failure)
{
    if (!link->broken)
        return CL_SUCCESS;
    *failure = link->breakage;
    return failure->status;
}

void link_abandon(struct link *link, struct pending *pending)
{
    pthread_mutex_lock(&link->input);
    pthread_mutex_lock(&link->state);
    if (link->receiver == pending)
        link->receiver = NULL;
    if (pending->stage != STAGE_ENDED)
        end_pending(link, pending, STATUS_TIMEOUT, "the server did not answer within the time-out");
    pthread_mutex_unlock(&link->state);
    pthread_mutex_unlock(&link->input);
    link_settle(link);
}

cl_int link_take_deferred(struct link *link, struct failure *failure)
{
    if (!atomic_exchange(&link->has_deferred, false))
        return CL_SUCCESS;
    pthread_mutex_lock(&link->state);
    *failure = link->deferred;
    link->deferred.status = CL_SUCCESS;
    pthread_mutex_unlock(&link->state);
    return failure->status;
}

/* The handlers below need `input`, which keeps `pending` from being ended by anybody else. */

static bool take_reply(struct link *link, struct pending *pending, struct slice body)
{
    struct reply reply;

    if (!codec_parse(body, reply_shape(), &reply) || reply.status > 0)
        return false;
    if (pending && !reply.status && pending->received != region_size(&pending->destination))
        return false;
    if (reply.printed.size && link->options.print)
        link->options.print(link->options.print_context, reply.printed);
    else if (pending)
        bytes_add_slice(&pending->printed, reply.printed);
    if (pending) {
        pending->refused = reply.refused;
        pending->timing = reply.timing;
        bytes_add_slice(&pending->result, reply.result);
        if (pending->result.failed || pending->printed.failed)
            reply.status = CL_OUT_OF_HOST_MEMORY;
    }

    pthread_mutex_lock(&link->state);
    if (reply.status && reply.refused && !(pending && pending->awaited) && !link->deferred.status) {
        fail(&link->deferred, reply.status, "an earlier command failed: %s", reply.detail);
        link->has_deferred = true;
    }
    if (pending)
        end_pending(link, pending, reply.status, reply.detail);
    pthread_mutex_unlock(&link->state);
    return true;
}

static bool take_signal(struct link *link, struct pending *pending, const struct frame *frame)
{
    bool valid = true;

    pthread_mutex_lock(&link->state);
    if (pending && frame->header.opcode == OP_ACCEPTED) {
        pending->stage = STAGE_ACCEPTED;
        pthread_cond_broadcast(&link->changed);
    } else if (pending == &link->greeted) {
        valid = codec_parse(frame->body, greeting_shape(), &link->greeting);
        end_pending(link, pending, valid ? CL_SUCCESS : STATUS_PROTOCOL, valid ? "" : "the greeting is malformed");
    }
    pthread_mutex_unlock(&link->state);
    return valid;
}

static bool take_frame(struct link *link, const struct frame *frame)
{
    struct pending *pending;

    pthread_mutex_lock(&link->state);
    HASH_FIND(hh, link->pendings, &frame->header.serial, sizeof frame->header.serial, pending);
    pthread_mutex_unlock(&link->state);

    link->payload_left = frame->header.payload_size;
    link->receiver = frame->header.opcode == OP_DATA ? pending : NULL;
    switch (frame->header.opcode) {
    case OP_DATA:
        return !pending || link->payload_left <= region_size(&pending->destination) - pending->received;
    case OP_REPLY:
        return take_reply(link, pending, frame->body);
    case OP_ACCEPTED:
    case OP_GREETING:
        return take_signal(link, pending, frame);
    default:
        return false;
    }
}

static enum io take_payload(struct link *link)
{
    struct pending *receiver = link->receiver;
    size_t run = SIZE_MAX, moved = 0;
    uint8_t *place = receiver ? region_at(&receiver->destination, receiver->received, &run) : NULL;
    enum io io = reader_take(&link->reader, place, run < link->payload_left ? run : link->payload_left, &moved);

    link->payload_left -= moved;
    if (receiver)
        receiver->received += moved;
    return io;
}

static enum io take_next(struct link *link)
{
    struct frame frame;

    if (link->payload_left)
        return take_payload(link);
    enum io io = reader_peek(&link->reader, &frame);
    if (io != IO_READY)
        return io;
    reader_consume(&link->reader, &frame);
    if (!take_frame(link, &frame))
        break_link(link, STATUS_PROTOCOL, "the server sent a malformed frame");
    return IO_READY;
}

bool link_pump(struct link *link, const struct pending *until)
{
    bool any = false;
    enum io io = IO_READY;

    pthread_mutex_lock(&link->input);
    /* Frames in the buffer are always taken in: no sleeper on the socket would hear of them. */
    while (!link->broken && !(until && until->stage == STAGE_ENDED && reader_is_empty(&link->reader)) &&
           (io = take_next(link)) == IO_READY)
        any = true;
    if (io == IO_CLOSED)
        break_link(link, STATUS_DISCONNECTED, "the connection to the server was lost");
    pthread_mutex_unlock(&link->input);
    return any || io == IO_CLOSED;
}

bool link_take_turn(struct link *link)
{
    pthread_mutex_lock(&link->state);
    bool taken = !link->reading;
    link->reading = true;
    pthread_mutex_unlock(&link->state);
    return taken;
}

void link_end_turn(struct link *link)
{
    pthread_mutex_lock(&link->state);
    link->reading = false;
    bool replies_due = link->courier_awaits_turn && link->pendings;
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->state);
    if (replies_due)
        link_wake_courier(link);
}

void link_poll(struct link *link)
{
    if (!link_take_turn(link))
        return;
    link_pump(link, NULL);
    link_end_turn(link);
    link_settle(link);
}

/* Sleeps until the stage is reached, the deadline passes or this thread gets the turn, which it reports. */
static bool await_turn(struct link *link, const struct pending *pending, enum stage stage, int64_t deadline_ns)
{
    pthread_mutex_lock(&link->state);
    while (link->reading && pending->stage < stage && clock_wait(&link->changed, &link->state, deadline_ns))
        continue;
    bool taken = !link->reading && pending->stage < stage;
    link->reading |= taken;
    pthread_mutex_unlock(&link->state);
    return taken;
}

/* Reads until something has come or the deadline has passed. Needs the turn. */
static void await_input(struct link *link, const struct pending *pending, int64_t deadline_ns)
{

    struct spin spin = {0};

    while (!link_pump(link, pending) && pending->stage != STAGE_ENDED)
        if (!spin_again(&spin) && !socket_await(link->options.transport->fd, POLLIN, deadline_ns))
            return;
}

bool link_wait(struct link *link, struct pending *pending, enum stage stage, int64_t deadline_ns)
{
    if (pending->stage >= stage)
        return true;
    link_flush(link);
    link->round_trips++;
    if (link->options.trace)
        fputs("telecl: round trip\n", stderr);
    while (await_turn(link, pending, stage, deadline_ns)) {
        await_input(link, pending, deadline_ns);
        link_end_turn(link);
        link_settle(link);
        if (deadline_ns != NEVER && clock_now_ns() >= deadline_ns)
            break;
    }
    return pending->stage >= stage;
}

cl_int link_await_greeting(struct link *link, int64_t deadline_ns, struct greeting *greeting, struct failure *failure)
{
    struct pending *pending = &link->greeted;

    HASH_ADD(hh, link->pendings, serial, sizeof pending->serial, pending);
    if (!HASH_ADDED(pending))
        return fail_for_memory(failure);
    if (!link_wait(link, pending, STAGE_ENDED, deadline_ns))
        link_abandon(link, pending);
    if (pending_outcome(pending, failure))
        return failure->status;
    if (link->greeting.version != PROTOCOL_VERSION)
        return fail(failure, STATUS_PROTOCOL,
                    "the server speaks version %u of the protocol, and this client version %d", link->greeting.version,
                    PROTOCOL_VERSION);
    link->origin = link->greeting.origin;
    *greeting = link->greeting;
    return CL_SUCCESS;
}
