/* One command stream into the worker: the daemon's, or a client's. Nothing here ever blocks. */
#pragma once

#include "proto/wire.h"
#include "server/worker/object.h"

struct connection {
    struct object object;
    struct transport transport;
    struct reader reader;
    uint32_t origin;
    bool closed;

    /* Input. */
    struct upload *upload; /* takes the payload that is coming in */
    uint64_t discard;      /* payload bytes of a refused command that are still to come */
    bool stalled;          /* input waits for the device, not for the socket */

    /* Output. */
    struct parcel *parcels;
    size_t backlog;       /* bytes of it that the parcels own */
    int64_t gathering_ns; /* since when there has been some */
    bool urgent;          /* the peer waits for some of it */

    struct connection *prev, *next;
};

/* Where a command's answers go. A ticket that is kept past its call holds its connection. */
struct ticket {
    struct connection *connection;
    uint64_t serial;
    unsigned flags;
};

/* Takes the descriptor. The first connection is the daemon's; each later one is greeted. */
void connection_open(struct worker *worker, int fd);
void connection_close(struct connection *connection);

/* Sends what the socket takes. Returns whether it took any. */
bool connection_send(struct connection *connection);

struct ticket ticket_keep(const struct ticket *ticket);
void ticket_drop(struct ticket *ticket);

/* Each of these sends only what the command's flags ask for. */
void ticket_accept(const struct ticket *ticket);
void ticket_reply(const struct ticket *ticket, const struct reply *reply);
void ticket_refuse(const struct ticket *ticket, const struct failure *failure, struct slice result);

/* Sends part of what a command reads. `data` must stay valid until `sent` runs, which may be at once. */
void ticket_send_data(const struct ticket *ticket, struct slice data, void (*sent)(void *context), void *context);
