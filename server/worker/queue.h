/* Command queues. */
#pragma once

#include "server/worker/context.h"

struct queue {
    struct object object;
    struct context *context;
    struct device *device;
    cl_command_queue handle;
    bool out_of_order, profiling;

    struct operation *operations; /* in flight, in the order of their enqueueing */
    bool busy;                    /* it is in the worker's list */
    bool needs_flush;
    struct queue *prev, *next;

    /* Moves the bytes of a large read while this queue is held at that read. Made on first use. */
    struct queue *side_queue;
};

/* Returns `*queue`, first making an in-order queue of the worker's own if that is NULL. It does not hold the
 * context. Returns NULL on failure. */
struct queue *queue_ensure(struct queue **queue, struct context *context, struct device *device, bool profiling);

struct call;

/* Enqueues a marker or a barrier that waits for a call's wait list and for nothing else. */
cl_int queue_enqueue_mark(struct call *call, bool barrier, cl_event *event);
