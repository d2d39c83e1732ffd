/* A connection of its own to a server, upgraded from HTTP to a command stream. */
#pragma once

#include "client/remote/control.h"
#include "proto/wire.h"

struct upgraded {
    struct transport transport;
    CURL *curl;
    /* Under TLS, libcurl moves the bytes, and its handle serves one thread at a time. */
    pthread_mutex_t mutex;
    struct bytes early; /* frames that came with the HTTP response */
};

/* Close it even after a failure. */
cl_int upgrade_open(struct upgraded *upgraded, const struct control *control, const char *session, int64_t deadline_ns,
                    struct failure *failure);
void upgrade_close(struct upgraded *upgraded);
