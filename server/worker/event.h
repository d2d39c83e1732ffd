/* Events: the outcomes of commands, under the ids that their callers gave them. */
#pragma once

#include "server/worker/connection.h"

struct event {
    struct object object;
    cl_event handle; /* NULL once it has ended */
    cl_int status;   /* once it has ended */
    struct timing timing;
    struct bytes printed;
    struct ticket creator; /* of a user event that is not set */
    struct bytes waiters;  /* the tickets of those who wait for its state */
};

/* A driver's event's execution status. */
cl_int event_status(cl_event handle);

/* Completes and releases a user event of the worker's own. */
void event_open_gate(cl_event gate);

/* Adds an event to the table. Returns a further reference, for event_end, or NULL. */
struct event *event_add(struct worker *worker, object_id id, cl_event handle);

/* Records the outcome, answers those who wait, and drops a reference. */
void event_end(struct event *event, cl_int status, const struct timing *timing, struct slice printed);

void event_add_failed(struct worker *worker, object_id id, cl_int status);

/* Keeps a reference to `event` in `*place`, and lets go of the one that was there. Either may be NULL. */
void event_replace(cl_event *place, cl_event event);
