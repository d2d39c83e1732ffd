/* Commands in flight on the device. */
#pragma once

#include "server/worker/connection.h"
#include "server/worker/queue.h"

struct operation {
    struct queue *queue;
    /* The driver's event. Without one, the operation ends when all before it in the queue have. */
    cl_event event;
    /* Of several driver commands that make up the operation, those that time it. */
    cl_event first_event, last_event;
    /* A user event that the operation's end sets. */
    cl_event gate;

    struct ticket ticket; /* no connection if the operation is one of the worker's own */
    object_id event_id;
    struct event *record; /* the object of that id, once started */
    cl_int failure;       /* the outcome, whatever the driver's event says */

    /* Runs at the end, before the answer. */
    void (*ended)(struct operation *operation, cl_int status);
    void *context;

    bool is_kernel, prints, keeps_printed;

    /* NVIDIA's driver blocks in the release of an object that is in use, so each is held to the end. */
    struct bytes held;
    int64_t started_ns;
    bool watched;
    uint64_t number; /* in the order of starting */
    cl_int status;   /* as last seen */
    struct operation *prev, *next, *next_ended;
};

struct operation *operation_new(struct queue *queue);
cl_int operation_hold(struct operation *operation, struct object *object, struct failure *failure);

/* Frees an operation that was never started. It may be NULL. */
void operation_free(struct operation *operation);

/* Takes an operation whose command has been enqueued, and sees it to its end. */
void operation_start(struct operation *operation);

/* Flushes the queues and ends the operations that the device has ended. Returns whether there were any. */
bool operations_reap(struct worker *worker);

/* Has the driver ring the bell when an operation ends that somebody needs, or with `any`, when any does.
 * Callbacks are slower than polling, so this is only for going to sleep. */
void operations_watch(struct worker *worker, bool any);
