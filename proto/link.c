/* A link's life, and its sending half. Any thread. */
#include "proto/containers.h"
#include "proto/link_private.h"
#include "proto/spin.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Enough for a whole small job in one send, and little enough that a long burst keeps the device fed. */
    FLUSH_SIZE = 16 * KIB,
    GATHER_SIZE = 256 * KIB,
    LONG_ROW = 2 * KIB,
    ROWS_AT_ONCE = 128,
    KEPT_CAPACITY = 1 * MIB,
    TURN_CHECK_MS = 5,
};

struct link *link_new(const struct link_options *options)
{
    struct link *link = malloc(sizeof *link);

    if (!link)
        return NULL;
    *link = (struct link){
        .options = *options,
        .output = PTHREAD_MUTEX_INITIALIZER,
        .input = PTHREAD_MUTEX_INITIALIZER,
        .state = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .reader = {.transport = options->transport},
        .courier_bell = -1,
    };
    bytes_add_slice(&link->reader.buffer, options->early);
    return link;
}

void link_free(struct link *link)
{
    if (!link)
        return;
    link_break(link, STATUS_DISCONNECTED, "the connection was closed");
    link_stop_courier(link);
    link_settle(link);
    pending_free(&link->greeted);
    bytes_free(&link->unsent);
    bytes_free(&link->reader.buffer);
    bytes_free(&link->releases);
    free(link);
}

object_id link_new_id(struct link *link, enum object_type type)
{
    return id_make(type, link->origin, ++link->id_count);
}

uint64_t link_round_trips(struct link *link)
{
    return link->round_trips;
}

/* The peer may be unable to read until it has been read from, so a blocked sender reads too. */
static void await_room(struct link *link, struct spin *spin, int64_t deadline_ns)
{
    bool reading = link_take_turn(link);

    if (!(reading && link_pump(link, NULL)) && !spin_again(spin))
        socket_await(link->options.transport->fd, reading ? POLLIN | POLLOUT : POLLOUT,
                     reading ? deadline_ns : clock_deadline(TURN_CHECK_MS * MILLISECOND_NS));
    if (reading)
        link_end_turn(link);
}

static size_t size_of_parts(const struct iovec *parts, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    return size;
}

/* Sends the buffer, for which the first part is kept free, and then the others. Needs `output`. */
static void send_with(struct link *link, struct iovec *parts, size_t count)
{
    struct spin spin = {0};
    size_t left = SIZE_MAX;
    int64_t deadline_ns = NEVER;
    enum io io = link->unsent.failed ? IO_CLOSED : IO_BLOCKED;

    parts[0] = (struct iovec){link->unsent.data, link->unsent.size};

    while (io == IO_BLOCKED && !link->broken &&
           (io = transport_send(link->options.transport, parts, count)) == IO_BLOCKED) {
        if (size_of_parts(parts, count) < left) {
            left = size_of_parts(parts, count);
            deadline_ns = clock_deadline(link->options.send_patience_ns);
        } else if (clock_now_ns() >= deadline_ns) {
            link_break(link, STATUS_TIMEOUT, "the server took no data within the time-out");
        }
        await_room(link, &spin, deadline_ns);
    }
    if (io == IO_CLOSED)
        link_break(link, STATUS_DISCONNECTED, "the connection to the server was lost");
    link->unsent.size = 0;
    if (link->unsent.capacity > KEPT_CAPACITY)
        bytes_free(&link->unsent);
    link->has_unsent = false;
}

static void send_now(struct link *link)
{
    send_with(link, &(struct iovec){0}, 1);
}

/* Long rows go from where they lie, and short ones are gathered. */
static void add_payload(struct link *link, const struct region *payload)
{
    struct iovec parts[1 + ROWS_AT_ONCE];
    size_t size = region_size(payload), count = 1, run = 0;

    if (size > BOUND_INLINE_PAYLOAD)
        region_at(payload, 0, &run);
    bool gathers = run < (link->options.transport->writes_singly ? BOUND_INLINE_PAYLOAD : LONG_ROW);
    for (size_t offset = 0; offset < size && !link->broken; offset += run) {
        uint8_t *place = region_at(payload, offset, &run);
        if (gathers)
            bytes_add(&link->unsent, place, run);
        else
            parts[count++] = (struct iovec){place, run};
        if (link->unsent.size >= GATHER_SIZE || count == COUNT_OF(parts) || (!gathers && offset + run == size)) {
            send_with(link, parts, count);
            count = 1;
        }
    }
}

static void trace(const struct submission *submission, const struct command *command)
{
    struct bytes line = {0};

    if (command->queued)
        codec_print(&line, order_shape(), &submission->order);
    codec_print(&line, command->shape(), submission->fields);
    fprintf(stderr, "telecl: %s%s\n", command->shape()->name, bytes_text(&line));
    bytes_free(&line);
}

/* Needs `output`. */
static void add_frame(struct link *link, const struct submission *submission)
{
    const struct command *command = command_find(submission->opcode);
    size_t start =
        frame_open(&link->unsent, (struct frame_header){
                                      .opcode = (uint16_t)submission->opcode,
                                      .flags = (uint16_t)(submission->flags | (submission->pending ? FRAME_REPLY : 0)),
                                      .serial = ++link->last_serial,
                                      .payload_size = region_size(&submission->payload),
                                  });

    if (command->queued)
        codec_encode(&link->unsent, order_shape(), &submission->order);
    codec_encode(&link->unsent, command->shape(), submission->fields);
    frame_close(&link->unsent, start);
    if (link->options.trace)
        trace(submission, command);
    add_payload(link, &submission->payload);
}

/* Needs `output`. */
static void add_releases(struct link *link)
{
    const size_t most = BOUND_IDS * sizeof(object_id);

    if (!link->has_releases)
        return;
    pthread_mutex_lock(&link->state);
    struct bytes ids = link->releases;
    link->releases = (struct bytes){0};
    link->has_releases = false;
    pthread_mutex_unlock(&link->state);

    for (size_t at = 0; at < ids.size; at += most) {
        struct slice some = {ids.data + at, ids.size - at < most ? ids.size - at : most};
        add_frame(link, &(struct submission){COMMAND_OF(objects_release, .objects = some)});
    }
    bytes_free(&ids);
}

/* Needs `output`. */
static cl_int expect_reply(struct link *link, const struct submission *submission, struct failure *failure)
{
    struct pending *pending = submission->pending;
    cl_int status = CL_SUCCESS;

    pending->serial = link->last_serial + 1;
    pending->awaited = submission->flags & FRAME_AWAITED;
    pthread_mutex_lock(&link->state);
    if (link->broken) {
        *failure = link->breakage;
        status = failure->status;
    } else {
        HASH_ADD(hh, link->pendings, serial, sizeof pending->serial, pending);
        if (!HASH_ADDED(pending))
            status = fail_for_memory(failure);
    }
    pthread_mutex_unlock(&link->state);
    return status;
}

cl_int link_submit(struct link *link, const struct submission *submission, struct failure *failure)
{
    if (codec_check(command_find(submission->opcode)->shape(), submission->fields, failure) ||
        codec_check(order_shape(), &submission->order, failure))
        return failure->status;

    pthread_mutex_lock(&link->output);
    add_releases(link);
    cl_int status = submission->pending ? expect_reply(link, submission, failure) : link_broken(link, failure);
    if (!status)
        add_frame(link, submission);
    link->has_unsent = true;
    link->submissions++;
    /* After a pause the device is probably idle, so the first command goes at once. */
    if (link_wake_courier(link) || link->unsent.size >= FLUSH_SIZE)
        send_now(link);
    pthread_mutex_unlock(&link->output);
    link_settle(link);
    return status;
}

void link_release(struct link *link, object_id id)
{
    pthread_mutex_lock(&link->state);
    bytes_add(&link->releases, &id, sizeof id);
    link->has_releases = true;
    pthread_mutex_unlock(&link->state);
    link_wake_courier(link);
}

static void flush_and_unlock(struct link *link)
{
    add_releases(link);
    send_now(link);
    pthread_mutex_unlock(&link->output);
    link_settle(link);
}

void link_flush(struct link *link)
{
    if (!link->has_unsent && !link->has_releases)
        return;
    pthread_mutex_lock(&link->output);
    flush_and_unlock(link);
}

void link_try_flush(struct link *link)
{
    if ((link->has_unsent || link->has_releases) && pthread_mutex_trylock(&link->output) == 0)
        flush_and_unlock(link);
}

cl_int link_call(struct link *link, struct submission submission, int64_t deadline_ns, struct bytes *result,
                 struct failure *failure)
{
    struct pending pending = {0};

    submission.pending = &pending;
    submission.flags |= FRAME_AWAITED;
    if (link_submit(link, &submission, failure))
        return failure->status;
    if (!link_wait(link, &pending, STAGE_ENDED, deadline_ns))
        link_abandon(link, &pending);
    cl_int status = pending_outcome(&pending, failure);
    if (result) {
        *result = pending.result;
        pending.result = (struct bytes){0};
    }
    pending_free(&pending);
    return status;
}

void link_farewell(struct link *link, const struct submission *submission)
{
    if (pthread_mutex_trylock(&link->output))
        return;
    link->options.send_patience_ns = MILLISECOND_NS;
    add_frame(link, submission);
    flush_and_unlock(link);
}
