/* Bounds the threads and processes that a worker starts, and makes sure that none outlives the daemon. */
#pragma once

#include "server/daemon/process.h"

struct offspring {
    pthread_t thread;
    bool has_thread;
    int tether[2];
};

/* For a worker that has just started. On failure it stops the worker. */
void offspring_guard(struct offspring *offspring, struct process *process);

/* For one that has been stopped. */
void offspring_release(struct offspring *offspring);
