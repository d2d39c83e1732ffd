/* Command queues, and the way that every command takes into one. Any thread. */
#pragma once

#include "client/icd/context.h"

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    struct bytes property_list;

    /* Commands are numbered from 1. These are the numbers of the last one, of the last that is known to have ended
     * with all before it, of the last that may take long, and of the last that may print. */
    _Atomic uint64_t submitted, ended, last_long, last_printing;
    _Atomic uint64_t held_up; /* see the context's epoch */
    _Atomic object_id side_queue;
};

/* One clEnqueue call. */
struct enqueue {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    bool blocking;

    /* Whether the driver must be heard, because it might refuse what cannot be checked here. */
    bool needs_acceptance;
    bool prints;
    /* Of a read, and the memory object that must outlive it. */
    struct region destination;
    cl_mem memory;
};

/* Checks the queue and the wait list. */
cl_int enqueue_check(const struct enqueue *enqueue);

/* Submits a checked command, and does what the call asks for: waits, or gives an event. */
cl_int enqueue_submit(const struct enqueue *enqueue, struct submission submission);

/* The same for a command that does nothing but wait for the wait list. */
cl_int enqueue_nothing(const struct enqueue *enqueue);

/* Whether a command might wait for a user event that is not set. */
bool enqueue_is_held_up(const struct enqueue *enqueue);

bool queue_is_in_order(cl_command_queue queue);
