/* Events. Each is a command that is pending on the link, and learns its status and its times from the reply.
 * Any thread. */
#pragma once

#include "client/icd/queue.h"

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    struct pending pending;
    _Atomic cl_int user_status;
    uint64_t held_up; /* see the context's epoch */
    atomic_bool is_awaited_by_command;
    cl_mem memory; /* held until the end */

    /* Guarded by the context's mutex. */
    struct callback *callbacks;
    bool settled;
    cl_event prev, next; /* among the context's reads */
};

/* The caller has its one reference. With `named`, it has an id, so that commands can wait for it. */
cl_event event_new(cl_context context, cl_command_queue queue, cl_command_type type, bool named);

/* Submits the event's command. */
cl_int event_submit(cl_event event, struct submission submission);

/* Waits for a stage. Returns the command's failure, if it has failed by then. */
cl_int event_wait(cl_event event, enum stage stage);
