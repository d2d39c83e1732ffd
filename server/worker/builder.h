/* The builder: a second thread for the slow work of making programs, so that the executor keeps reading. */
#pragma once

#include "proto/link.h"
#include "server/worker/call.h"
#include "server/worker/device.h"

struct build {
    /* Runs in the builder's thread. It may read the members up to `fields` and set those after it. */
    cl_int (*work)(struct build *build);
    /* Runs in the executor's thread afterwards, if the work succeeded and this is set. */
    cl_int (*finish)(struct build *build);

    struct link *cache; /* to the daemon */
    struct device *device;
    cl_context context;
    struct bytes inputs; /* cl_program */
    bool inputs_print;
    struct bytes body;
    union command_fields fields; /* the command's, pointing into `body` */

    cl_program program;
    struct bytes artifact; /* encoded; the result of the command */
    struct failure failure;

    struct ticket ticket;
    struct build *prev, *next;
};

cl_int builder_start(struct worker *worker, struct failure *failure);

/* Hands a call on to the builder. `given` has the functions, the device, the context and perhaps inputs and an
 * artifact, whose bytes this takes. */
cl_int builder_submit(struct call *call, const struct shape *shape, const struct build *given);

/* Finishes and answers the builds whose work is done. Returns whether there were any. */
bool builder_collect(struct worker *worker);
