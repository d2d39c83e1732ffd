/* Reads and writes. Any thread.
 *
 * A write's bytes are normally sent during the call. But OpenCL takes them when the command runs, and until then an
 * earlier read, or the program while it holds a user event, may still be filling them in. Only then is the write put
 * off: the queue is held at its place, and the bytes go through a side queue when that place is reached. */
#include "client/icd/transfer.h"

#include "client/icd/event.h"

#include <stdlib.h>

struct late_write {
    cl_command_queue queue;
    cl_mem memory;
    struct box box;
    struct region host;
    cl_event gate;
};

cl_int transfer_read(struct enqueue enqueue, cl_mem memory, const struct box *box, struct region host)
{
    enqueue.destination = host;
    enqueue.memory = memory;
    return enqueue_submit(&enqueue, (struct submission){COMMAND_OF(memory_read, memory->object.id, *box)});
}

/* Whether a read is under way into this memory, or with NULL, into any. */
static bool is_being_read_into(cl_context context, const struct region *host)
{
    bool found = false;

    pthread_mutex_lock(&context->mutex);
    for (cl_event read = context->reads; read && !found; read = read->next) {
        const struct region *target = &read->pending.destination;

        found = read->pending.stage != STAGE_ENDED && (!host || (target->base < host->base + region_span(host) &&
                                                                 host->base < target->base + region_span(target)));
    }
    pthread_mutex_unlock(&context->mutex);
    return found;
}

/* A blocking write tells the program that all before it in the queue has ended. It can return at once if the program
 * could see no sign of the contrary, and if having later commands wait for it holds up no other queue for long. */
static bool may_return_early(const struct enqueue *enqueue, const struct region *host)
{
    cl_command_queue queue = enqueue->queue;
    cl_context context = queue->context;

    return region_size(host) <= BOUND_INLINE_PAYLOAD && !enqueue->wait_count && queue_is_in_order(queue) &&
           !context->open_user_events && queue->last_printing <= queue->ended &&
           (context->queue_count == 1 || queue->last_long <= queue->ended) && !is_being_read_into(context, NULL);
}

static object_id side_queue_of(cl_command_queue queue)
{
    cl_context context = queue->context;

    if (!queue->side_queue) {
        object_id id = link_new_id(context->link, OBJECT_QUEUE), none = 0;

        session_submit(context->session,
                       (struct submission){COMMAND_OF(queue_create, id, context->object.id, queue->device->object.id)});
        if (!atomic_compare_exchange_strong(&queue->side_queue, &none, id))
            session_release(context->session, id);
    }
    return queue->side_queue;
}

static void late_write_free(struct late_write *write, cl_int status)
{
    clSetUserEventStatus(write->gate, status);
    clReleaseEvent(write->gate);
    object_drop(write->memory);
    object_drop(write->queue);
    free(write);
}

static void CL_CALLBACK write_now(cl_event turn, cl_int turn_status, void *data)
{
    struct late_write *write = data;
    cl_int status = CL_COMPLETE;

    (void)turn;
    if (turn_status == CL_COMPLETE)
        status = session_call(write->queue->context->session,
                              (struct submission){COMMAND_OF(memory_write, write->memory->object.id, write->box),
                                                  .order = {side_queue_of(write->queue)}, .payload = write->host},
                              NULL);
    late_write_free(write, status);
}

static cl_int write_late(struct enqueue enqueue, cl_mem memory, const struct box *box, struct region host)
{
    struct late_write *write = malloc(sizeof *write);
    cl_event turn = NULL;
    cl_int status = CL_OUT_OF_HOST_MEMORY;

    if (!write || !(write->gate = clCreateUserEvent(enqueue.queue->context, &status))) {
        free(write);
        return status;
    }
    *write = (struct late_write){object_hold(enqueue.queue), object_hold(memory), *box, host, write->gate};
    status =
        enqueue_nothing(&(struct enqueue){enqueue.queue, enqueue.type, enqueue.wait_count, enqueue.wait_list, &turn});
    if (!status)
        status = enqueue_nothing(
            &(struct enqueue){enqueue.queue, enqueue.type, 2, (cl_event[]){turn, write->gate}, enqueue.event});
    if (status || (status = clSetEventCallback(turn, CL_COMPLETE, write_now, write)))
        late_write_free(write, CL_COMPLETE);
    object_drop(turn);
    return status;
}

cl_int transfer_write(struct enqueue enqueue, cl_mem memory, const struct box *box, struct region host)
{
    struct submission write = {COMMAND_OF(memory_write, memory->object.id, *box), .payload = host};
    cl_int status = CL_SUCCESS;

    if (enqueue_is_held_up(&enqueue) || is_being_read_into(enqueue.queue->context, &host)) {
        if (!enqueue.blocking)
            return write_late(enqueue, memory, box, host);
        status = enqueue_nothing(
            &(struct enqueue){enqueue.queue, enqueue.type, enqueue.wait_count, enqueue.wait_list, .blocking = true});
    } else if (enqueue.blocking && may_return_early(&enqueue, &host)) {
        enqueue.blocking = false;
        write.flags = FRAME_FENCE;
        status = context_deferred(enqueue.queue->context);
    }
    return status ? status : enqueue_submit(&enqueue, write);
}

cl_int transfer(struct enqueue enqueue, enum direction direction, cl_mem memory, const struct box *box,
                struct region host)
{
    struct failure ignored;

    if (rules_check_host_access(memory->flags, direction, &ignored))
        return CL_INVALID_OPERATION;
    return direction == HOST_READS ? transfer_read(enqueue, memory, box, host)
                                   : transfer_write(enqueue, memory, box, host);
}
