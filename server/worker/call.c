/* The one gate: decodes each frame, resolves its ids, runs its handler and answers. Executor's thread. */
#include "server/worker/call.h"

#include "proto/spin.h"
#include "server/worker/event.h"
#include "server/worker/operation.h"
#include "server/worker/transfer.h"

#include <unistd.h>

enum {
    FRAMES_PER_TURN = 64,
    /* Past these, input waits, and the socket pushes back on the client. */
    OPERATIONS_IN_FLIGHT = 16384,
    OUTPUT_BACKLOG = 4 * MIB,
};

cl_int call_driver(struct call *call, cl_int status, const char *action)
{
    return status ? call_fail(call, status, "the driver refused to %s: %s", action, status_name(status)) : CL_SUCCESS;
}

void *call_object(struct call *call, object_id id)
{
    return id ? objects_find(call->worker, id, id_type(id), "id", &call->failure) : NULL;
}

cl_int call_wait_for(struct call *call, cl_event event)
{
    bytes_add(&call->waits, &event, sizeof(cl_event));
    if (call->waits.failed)
        return fail_for_memory(&call->failure);
    call->wait_list = (const void *)call->waits.data;
    call->wait_count++;
    return CL_SUCCESS;
}

cl_int call_enter_queue(struct call *call, struct queue *queue)
{
    const struct operation *fence = queue->context->fence;

    call->queue = queue;
    call->operation = operation_new(queue);
    if (!call->operation)
        return fail_for_memory(&call->failure);
    call->operation->ticket = ticket_keep(&call->ticket);
    if (fence && (fence->queue != queue || queue->out_of_order) && event_status(fence->event) > CL_COMPLETE)
        return call_wait_for(call, fence->event);
    return CL_SUCCESS;
}

cl_int session_end(struct call *call, const struct session_end *request)
{
    (void)call, (void)request;
    _exit(EXIT_SUCCESS);
}

static cl_int run_handler(struct call *call, unsigned number, const union command_fields *fields)
{
    switch (number) {
#define RECORD(name, fields)
#define COMMAND(opcode, name, kind, ...)                                                                               \
    case opcode:                                                                                                       \
        return name(call, &fields->name);
#include "proto/commands.def"
    default:
        abort();
    }
}

static object_id id_in(const void *record, const struct field *field)
{
    return *(const object_id *)(const void *)((const uint8_t *)record + field->offset);
}

static cl_int resolve_id(struct call *call, const struct field *field, object_id id)
{
    struct object *object = objects_find(call->worker, id, field->type, field->name, &call->failure);

    if (!object)
        return call->failure.status;
    return call->operation ? operation_hold(call->operation, object, &call->failure) : CL_SUCCESS;
}

static cl_int resolve_field(struct call *call, const struct field *field, const void *record)
{
    cl_int status = CL_SUCCESS;

    if (field->kind == FIELD_NEW_ID)
        return objects_check_new(call->worker, id_in(record, field), field->type, field->name, &call->failure);
    if (field->kind == FIELD_ID || (field->kind == FIELD_MAYBE_ID && id_in(record, field)))
        return resolve_id(call, field, id_in(record, field));
    if (field->kind == FIELD_IDS && field->type != OBJECT_ANY) {
        const struct slice *ids = (const void *)((const uint8_t *)record + field->offset);
        for (size_t i = 0; !status && i < ids_count(*ids); i++)
            status = resolve_id(call, field, ids_at(*ids, i));
    }
    return status;
}

static cl_int resolve_wait(struct call *call, object_id id)
{
    const struct event *event = objects_find(call->worker, id, OBJECT_EVENT, "after", &call->failure);

    if (!event)
        return call->failure.status;
    /* PoCL never ends a command that is enqueued behind an event which has already failed. */
    cl_int status = event->handle ? event_status(event->handle) : event->status;
    if (status < 0)
        return call_fail(call, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "after: event \"%s\" failed with %s",
                         id_format(id).text, status_name(status));
    return status == CL_COMPLETE ? CL_SUCCESS : call_wait_for(call, event->handle);
}

static cl_int resolve_order(struct call *call, const struct order *order)
{
    struct queue *queue = objects_find(call->worker, order->queue, OBJECT_QUEUE, "queue", &call->failure);

    if (!queue)
        return call->failure.status;
    /* A user event may hold the queues up, and the command that sets it comes later: waiting would be for ever. */
    if (call->worker->operation_count >= OPERATIONS_IN_FLIGHT && !call->worker->open_user_events)
        return CALL_LATER;
    if (call->worker->operation_count >= BOUND_OBJECTS)
        return call_fail(call, CL_OUT_OF_RESOURCES, "%d commands are waiting for user events", BOUND_OBJECTS);
    if (order->event && objects_check_new(call->worker, order->event, OBJECT_EVENT, "event", &call->failure))
        return call->failure.status;

    cl_int status = call_enter_queue(call, queue);
    if (!status)
        call->operation->event_id = order->event;
    for (size_t i = 0; !status && i < ids_count(order->after); i++)
        status = resolve_wait(call, ids_at(order->after, i));
    return status;
}

static cl_int execute(struct call *call, unsigned opcode, struct order *order, union command_fields *fields)
{
    const struct command *command = command_find(opcode);
    struct slice body = call->body;

    if (!command)
        return call_fail(call, CL_INVALID_OPERATION, "opcode: %u is no command", opcode);
    const struct shape *shape = command->shape();
    if ((command->queued && codec_decode(&body, order_shape(), order, &call->failure)) ||
        codec_decode(&body, shape, fields, &call->failure))
        return call->failure.status;
    if (body.size)
        return call_fail(call, STATUS_PROTOCOL, "the frame is longer than its command");

    cl_int status = command->queued ? resolve_order(call, order) : CL_SUCCESS;
    for (size_t i = 0; !status && i < shape->count; i++)
        status = resolve_field(call, &shape->fields[i], fields);
    return status ? status : run_handler(call, opcode, fields);
}

/* The caller has gone on with the ids that the command was to make, so they must fail whatever uses them. */
static void mark_failed(struct call *call, unsigned opcode, const struct order *order,
                        const union command_fields *fields)
{
    const struct command *command = command_find(opcode);

    if (order->event && call->failure.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        event_add_failed(call->worker, order->event, call->failure.status);
    else if (call->ticket.flags & FRAME_AWAITED || !command)
        return;
    else if (command->queued)
        objects_add_failed(call->worker, order->event, &call->failure);
    else if (command->shape()->fields[0].kind == FIELD_NEW_ID)
        objects_add_failed(call->worker, id_in(fields, &command->shape()->fields[0]), &call->failure);
}

static void answer(struct call *call, cl_int status)
{
    if (!status && call->result.failed)
        status = fail_for_memory(&call->failure);
    if (!status && call->operation && !call->rehearsal) {
        operation_start(call->operation);
        return;
    }
    /* A failed dependency is the command's outcome, not a mistake in it. */
    bool refused = status && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    ticket_reply(&call->ticket, &(struct reply){.status = status,
                                                .refused = refused,
                                                .detail = status ? call->failure.detail : "",
                                                .result = slice_of(&call->result)});
    operation_free(call->operation);
}

static enum io serve_frame(struct connection *connection, const struct frame *frame)
{
    const struct frame_header *header = &frame->header;
    struct call call = {
        .worker = connection->object.worker,
        .ticket = {connection, header->serial, header->flags},
        .body = frame->body,
        .payload_size = header->payload_size,
        .payload = frame->payload,
        .rehearsal = header->flags & FRAME_REHEARSAL,
    };

    if (header->flags & FRAME_CROWDED)
        spin_rest();
    struct order order = {0};
    union command_fields fields = {0};
    cl_int status = execute(&call, header->opcode, &order, &fields);

    if (status == CALL_LATER) {
        operation_free(call.operation);
        connection->stalled = true;
    } else {
        if (status)
            mark_failed(&call, header->opcode, &order, &fields);
        if (status || !call.handed_on)
            answer(&call, status);
        reader_consume(&connection->reader, frame);
        connection->discard = connection->upload ? 0 : header->payload_size;
    }
    bytes_free(&call.result);
    bytes_free(&call.waits);
    if (status == STATUS_PROTOCOL)
        return IO_CLOSED;
    return connection->stalled ? IO_BLOCKED : IO_READY;
}

static enum io serve_next(struct connection *connection)
{
    struct frame frame;

    while (connection->discard) {
        size_t moved = 0;
        enum io io = reader_take(&connection->reader, NULL, connection->discard, &moved);

        connection->discard -= moved;
        if (io != IO_READY)
            return io;
    }
    connection->stalled = connection->backlog > OUTPUT_BACKLOG;
    if (connection->stalled)
        return IO_BLOCKED;
    enum io io = reader_peek(&connection->reader, &frame);
    return io == IO_READY ? serve_frame(connection, &frame) : io;
}

enum io calls_serve(struct connection *connection)
{
    connection->stalled = false;
    if (connection->upload)
        return upload_continue(connection);

    for (int served = 0; served < FRAMES_PER_TURN && !connection->upload; served++) {
        enum io io = serve_next(connection);

        if (io != IO_READY)
            return io == IO_BLOCKED && served ? IO_READY : io;
    }
    return IO_READY;
}
