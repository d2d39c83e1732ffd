/* The executor's loop. One thread reads every connection, enqueues, watches the device and answers. It never blocks
 * on any one of them, so nothing that one thread of a client waits for holds up the others. */
#include "proto/clock.h"
#include "proto/descriptors.h"
#include "proto/spin.h"
#include "server/worker/builder.h"
#include "server/worker/call.h"
#include "server/worker/operation.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

/* Replies that nobody is known to wait for gather until the device is idle, or for this long. */
#define GATHER_NS (100 * MICROSECOND_NS)

enum {
    MOST_CONNECTIONS = 64,
    /* While the device works, the ledger is kept this fresh, and a driver's missing callback costs no more. */
    BUSY_TICK_MS = 100,
    STALLED_TICK_MS = 2,

    TURNS_BETWEEN_LOOKS = 256,
};

static int connection_count(const struct worker *worker)
{
    const struct connection *connection;
    int count;

    DL_COUNT(worker->connections, connection, count);
    return count;
}

static void take_stream(struct worker *worker)
{
    int fd = descriptor_receive(WORKER_FD_STREAMS);

    if (fd >= 0)
        connection_open(worker, fd);
}

/* Waits for any descriptor, and takes in a new stream if there is one. */
static void look_around(struct worker *worker, int timeout_ms)
{
    struct pollfd watched[MOST_CONNECTIONS + 2] = {
        {.fd = worker->bell, .events = POLLIN},
        {.fd = connection_count(worker) < MOST_CONNECTIONS ? WORKER_FD_STREAMS : -1, .events = POLLIN},
    };
    const struct connection *connection;
    nfds_t count = 2;
    eventfd_t rings;

    DL_FOREACH (worker->connections, connection) {
        short events = (short)((connection->stalled ? 0 : POLLIN) | (connection->parcels ? POLLOUT : 0));

        watched[count++] = (struct pollfd){.fd = events ? connection->transport.fd : -1, .events = events};
        if (connection->stalled && connection->upload && timeout_ms)
            timeout_ms = STALLED_TICK_MS;
    }
    poll(watched, count, timeout_ms);
    if (watched[0].revents)
        eventfd_read(worker->bell, &rings);
    if (watched[1].revents)
        take_stream(worker);
}

static bool read_input(struct worker *worker)
{
    struct connection *connection, *next;
    bool progress = false;

    DL_FOREACH_SAFE (worker->connections, connection, next) {
        enum io io = calls_serve(connection);

        if (io == IO_CLOSED)
            connection_close(connection);
        progress |= io != IO_BLOCKED;
    }
    return progress;
}

static bool send_output(struct worker *worker, bool everything)
{
    struct connection *connection;
    bool progress = false;

    DL_FOREACH (worker->connections, connection)
        if (connection->parcels &&
            (everything || connection->urgent || clock_now_ns() - connection->gathering_ns > GATHER_NS))
            progress |= connection_send(connection);
    return progress;
}

static bool take_turn(struct worker *worker)
{
    bool progress = read_input(worker);

    progress |= builder_collect(worker);
    while (operations_reap(worker))
        progress = true;
    return send_output(worker, !worker->operation_count) || progress;
}

static void sleep_until_needed(struct worker *worker)
{
    const struct connection *connection;
    bool stalled = false;

    DL_FOREACH (worker->connections, connection)
        stalled |= connection->stalled;
    operations_watch(worker, stalled);
    look_around(worker, worker->operation_count ? BUSY_TICK_MS : -1);
}

void executor_run(struct worker *worker)
{
    struct spin spin = {0};

    connection_open(worker, WORKER_FD_COMMANDS);
    for (unsigned turn = 0;; turn++) {
        if (turn % TURNS_BETWEEN_LOOKS == 0)
            look_around(worker, 0);
        if (take_turn(worker))
            spin = (struct spin){0};
        else if (!spin_again(&spin) && !send_output(worker, true))
            sleep_until_needed(worker);
    }
}
