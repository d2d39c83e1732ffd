/* Reads on their way from a device to a socket. Executor's thread.
 *
 * A large read goes at the socket's pace, yet later commands must not change its bytes meanwhile. So it takes two
 * places in its queue: one that says when its turn has come, and one that holds the queue at a gate until the bytes
 * are out. */
#include "server/worker/event.h"
#include "server/worker/operation.h"
#include "server/worker/staging.h"
#include "server/worker/transfer.h"

#include <stdlib.h>

enum { PIECES_UNDER_WAY = 4 };

struct download {
    struct object object;        /* its parent is the memory */
    struct operation *operation; /* the command's own, which waits at the gate; NULL once it has ended */
    struct ticket ticket;
    struct queue *queue;
    struct cursor cursor;
    cl_event gate;
    uint8_t *mapped;
    unsigned reading, sending; /* pieces */
};

struct piece {
    struct download *download;
    struct slot *slot;
};

static void pump(struct download *download);

static void return_slot(void *slot)
{
    staging_return(slot);
}

static void send_whole(struct operation *operation, cl_int status)
{
    struct slot *slot = operation->context;

    if (status)
        staging_return(slot);
    else
        ticket_send_data(&operation->ticket, (struct slice){slot->data, slot->size}, return_slot, slot);
}

static cl_int read_whole(struct call *call, const struct memory *memory, const struct cursor *cursor)
{
    if (staging_is_crowded(call->worker))
        return CALL_LATER;
    struct slot *slot = staging_take(memory->context->staging, cursor->size);
    if (!slot)
        return fail_for_memory(&call->failure);
    cl_int status = memory_enqueue_transfer(memory, call->queue->handle, HOST_READS, &cursor->box, slot->data,
                                            call->wait_count, call->wait_list, &call->operation->event);
    if (status) {
        staging_return(slot);
        return call_driver(call, status, "read");
    }
    call->operation->ended = send_whole;
    call->operation->context = slot;
    return CL_SUCCESS;
}

static void open_gate(struct download *download)
{
    if (download->gate)
        event_open_gate(download->gate);
    download->gate = NULL;
}

static void download_destroy(struct object *object)
{
    struct download *download = (struct download *)object;

    open_gate(download);
    ticket_drop(&download->ticket);
    object_drop(&download->queue->object);
}

static void give_up(struct download *download, cl_int status)
{
    if (download->operation)
        download->operation->failure = status;
    download->cursor.done = download->cursor.size;
}

static void piece_sent(void *context)
{
    struct piece *piece = context;
    struct download *download = piece->download;

    staging_return(piece->slot);
    free(piece);
    download->sending--;
    pump(download);
    object_drop(&download->object);
}

static void piece_read(struct operation *operation, cl_int status)
{
    struct piece *piece = operation->context;
    struct download *download = object_hold(&piece->download->object);

    download->sending++;
    if (status) {
        give_up(download, status);
        piece_sent(piece);
    } else {
        ticket_send_data(&download->ticket, (struct slice){piece->slot->data, piece->slot->size}, piece_sent, piece);
    }
    download->reading--;
    pump(download);
    object_drop(&download->object);
}

static cl_int read_piece(struct download *download)
{
    struct queue *queue = download->queue,
                 *side = queue_ensure(&queue->side_queue, queue->context, queue->device, queue->profiling);
    size_t size;
    struct box box = cursor_peek(&download->cursor, STAGING_PIECE, &size);
    struct operation *operation = side ? operation_new(side) : NULL;
    struct piece *piece = malloc(sizeof *piece);
    struct slot *slot = staging_take(queue->context->staging, size);
    cl_int status = CL_OUT_OF_HOST_MEMORY;

    if (operation && piece && slot)
        status = memory_enqueue_transfer((const struct memory *)download->object.parent, side->handle, HOST_READS, &box,
                                         slot->data, 0, NULL, &operation->event);
    if (status) {
        operation_free(operation);
        free(piece);
        if (slot)
            staging_return(slot);
        return status;
    }
    *piece = (struct piece){object_hold(&download->object), slot};
    operation->ended = piece_read;
    operation->context = piece;
    operation_start(operation);
    /* NVIDIA does not time markers. */
    if (download->operation)
        event_replace(download->cursor.done ? &download->operation->last_event : &download->operation->first_event,
                      operation->event);
    download->cursor.done += size;
    download->reading++;
    return CL_SUCCESS;
}

static void pump(struct download *download)
{
    const struct cursor *cursor = &download->cursor;

    if (download->ticket.connection->closed)
        give_up(download, STATUS_DISCONNECTED);
    while (cursor->done < cursor->size && download->reading + download->sending < PIECES_UNDER_WAY) {
        cl_int status = read_piece(download);

        if (status)
            give_up(download, status);
    }
    if (cursor->done == cursor->size && !download->reading)
        open_gate(download);
}

static void mapping_sent(void *download)
{
    open_gate(download);
    object_drop(download);
}

static void turn_came(struct operation *operation, cl_int status)
{
    struct download *download = operation->context;

    if (status || !download->operation)
        give_up(download, status);
    else if (download->mapped)
        ticket_send_data(&download->ticket, (struct slice){download->mapped, download->cursor.size}, mapping_sent,
                         object_hold(&download->object));
    if (!download->mapped || download->cursor.done)
        pump(download);
    object_drop(&download->object);
}

static void command_ended(struct operation *operation, cl_int status)
{
    struct download *download = operation->context;

    (void)status;
    download->operation = NULL;
    object_drop(&download->object);
}

static cl_int enqueue_turn(struct call *call, struct download *download, const struct memory *memory, cl_event *event)
{
    const struct box *box = &download->cursor.box;
    cl_int status;

    if (!call->queue->device->is_host || !memory_is_mappable(memory, box))
        return queue_enqueue_mark(call, false, event);
    download->mapped = clEnqueueMapBuffer(call->queue->handle, memory->handle, CL_FALSE, CL_MAP_READ, box->origin[0],
                                          box->extent[0], call->wait_count, call->wait_list, event, &status);
    return call_driver(call, status, "read");
}

static cl_int enqueue_hold(struct call *call, struct download *download, const struct memory *memory, cl_event turn)
{
    cl_command_queue queue = call->queue->handle;
    cl_event *event = &call->operation->event;
    cl_int status;

    download->gate = clCreateUserEvent(memory->context->handle, &status);
    const cl_event waits[] = {download->gate, turn};
    if (!status)
        status = download->mapped ? clEnqueueUnmapMemObject(queue, memory->handle, download->mapped, 2, waits, event)
                                  : clEnqueueMarkerWithWaitList(queue, 2, waits, event);
    if (call_driver(call, status, "read"))
        return status;
    event_replace(&call->operation->first_event, turn);
    call->operation->ended = command_ended;
    call->operation->context = object_hold(&download->object);
    download->operation = call->operation;
    return CL_SUCCESS;
}

cl_int download_begin(struct call *call, struct memory *memory, const struct box *box)
{
    struct cursor cursor = cursor_new(memory, box);
    bool maps = call->queue->device->is_host && memory_is_mappable(memory, box);

    if (cursor.size <= (maps ? BOUND_INLINE_PAYLOAD : STAGING_PIECE))
        return read_whole(call, memory, &cursor);

    struct operation *turn = operation_new(call->queue);
    struct download *download =
        turn ? object_new(call->worker, sizeof *download, &memory->object, download_destroy) : NULL;
    if (!download) {
        operation_free(turn);
        return fail_for_memory(&call->failure);
    }
    download->ticket = ticket_keep(&call->ticket);
    download->queue = object_hold(&call->queue->object);
    download->cursor = cursor;
    if (enqueue_turn(call, download, memory, &turn->event)) {
        operation_free(turn);
        object_drop(&download->object);
        return call->failure.status;
    }
    turn->ended = turn_came;
    turn->context = download;
    operation_start(turn);
    return enqueue_hold(call, download, memory, turn->event);
}
