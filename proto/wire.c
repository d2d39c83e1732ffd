/* Frames on a byte stream. A reader belongs to one thread at a time. */
#include "proto/wire.h"
#include "proto/clock.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum {
    /* Whatever part of a large payload comes in with a frame is copied twice, so read ahead only this far. */
    READ_AHEAD = 32 * KIB,
    /* A shorter run, such as a row of an image, is not worth a system call of its own. */
    DIRECT_RUN = 16 * KIB,
    KEPT_CAPACITY = 256 * KIB,
    SILENCE_SECONDS = 40,
};

_Static_assert(sizeof(struct frame_header) == 24, "the header travels as it is");

size_t frame_open(struct bytes *out, struct frame_header header)
{
    size_t start = out->size;

    bytes_add(out, &header, sizeof header);
    return start;
}

void frame_close(struct bytes *out, size_t start)
{
    uint32_t body_size = (uint32_t)(out->size - start - sizeof(struct frame_header));

    if (!out->failed)
        memcpy(out->data + start, &body_size, sizeof body_size);
}

static ssize_t socket_writev(struct transport *transport, struct iovec *parts, size_t count)
{
    return sendmsg(transport->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = count}, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static ssize_t socket_read(struct transport *transport, void *into, size_t size)
{
    return recv(transport->fd, into, size, MSG_DONTWAIT);
}

struct transport transport_of_socket(int fd)
{
    return (struct transport){fd, socket_writev, socket_read};
}

void socket_tune(int fd)
{
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 10},
        {IPPROTO_TCP, TCP_KEEPINTVL, 5},
        {IPPROTO_TCP, TCP_KEEPCNT, (SILENCE_SECONDS - 10) / 5},
    };

    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof options[i].value);
}

void socket_check(int fd)
{
    struct tcp_info info;

    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
        (info.tcpi_retransmits > 1 || info.tcpi_probes > 1) && info.tcpi_last_ack_recv > SILENCE_SECONDS * 1000)
        shutdown(fd, SHUT_RDWR);
}

bool socket_await(int fd, short events, int64_t deadline_ns)
{
    for (;; socket_check(fd)) {
        int left_ms = clock_timeout_ms(deadline_ns);
        bool is_last = left_ms >= 0 && left_ms <= SOCKET_CHECK_MS;
        if (poll(&(struct pollfd){.fd = fd, .events = events}, 1, is_last ? left_ms : SOCKET_CHECK_MS))
            return true;
        if (is_last)
            return false;
    }
}

static enum io outcome_of(ssize_t count)
{
    if (count > 0)
        return IO_READY;
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? IO_BLOCKED : IO_CLOSED;
}

enum io transport_send(struct transport *transport, struct iovec *parts, size_t count)
{
    for (size_t sent = 0;;) {
        for (; count && sent >= parts->iov_len; parts++, count--) {
            sent -= parts->iov_len;
            parts->iov_len = 0;
        }
        if (!count)
            return IO_READY;
        parts->iov_base = (uint8_t *)parts->iov_base + sent;
        parts->iov_len -= sent;

        ssize_t taken = transport->writev(transport, parts, count);
        if (taken <= 0)
            return outcome_of(taken);
        sent = (size_t)taken;
    }
}

bool transport_send_all(struct transport *transport, struct slice bytes)
{
    struct iovec part = {slice_writable(bytes), bytes.size};
    enum io io;

    while ((io = transport_send(transport, &part, 1)) == IO_BLOCKED)
        socket_await(transport->fd, POLLOUT, NEVER);
    return io == IO_READY;
}

static size_t buffered(const struct reader *reader)
{
    return reader->buffer.size - reader->consumed;
}

static void compact(struct reader *reader)
{
    struct bytes *buffer = &reader->buffer;

    if (!buffered(reader) && buffer->capacity > KEPT_CAPACITY) {
        bytes_free(buffer);
    } else if (reader->consumed) {
        buffer->size -= reader->consumed;
        memmove(buffer->data, buffer->data + reader->consumed, buffer->size);
    }
    reader->consumed = 0;
}

/* The buffer grows with the bytes that really come, not with the size that a header claims. */
static enum io fill(struct reader *reader, size_t wanted)
{
    while (buffered(reader) < wanted) {
        compact(reader);
        size_t size = reader->buffer.size > READ_AHEAD ? reader->buffer.size : READ_AHEAD;
        uint8_t *end = bytes_reserve(&reader->buffer, size);
        if (!end)
            return IO_CLOSED;
        ssize_t count = reader->transport->read(reader->transport, end, size);
        if (count <= 0)
            return outcome_of(count);
        reader->buffer.size += (size_t)count;
    }
    return IO_READY;
}

enum io reader_peek(struct reader *reader, struct frame *frame)
{
    struct frame_header *header = &frame->header;
    enum io io = fill(reader, sizeof *header);

    if (io != IO_READY)
        return io;
    memcpy(header, reader->buffer.data + reader->consumed, sizeof *header);
    if (header->body_size > BOUND_FRAME)
        return IO_CLOSED;

    bool inline_payload = header->payload_size <= BOUND_INLINE_PAYLOAD;
    io = fill(reader, sizeof *header + header->body_size + (inline_payload ? header->payload_size : 0));
    if (io != IO_READY)
        return io;
    const uint8_t *body = reader->buffer.data + reader->consumed + sizeof *header;
    frame->body = (struct slice){body, header->body_size};
    frame->payload = inline_payload ? body + header->body_size : NULL;
    return IO_READY;
}

void reader_consume(struct reader *reader, const struct frame *frame)
{
    reader->consumed += sizeof frame->header + frame->header.body_size;
}

enum io reader_take(struct reader *reader, void *into, size_t size, size_t *moved)
{
    if (!buffered(reader) && into && size >= DIRECT_RUN) {
        ssize_t count = reader->transport->read(reader->transport, into, size);
        if (count > 0)
            *moved += (size_t)count;
        return outcome_of(count);
    }
    enum io io = fill(reader, 1);
    if (io != IO_READY)
        return io;
    if (size > buffered(reader))
        size = buffered(reader);
    if (into)
        memcpy(into, reader->buffer.data + reader->consumed, size);
    reader->consumed += size;
    *moved += size;
    return IO_READY;
}

bool reader_is_empty(const struct reader *reader)
{
    return !buffered(reader);
}
