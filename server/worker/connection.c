/* A connection's life and its output. Executor's thread. */
#include "server/worker/connection.h"

#include "proto/clock.h"
#include "server/worker/transfer.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* Encoded frames, then borrowed payload bytes. */
struct parcel {
    struct bytes frames;
    struct slice data;
    size_t sent_size;
    void (*sent)(void *context);
    void *context;
    struct parcel *prev, *next;
};

enum { FULL_PARCEL = 256 * KIB };

static void parcel_remove(struct connection *connection, struct parcel *parcel)
{
    DL_DELETE(connection->parcels, parcel);
    connection->backlog -= parcel->frames.size;
    if (parcel->sent)
        parcel->sent(parcel->context);
    bytes_free(&parcel->frames);
    free(parcel);
}

/* Returns the parcel that ends with the new frame, or NULL if nobody will read it. */
static struct parcel *add_frame(struct connection *connection, struct frame_header header, const struct shape *shape,
                                const void *body)
{
    struct parcel *parcel = connection->parcels ? connection->parcels->prev : NULL;

    if (connection->closed)
        return NULL;
    if (!parcel)
        connection->gathering_ns = clock_now_ns();
    if (!parcel || parcel->data.size || parcel->frames.size >= FULL_PARCEL) {
        if (!(parcel = calloc(1, sizeof *parcel))) {
            shutdown(connection->transport.fd, SHUT_RDWR);
            return NULL;
        }
        DL_APPEND(connection->parcels, parcel);
    }
    size_t start = frame_open(&parcel->frames, header);
    if (shape)
        codec_encode(&parcel->frames, shape, body);
    frame_close(&parcel->frames, start);
    connection->backlog += parcel->frames.size - start;
    return parcel;
}

void connection_open(struct worker *worker, int fd)
{
    bool is_daemon = !worker->connections;
    struct connection *connection =
        worker->last_origin < ID_LAST_ORIGIN ? object_new(worker, sizeof *connection, NULL, NULL) : NULL;

    if (!connection) {
        shutdown(fd, SHUT_RDWR);
        close(fd);
        return;
    }
    connection->transport = transport_of_socket(fd);
    connection->reader.transport = &connection->transport;
    DL_APPEND(worker->connections, connection);
    if (is_daemon)
        return;
    connection->origin = ++worker->last_origin;
    connection->urgent = true;
    add_frame(connection, (struct frame_header){.opcode = OP_GREETING}, greeting_shape(),
              &(struct greeting){PROTOCOL_VERSION, connection->origin, worker->memory_limit});
}

void connection_close(struct connection *connection)
{
    struct worker *worker = connection->object.worker;

    if (connection->origin == 0)
        _exit(EXIT_SUCCESS);
    connection->closed = true;
    /* The daemon holds the socket too, and learns from this that the stream has ended. */
    shutdown(connection->transport.fd, SHUT_RDWR);
    close(connection->transport.fd);
    upload_end(connection);
    while (connection->parcels)
        parcel_remove(connection, connection->parcels);
    bytes_free(&connection->reader.buffer);
    objects_release_origin(worker, connection->origin);
    DL_DELETE(worker->connections, connection);
    object_drop(&connection->object);
}

static struct iovec part_from(struct slice slice, size_t offset)
{
    if (offset >= slice.size)
        return (struct iovec){0};
    return (struct iovec){(uint8_t *)slice_writable(slice) + offset, slice.size - offset};
}

bool connection_send(struct connection *connection)
{
    bool progress = false;

    while (connection->parcels) {
        struct parcel *parcel = connection->parcels;
        size_t frames_size = parcel->frames.size, before = parcel->sent_size;
        struct iovec parts[] = {part_from(slice_of(&parcel->frames), before),
                                part_from(parcel->data, before > frames_size ? before - frames_size : 0)};
        enum io io = parcel->frames.failed ? IO_CLOSED : transport_send(&connection->transport, parts, 2);

        parcel->sent_size = frames_size + parcel->data.size - parts[0].iov_len - parts[1].iov_len;
        progress |= parcel->sent_size != before;
        if (io == IO_BLOCKED)
            return progress;
        /* The executor closes the connection when it next reads from it. */
        if (io == IO_CLOSED)
            shutdown(connection->transport.fd, SHUT_RDWR);
        parcel_remove(connection, parcel);
    }
    connection->urgent = false;
    return progress;
}

struct ticket ticket_keep(const struct ticket *ticket)
{
    object_hold(&ticket->connection->object);
    return *ticket;
}

void ticket_drop(struct ticket *ticket)
{
    if (ticket->connection)
        object_drop(&ticket->connection->object);
    ticket->connection = NULL;
}

void ticket_accept(const struct ticket *ticket)
{
    if (!(ticket->flags & FRAME_ACCEPT))
        return;
    add_frame(ticket->connection, (struct frame_header){.opcode = OP_ACCEPTED, .serial = ticket->serial}, NULL, NULL);
    ticket->connection->urgent = true;
}

void ticket_reply(const struct ticket *ticket, const struct reply *reply)
{
    if (!ticket->connection || !(ticket->flags & FRAME_REPLY || reply->refused || reply->printed.size))
        return;
    add_frame(ticket->connection, (struct frame_header){.opcode = OP_REPLY, .serial = ticket->serial}, reply_shape(),
              reply);
    if (ticket->flags & FRAME_AWAITED)
        ticket->connection->urgent = true;
}

void ticket_refuse(const struct ticket *ticket, const struct failure *failure, struct slice result)
{
    ticket_reply(ticket, &(struct reply){
                             .status = failure->status, .refused = true, .detail = failure->detail, .result = result});
}

void ticket_send_data(const struct ticket *ticket, struct slice data, void (*sent)(void *context), void *context)
{
    struct frame_header header = {.opcode = OP_DATA, .serial = ticket->serial, .payload_size = data.size};
    struct parcel *parcel = add_frame(ticket->connection, header, NULL, NULL);

    ticket->connection->object.worker->ledger->counters[COUNTER_BYTES_READ] += data.size;
    if (parcel && data.size > BOUND_INLINE_PAYLOAD) {
        parcel->data = data;
        parcel->sent = sent;
        parcel->context = context;
        ticket->connection->urgent = true;
        return;
    }
    if (parcel) {
        ticket->connection->backlog -= parcel->frames.size;
        bytes_add_slice(&parcel->frames, data);
        ticket->connection->backlog += parcel->frames.size;
    }
    sent(context);
}
