/* The daemon's state: everything but HTTP. The members are fixed once it has started, and each part that changes
 * guards itself. */
#pragma once

#include "proto/commands.h"
#include "proto/ledger.h"
#include "server/daemon/files.h"
#include "server/daemon/options.h"

struct daemon {
    struct options options;
    struct path state, scratch, worker_program;
    uid_t worker_user; /* 0 if workers keep the daemon's */
    gid_t worker_group;
    unsigned cores; /* that it may run on */

    struct bytes device_list; /* encoded */
    struct device_info devices[BOUND_DEVICES];
    uint32_t device_count;

    struct tokens *tokens;
    struct shelves *shelves;
    struct processes *processes;
    struct pool *pool;
    struct cache *cache;
    struct sessions *sessions;
    struct health *health;

    atomic_bool draining;
};

/* Opens the state folder, and learns the devices from a first worker. */
cl_int daemon_start(struct daemon *daemon, struct failure *failure);

/* Does the chores that fall due with time. One thread calls it, every DAEMON_TICK_MS. */
enum { DAEMON_TICK_MS = 50 };
void daemon_tick(struct daemon *daemon);

/* Ends every session and worker. */
void daemon_stop(struct daemon *daemon);
