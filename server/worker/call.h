/* One command in execution. Its handler checks, acts and returns. By the time that the handler runs, the command's
 * ids name live objects, and a queued command's queue, wait list and event are resolved. */
#pragma once

#include "server/worker/connection.h"

/* What a handler returns, besides a status, to be called again once the device has made progress. */
enum { CALL_LATER = 1 };

struct call {
    struct worker *worker;
    struct ticket ticket;
    struct slice body;
    uint64_t payload_size;
    const void *payload; /* NULL if it is still to come; see upload_begin */

    /* Of a queued command. */
    struct operation *operation;
    struct queue *queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    bool rehearsal; /* the handler only checks */

    struct bytes result;
    struct failure failure;
    bool handed_on; /* the handler has taken over the operation and the answer */

    struct bytes waits;
};

#define call_fail(call, ...) fail(&(call)->failure, __VA_ARGS__)

/* Returns a driver's status, with a detail that says what the driver was asked to do. */
cl_int call_driver(struct call *call, cl_int status, const char *action);

/* The object behind one of the command's ids, or NULL for an id of 0. */
void *call_object(struct call *call, object_id id);

/* Makes an immediate command go on as an operation in `queue`. */
cl_int call_enter_queue(struct call *call, struct queue *queue);

/* Adds an event to the wait list. */
cl_int call_wait_for(struct call *call, cl_event event);

/* Executes the frames that have arrived, up to a fair share. Returns IO_READY if there may be more to do. */
enum io calls_serve(struct connection *connection);

#define RECORD(name, fields)
#define COMMAND(opcode, name, kind, fields) cl_int name(struct call *call, const struct name *request);
#include "proto/commands.def"
#undef RECORD
#undef COMMAND
