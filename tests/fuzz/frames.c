/* Any bytes as a command stream: as a worker decodes them, and as a client or the daemon takes them in. */
#include "proto/clock.h"
#include "proto/link.h"
#include "proto/signature.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

struct feed {
    struct transport transport;
    struct slice left;
};

static ssize_t feed_read(struct transport *transport, void *into, size_t size)
{
    struct slice *left = &CONTAINER_OF(transport, struct feed, transport)->left;
    size_t count = left->size / 2 + left->size % 2;

    count = count < size ? count : size;
    memcpy(into, left->data, count);
    *left = (struct slice){(const uint8_t *)left->data + count, left->size - count};
    return (ssize_t)count;
}

static ssize_t feed_writev(struct transport *transport, struct iovec *parts, size_t count)
{
    (void)transport, (void)count;
    return (ssize_t)parts->iov_len;
}

/* What decodes must encode to the same bytes. */
static void decode(const struct frame *frame)
{
    const struct command *command = command_find(frame->header.opcode);
    struct slice body = frame->body;
    struct bytes again = {0};
    union command_fields fields;
    struct failure failure;
    struct order order;

    if (!command || (command->queued && codec_decode(&body, order_shape(), &order, &failure)) ||
        !codec_parse(body, command->shape(), &fields))
        return;
    codec_encode(&again, command->shape(), &fields);
    if (!slice_equals(slice_of(&again), body))
        abort();
    codec_print(&again, command->shape(), &fields);
    bytes_free(&again);
}

static void read_as_worker(struct feed feed)
{
    struct reader reader = {.transport = &feed.transport};
    struct frame frame;

    while (reader_peek(&reader, &frame) == IO_READY) {
        decode(&frame);
        reader_consume(&reader, &frame);
        for (size_t moved = 0; moved < frame.header.payload_size &&
                               reader_take(&reader, NULL, frame.header.payload_size - moved, &moved) == IO_READY;)
            continue;
    }
    bytes_free(&reader.buffer);
}

static void read_as_caller(struct feed feed)
{
    struct link *link = link_new(&(struct link_options){.transport = &feed.transport});
    uint8_t run[40], rows[2 * 32 + 2 * 8 + 5];
    struct pending pendings[] = {{region_of_run(run, sizeof run)}, {{rows, 5, 3, 3, 8, 32}}, {{0}}};
    struct signature signature;
    struct failure failure;

    for (size_t i = 0; i < COUNT_OF(pendings); i++)
        link_submit(link, &(struct submission){COMMAND_OF(devices_list, 0), .pending = &pendings[i]}, &failure);
    link_await_greeting(link, NEVER, &(struct greeting){0}, &failure);
    for (size_t i = 0; i < COUNT_OF(pendings); i++) {
        link_wait(link, &pendings[i], STAGE_ENDED, NEVER);
        pending_outcome(&pendings[i], &failure);
        if (!signature_read(&signature, slice_of(&pendings[i].result), &failure))
            signature_free(&signature);
        pending_free(&pendings[i]);
    }
    link_free(link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct feed feed = {{-1, feed_writev, feed_read}, {data, size}};

    read_as_worker(feed);
    read_as_caller(feed);
    return 0;
}
