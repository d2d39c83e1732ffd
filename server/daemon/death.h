/* Why workers end, as the log and the metrics name it. Any thread. */
#pragma once

#include "proto/status.h"

#include <signal.h>

enum death {
    DEATH_ENDED, /* by its client, the admin or the daemon, with nothing wrong */
    DEATH_EXPIRED,
    DEATH_CRASHED,
    DEATH_KILLED, /* from outside, as for want of memory */
    DEATH_KERNEL_TIMEOUT,
    DEATH_BUILD_TIMEOUT,
    DEATH_LIMIT,
    DEATH_FAILED, /* to start, or to keep to the protocol */
    DEATH_COUNT,
};

/* `cause` is what the worker's callers hear. */
enum death death_of(const struct failure *cause);
const char *death_name(enum death death);

/* Reads a worker's cause from how it exited, and from the end of the file that took its standard error. */
void death_explain(const siginfo_t *exit, int last_words, bool was_compiler, struct failure *cause);
