/* The TLS relay. libmicrohttpd 0.9.75 has one, but it sends four bytes a record. GnuTLS makes a system call for each
 * record and two to read one, so here it works on buffers, and those meet the socket in large runs.
 * The connection's thread. */
#include "server/http/relay.h"

#include "proto/bounds.h"
#include "proto/spin.h"
#include "proto/wire.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { RUN = 256 * KIB, RECORD = 16 * KIB };

/* Bytes that wait between `start` and `end`. */
struct lane {
    size_t start, end;
    uint8_t data[RUN + 2 * RECORD];
};

struct relay {
    gnutls_session_t session;
    int client, worker;
    bool client_ended, worker_ended;
    struct lane sealed_in, plain_in, plain_out, sealed_out;
};

static size_t waiting(struct lane *lane)
{
    if (lane->start == lane->end)
        lane->start = lane->end = 0;
    return lane->end - lane->start;
}

static ssize_t pull(gnutls_transport_ptr_t context, void *into, size_t size)
{
    if (!context)
        return 0;
    struct lane *lane = &((struct relay *)context)->sealed_in;
    size_t count = waiting(lane) < size ? waiting(lane) : size;

    memcpy(into, lane->data + lane->start, count);
    lane->start += count;
    errno = EAGAIN;
    return count ? (ssize_t)count : -1;
}

static int can_pull(gnutls_transport_ptr_t context, unsigned timeout_ms)
{
    (void)timeout_ms;
    return !context || waiting(&((struct relay *)context)->sealed_in);
}

static ssize_t push(gnutls_transport_ptr_t context, const void *data, size_t size)
{
    struct lane *lane = context ? &((struct relay *)context)->sealed_out : NULL;

    errno = ENOBUFS;
    if (!lane || size > sizeof lane->data - lane->end)
        return -1;
    memcpy(lane->data + lane->end, data, size);
    lane->end += size;
    return (ssize_t)size;
}

/* These four return whether they moved anything. */

static bool fill(struct lane *lane, int fd, bool *ended)
{
    if (*ended || waiting(lane))
        return false;
    ssize_t count = recv(fd, lane->data, RUN - RECORD, MSG_DONTWAIT);
    *ended = !count || (count < 0 && errno != EAGAIN && errno != EINTR);
    lane->end = count > 0 ? (size_t)count : 0;
    return count > 0;
}

/* What a socket that has broken cannot take is dropped. Reading it shows its end. */
static bool drain(struct lane *lane, int fd)
{
    if (!waiting(lane))
        return false;
    ssize_t count = send(fd, lane->data + lane->start, waiting(lane), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    lane->start = count < 0 ? lane->end : lane->start + (size_t)count;
    return true;
}

static bool unseal(struct relay *relay)
{
    struct lane *plain = &relay->plain_in;
    bool any = false;

    for (waiting(plain); waiting(&relay->sealed_in) && plain->end < RUN; any = true) {
        ssize_t count = gnutls_record_recv(relay->session, plain->data + plain->end, RECORD);
        if (count > 0) {
            plain->end += (size_t)count;
        } else if (count != GNUTLS_E_AGAIN) {
            relay->client_ended = true;
            relay->sealed_in.start = relay->sealed_in.end;
        }
    }
    return any;
}

static bool seal(struct relay *relay)
{
    struct lane *plain = &relay->plain_out;
    bool any = false;

    for (waiting(&relay->sealed_out); waiting(plain) && relay->sealed_out.end < RUN; any = true) {
        ssize_t count = gnutls_record_send(relay->session, plain->data + plain->start, waiting(plain));
        relay->worker_ended |= count <= 0;
        plain->start = count > 0 ? plain->start + (size_t)count : plain->end;
    }
    return any;
}

static bool take_turn(struct relay *relay)
{
    bool any = fill(&relay->sealed_in, relay->client, &relay->client_ended);

    any |= unseal(relay);
    any |= drain(&relay->plain_in, relay->worker);
    any |= fill(&relay->plain_out, relay->worker, &relay->worker_ended);
    any |= seal(relay);
    return drain(&relay->sealed_out, relay->client) || any;
}

/* Returns false if a side has hung up while its bytes wait for the other. */
static bool await_sockets(struct relay *relay)
{
    struct pollfd ends[] = {
        {relay->client, (short)((relay->client_ended || waiting(&relay->sealed_in) ? 0 : POLLIN) |
                                (waiting(&relay->sealed_out) ? POLLOUT : 0) | POLLRDHUP)},
        {relay->worker, (short)((relay->worker_ended || waiting(&relay->plain_out) ? 0 : POLLIN) |
                                (waiting(&relay->plain_in) ? POLLOUT : 0) | POLLRDHUP)},
    };

    if (!poll(ends, 2, SOCKET_CHECK_MS))
        socket_check(relay->client);
    return (ends[0].revents | ends[1].revents) & (POLLIN | POLLOUT) || !(ends[0].revents | ends[1].revents);
}

void relay_run(gnutls_session_t session, int client, int worker)
{
    struct relay *relay = calloc(1, sizeof *relay);
    struct spin spin = {0};

    if (!relay)
        return;
    relay->session = session;
    relay->client = client;
    relay->worker = worker;
    gnutls_transport_set_ptr(session, relay);
    gnutls_transport_set_pull_function(session, pull);
    gnutls_transport_set_pull_timeout_function(session, can_pull);
    gnutls_transport_set_push_function(session, push);
    for (;;) {
        if (take_turn(relay))
            spin = (struct spin){0};
        else if (relay->client_ended || relay->worker_ended || (!spin_again(&spin) && !await_sockets(relay)))
            break;
    }
    /* libmicrohttpd goes on to use the session, and must find it closed. */
    gnutls_transport_set_ptr(session, NULL);
    free(relay);
}
