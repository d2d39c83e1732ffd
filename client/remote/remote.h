/* A client's session on a server, with its command stream. The library and the ICD both build on it. Any thread. */
#pragma once

#include "client/remote/upgrade.h"
#include "proto/link.h"

enum { REMOTE_ID_SIZE = 128 };

struct remote {
    struct control *control;
    char id[REMOTE_ID_SIZE];
    struct upgraded upgraded;
    struct link *link;

    uint64_t memory_limit;
    _Atomic uint64_t memory_used;

    /* Guards `ending`, which is learnt once. */
    pthread_mutex_t mutex;
    struct failure ending;
};

struct remote_options {
    const char *session; /* to attach to; NULL opens a new one */
    const char *device;
    double lease_seconds;
    int64_t patience_ns; /* for each step of the opening, and for a blocked send; 0 leaves it to the defaults */
    void (*print)(void *context, struct slice text); /* NULL prints to standard output */
    void *print_context;
};

/* `control` must outlive the remote. On failure there is nothing to close. */
cl_int remote_open(struct remote *remote, struct control *control, const struct remote_options *options,
                   struct failure *failure);

/* Closes the stream. With `end`, it also ends the session. */
void remote_close(struct remote *remote, bool end);

/* If `failure` comes of a broken link, replaces it with the server's word on why. Returns its status. */
cl_int remote_explain(struct remote *remote, struct failure *failure);

/* Counts the bytes of a new buffer, and returns whether it is so sure to be granted that nobody need wait. */
bool remote_reserve(struct remote *remote, uint64_t size);
void remote_unreserve(struct remote *remote, uint64_t size);

/* Prints the count of round trips, if TELECL_TRACE asks for a trace. */
void remote_trace_total(struct remote *remote);
