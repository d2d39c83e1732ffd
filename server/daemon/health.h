/* Whether the devices work. A new worker tries each, since one that is running may hold a driver that is gone. That
 * takes time and memory on a GPU, so it happens only when somebody asks, and at most once an interval. Any thread. */
#pragma once

#include "server/daemon/daemon.h"

cl_int health_open(struct daemon *daemon, struct failure *failure);

/* The workers must have been stopped. */
void health_close(struct health *health);

/* Returns a bit for each device that failed its last check. If that is old, it waits a moment for a new one. */
uint64_t health_failed_devices(struct health *health);

/* Makes the last check count as old. */
void health_doubt(struct health *health);
