/* Opens the port and starts libmicrohttpd on it. Main thread. */
#include "server/http/server.h"

#include "proto/clock.h"
#include "proto/local.h"
#include "server/http/dispatch.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A body comes in chunks of half this. It is zeroed for each request, so more would slow small ones down. */
    CONNECTION_POOL = 256 * KIB,
    THREAD_STACK = 1 * MIB,
    LAST_PORT = 65535,
};

static bool is_loopback(const struct sockaddr *address)
{
    const struct sockaddr_in *four = (const void *)address;
    const struct sockaddr_in6 *six = (const void *)address;

    if (address->sa_family == AF_INET)
        return ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&six->sin6_addr);
}

static struct addrinfo *resolve(const char *listen, struct failure *failure)
{
    const char *colon = strrchr(listen, ':'), *port = colon ? colon + 1 : "";
    size_t bracket = listen[0] == '[';
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;

    if (!port[0] || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > LAST_PORT || strchr(listen, '/')) {
        fail(failure, STATUS_BAD_REQUEST, "--listen takes HOST:PORT, such as 127.0.0.1:" DEFAULT_PORT ", not \"%s\"",
             listen);
        return NULL;
    }
    struct path host = path_format("%.*s", (int)((size_t)(colon - listen) - 2 * bracket), listen + bracket);
    int error = getaddrinfo(host.text[0] ? host.text : NULL, port, &hints, &found);
    if (error)
        fail(failure, STATUS_BAD_REQUEST, "--listen: %s: %s", listen, gai_strerror(error));
    return error ? NULL : found;
}

static bool bind_to(struct server *server, struct addrinfo *address)
{
    char host[NI_MAXHOST], port[NI_MAXSERV];
    const struct options *options = &server->daemon->options;

    server->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server->socket < 0 || setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(server->socket, address->ai_addr, address->ai_addrlen) || listen(server->socket, SOMAXCONN) ||
        getsockname(server->socket, address->ai_addr, &address->ai_addrlen) ||
        getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return false;
    server->port = (unsigned)strtoul(port, NULL, 10);
    server->uses_tls = !options->plaintext && (options->tls || options->tls_cert || !is_loopback(address->ai_addr));
    snprintf(server->authority, sizeof server->authority, strchr(host, ':') ? "[%.200s]:%u" : "%.200s:%u", host,
             server->port);
    snprintf(server->url, sizeof server->url, "%s://%s", server->uses_tls ? "https" : "http", server->authority);
    if (!host[strspn(host, "0.:")] && gethostname(host, sizeof host) == 0)
        snprintf(server->authority, sizeof server->authority, "%.200s:%u", host, server->port);
    return true;
}

cl_int server_listen(struct server *server, struct daemon *daemon, struct failure *failure)
{
    if (daemon->options.plaintext && (daemon->options.tls || daemon->options.tls_cert))
        return fail(failure, STATUS_BAD_REQUEST, "--plaintext cannot go with --tls or --tls-cert");
    struct addrinfo *address = resolve(daemon->options.listen, failure);

    if (!address)
        return failure->status;
    server->daemon = daemon;
    cl_int status = bind_to(server, address) ? CL_SUCCESS
                                             : fail(failure, STATUS_UNAVAILABLE, "cannot listen on %s: %s",
                                                    daemon->options.listen, strerror(errno));
    freeaddrinfo(address);
    return status || !server->uses_tls ? status : tls_open(&server->tls, daemon, failure);
}

cl_int server_start(struct server *server, struct failure *failure)
{
    const struct options *options = &server->daemon->options;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_UPGRADE |
                     (server->uses_tls ? MHD_USE_TLS : 0);
    static char priorities[] = TLS_PRIORITIES;
    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->socket, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_POOL, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)options->max_connections + DOORMAN_SLACK, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)doorman_notify, &server->doorman},
        {MHD_OPTION_CONNECTION_TIMEOUT, (options->request_timeout_ns + SECOND_NS - 1) / SECOND_NS, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)dispatch_completed, server},
        {server->uses_tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, priorities},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, slice_writable(slice_of_text(bytes_text(&server->tls.key)))},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, slice_writable(slice_of_text(bytes_text(&server->tls.certificate)))},
        {MHD_OPTION_END, 0, NULL},
    };

    server->doorman = (struct doorman){options->max_connections, PTHREAD_MUTEX_INITIALIZER};
    server->http =
        MHD_start_daemon(flags, 0, NULL, NULL, dispatch_request, server, MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
    return server->http ? CL_SUCCESS : fail(failure, STATUS_INTERNAL, "libmicrohttpd did not start");
}

void server_stop(struct server *server)
{
    MHD_stop_daemon(server->http);
}
