/* What kernels print. Drivers write it to standard output, which here is a file in memory of a fixed size: a write
 * never blocks, and what does not fit is dropped. */
#pragma once

#include "server/worker/call.h"

/* Replaces standard output. */
bool printer_open(void);

/* Prepares a launch that may print. With `alone`, it waits until the text of the last such launch is collected, so
 * that each text reaches its own caller. */
cl_int printer_prepare(struct call *call, bool alone);

/* Counts a prepared launch that has been enqueued. */
void printer_expect(struct worker *worker, struct operation *operation);

/* Appends what has been printed, at the end of an expected launch. */
void printer_collect(struct worker *worker, const struct operation *operation, struct bytes *out);
