/* Payloads on their way from a socket to a device. Executor's thread.
 *
 * A connection's next command lies behind the payload, so an upload must not wait for a busy queue. It maps the
 * buffer only when the queue has nothing left to do, and until then takes pieces into staging memory. */
#include "proto/clock.h"
#include "server/worker/event.h"
#include "server/worker/operation.h"
#include "server/worker/staging.h"
#include "server/worker/transfer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* How long a queue may take to drain before the upload settles for the extra copy. */
#define GRACE_NS MILLISECOND_NS

struct upload {
    struct operation *operation; /* the command's own; it becomes the last piece */
    struct memory *memory;
    struct cursor cursor;
    struct bytes waits; /* retained events that the next piece waits for */
    int64_t grace_until_ns;

    /* The piece being received: in a slot, or in the mapped buffer once `mapping` has ended. */
    struct box piece;
    uint8_t *place;
    size_t size, filled;
    struct slot *slot;
    cl_event mapping;
};

static cl_uint wait_count(const struct upload *upload)
{
    return (cl_uint)(upload->waits.size / sizeof(cl_event));
}

static const cl_event *wait_list(const struct upload *upload)
{
    return upload->waits.size ? (const void *)upload->waits.data : NULL;
}

static void set_waits(struct upload *upload, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < wait_count(upload); i++)
        clReleaseEvent(wait_list(upload)[i]);
    upload->waits.size = 0;
    bytes_add(&upload->waits, events, count * sizeof(cl_event));
    for (cl_uint i = 0; i < wait_count(upload); i++)
        clRetainEvent(events[i]);
}

static void return_slot(struct operation *operation, cl_int status)
{
    (void)status;
    staging_return(operation->context);
}

static cl_int write_inline(struct call *call, const struct memory *memory, const struct box *box)
{
    if (staging_is_crowded(call->worker))
        return CALL_LATER;
    struct slot *slot = staging_take(memory->context->staging, call->payload_size);
    if (!slot)
        return fail_for_memory(&call->failure);
    memcpy(slot->data, call->payload, slot->size);
    cl_int status = memory_enqueue_transfer(memory, call->queue->handle, HOST_WRITES, box, slot->data, call->wait_count,
                                            call->wait_list, &call->operation->event);
    if (status) {
        staging_return(slot);
        return call_driver(call, status, "write");
    }
    call->operation->ended = return_slot;
    call->operation->context = slot;
    call->worker->ledger->counters[COUNTER_BYTES_WRITTEN] += slot->size;
    return CL_SUCCESS;
}

cl_int upload_begin(struct call *call, struct memory *memory, const struct box *box)
{
    struct cursor cursor = cursor_new(memory, box);

    if (cursor.size != call->payload_size)
        return call_fail(call, CL_INVALID_VALUE, "data: %" PRIu64 " bytes came for a place of %" PRIu64,
                         call->payload_size, cursor.size);
    if (call->payload)
        return write_inline(call, memory, box);

    struct upload *upload = calloc(1, sizeof *upload);
    if (!upload)
        return fail_for_memory(&call->failure);
    *upload = (struct upload){
        .operation = call->operation, .memory = memory, .cursor = cursor, .grace_until_ns = clock_deadline(GRACE_NS)};
    set_waits(upload, call->wait_count, call->wait_list);
    call->ticket.connection->upload = upload;
    call->handed_on = true;
    return CL_SUCCESS;
}

/* Starts a driver command's operation: the command's own for its last piece, and else one of the worker's. */
static cl_int start_piece(struct upload *upload, cl_event event, bool last)
{
    struct operation *own = upload->operation, *operation = last ? own : operation_new(own->queue);
    struct failure ignored;

    if (!operation || (!last && operation_hold(operation, &upload->memory->object, &ignored))) {
        /* The device may still use the slot, so it is not returned. */
        upload->slot = NULL;
        operation_free(operation);
        clReleaseEvent(event);
        return CL_OUT_OF_HOST_MEMORY;
    }
    if (!own->first_event)
        event_replace(&own->first_event, event);
    set_waits(upload, 1, &event);
    operation->event = event;
    operation->ended = upload->slot ? return_slot : NULL;
    operation->context = upload->slot;
    upload->slot = NULL;
    if (last)
        upload->operation = NULL;
    operation_start(operation);
    return upload->waits.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static bool queue_is_ready(const struct upload *upload)
{
    for (cl_uint i = 0; i < wait_count(upload); i++)
        if (event_status(wait_list(upload)[i]) != CL_COMPLETE)
            return false;
    return !upload->operation->queue->operations;
}

static cl_int map_rest(struct upload *upload)
{
    cl_event event;
    cl_int status;

    upload->piece = cursor_peek(&upload->cursor, UINT64_MAX, &upload->size);
    upload->place = clEnqueueMapBuffer(upload->operation->queue->handle, upload->memory->handle, CL_FALSE,
                                       CL_MAP_WRITE_INVALIDATE_REGION, upload->piece.origin[0], upload->size, 0, NULL,
                                       &event, &status);
    if (status)
        return status;
    clRetainEvent(event);
    upload->mapping = event;
    return start_piece(upload, event, false);
}

/* Finds the next piece a place, or returns CALL_LATER. */
static cl_int open_piece(struct upload *upload)
{
    const struct queue *queue = upload->operation->queue;

    if (queue->device->is_host && memory_is_mappable(upload->memory, &upload->cursor.box)) {
        if (queue_is_ready(upload))
            return map_rest(upload);
        if (clock_now_ns() < upload->grace_until_ns)
            return CALL_LATER;
    }
    if (staging_is_crowded(queue->object.worker))
        return CALL_LATER;
    upload->piece = cursor_peek(&upload->cursor, STAGING_PIECE, &upload->size);
    upload->slot = staging_take(queue->context->staging, upload->size);
    upload->place = upload->slot ? upload->slot->data : NULL;
    return upload->place ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static cl_int close_piece(struct upload *upload, bool last)
{
    cl_command_queue queue = upload->operation->queue->handle;
    cl_event event;
    cl_int status = upload->mapping
                        ? clEnqueueUnmapMemObject(queue, upload->memory->handle, upload->place, wait_count(upload),
                                                  wait_list(upload), &event)
                        : memory_enqueue_transfer(upload->memory, queue, HOST_WRITES, &upload->piece, upload->place,
                                                  wait_count(upload), wait_list(upload), &event);

    upload->cursor.done += upload->filled;
    upload->filled = 0;
    upload->place = NULL;
    return status ? status : start_piece(upload, event, last);
}

void upload_end(struct connection *connection)
{
    struct upload *upload = connection->upload;

    if (!upload)
        return;
    if (upload->mapping && upload->place)
        close_piece(upload, false);
    if (upload->mapping)
        clReleaseEvent(upload->mapping);
    if (upload->slot)
        staging_return(upload->slot);
    set_waits(upload, 0, NULL);
    bytes_free(&upload->waits);
    operation_free(upload->operation);
    connection->discard = upload->cursor.size - upload->cursor.done - upload->filled;
    connection->upload = NULL;
    free(upload);
}

static enum io refuse(struct connection *connection, cl_int status)
{
    const struct operation *operation = connection->upload->operation;
    struct failure failure;

    fail(&failure, status, "the driver refused to write: %s", status_name(status));
    if (operation && !(operation->ticket.flags & FRAME_AWAITED))
        objects_add_failed(connection->object.worker, operation->event_id, &failure);
    if (operation)
        ticket_refuse(&operation->ticket, &failure, (struct slice){0});
    upload_end(connection);
    return IO_READY;
}

enum io upload_continue(struct connection *connection)
{
    struct upload *upload = connection->upload;
    cl_int status = upload->place ? CL_SUCCESS : open_piece(upload);
    size_t moved = 0;

    if (!status && upload->mapping)
        status = event_status(upload->mapping);
    if (status < 0)
        return refuse(connection, status);
    connection->stalled = status > 0;
    if (connection->stalled)
        return IO_BLOCKED;

    enum io io =
        reader_take(&connection->reader, upload->place + upload->filled, upload->size - upload->filled, &moved);
    connection->object.worker->ledger->counters[COUNTER_BYTES_WRITTEN] += moved;
    upload->filled += moved;
    if (upload->filled < upload->size)
        return io;
    bool last = upload->cursor.done + upload->size == upload->cursor.size;
    if ((status = close_piece(upload, last)))
        return refuse(connection, status);
    if (last)
        upload_end(connection);
    return IO_READY;
}
