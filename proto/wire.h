/* Framed, non-blocking input and output. A frame is a header, an encoded body, and a payload of raw bytes. */
#pragma once

#include "proto/commands.h"

#include <sys/types.h>
#include <sys/uio.h>

enum frame_flag {
    /* Reply when the command ends, even if it succeeds. A failure always gets a reply. */
    FRAME_REPLY = 1 << 0,
    /* Say at once that a queued command has been enqueued. */
    FRAME_ACCEPT = 1 << 1,
    /* The caller waits for the outcome, so it will not use the new ids of a refused command. */
    FRAME_AWAITED = 1 << 2,
    /* Every later command in the context waits for this one. */
    FRAME_FENCE = 1 << 3,
    /* Check a queued command, but do not execute it. It carries no payload. */
    FRAME_REHEARSAL = 1 << 4,
    /* More callers are waiting than there are cores, so polling would only hold the others up. */
    FRAME_CROWDED = 1 << 5,
};

struct frame_header {
    uint32_t body_size;
    uint16_t opcode, flags;
    uint64_t serial, payload_size;
};

/* Appends a header. The body follows it, and frame_close then records the body's size. */
size_t frame_open(struct bytes *out, struct frame_header header);
void frame_close(struct bytes *out, size_t start);

/* A non-blocking byte stream. Both functions behave like their namesakes among the system calls. */
struct transport {
    int fd;
    ssize_t (*writev)(struct transport *transport, struct iovec *parts, size_t count);
    ssize_t (*read)(struct transport *transport, void *into, size_t size);
    bool writes_singly; /* each part costs a system call */
};

struct transport transport_of_socket(int fd);

/* Has a TCP socket send at once, and notice within a minute that a quiet link is gone. */
void socket_tune(int fd);

/* Cuts a TCP socket whose peer has answered nothing for as long. Keep-alive does not see to that while bytes are
 * unacknowledged, and TCP_USER_TIMEOUT would also cut a peer that only pushes back. Whoever sleeps on a socket calls
 * this every SOCKET_CHECK_MS. */
enum { SOCKET_CHECK_MS = 5000 };
void socket_check(int fd);

/* Sleeps until a socket is ready or has been cut. Returns false if the deadline passes first. */
bool socket_await(int fd, short events, int64_t deadline_ns);

enum io {
    IO_READY,
    IO_BLOCKED, /* try again when the descriptor is ready */
    IO_CLOSED,  /* the peer is gone, or sent what is no frame */
};

/* Sends as much as the transport takes, and removes that from the front of `parts`. */
enum io transport_send(struct transport *transport, struct iovec *parts, size_t count);

/* Sends all of `bytes`, waiting for room as needed. */
bool transport_send_all(struct transport *transport, struct slice bytes);

struct reader {
    struct transport *transport;
    struct bytes buffer;
    size_t consumed;
};

/* Valid until the reader's next call. */
struct frame {
    struct frame_header header;
    struct slice body;
    const void *payload; /* NULL if it is too large to come with the frame */
};

/* Shows the next frame, once all of it is here, without consuming it. */
enum io reader_peek(struct reader *reader, struct frame *frame);

/* Consumes a frame's header and body. Its payload is next, whether or not the frame showed it. */
void reader_consume(struct reader *reader, const struct frame *frame);

/* Moves up to `size` payload bytes to `into`, or discards them if that is NULL, and adds their count to `*moved`. */
enum io reader_take(struct reader *reader, void *into, size_t size, size_t *moved);

bool reader_is_empty(const struct reader *reader);
