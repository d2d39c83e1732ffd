/* What a worker is given at its start: descriptors, folders, arguments and an environment with no secret in it. */
#pragma once

#include "server/daemon/process.h"

/* The worker's ends of its descriptors, by the numbers that they have there; -1 for the others. */
struct spawn {
    int fds[WORKER_FD_END];
};

/* Opens the process's channels and ledger. Returns an errno. Both sides are to be closed even after a failure. */
int spawn_prepare(struct process *process, struct spawn *spawn);

/* Starts the worker in a process group of its own. Returns an errno. */
int spawn_run(const struct process *process, const struct spawn *spawn, pid_t *pid);

void spawn_close(struct spawn *spawn);
void spawn_close_channels(struct channels *channels);

/* A pair of sockets with room for bulk bytes. */
bool spawn_socket_pair(int type, int ends[2]);
