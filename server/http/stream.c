/* The upgrade to a command stream. The socket goes to the worker, so frames pass through the daemon only under TLS.
 * The connection's thread stays until the stream ends, which keeps the session in use. */
#include "proto/descriptors.h"
#include "server/daemon/spawn.h"
#include "server/http/relay.h"
#include "server/http/request.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void watch(struct process *process, int socket)
{
    struct pollfd ends[] = {{.fd = socket, .events = POLLRDHUP}, {.fd = process->channels.cache, .events = POLLRDHUP}};

    if (descriptor_send(process->channels.streams, socket))
        while (poll(ends, COUNT_OF(ends), SOCKET_CHECK_MS) <= 0)
            socket_check(socket);
}

static void relay(struct process *process, gnutls_session_t session, int socket)
{
    int ends[2];

    if (!spawn_socket_pair(SOCK_STREAM, ends))
        return;
    bool handed = descriptor_send(process->channels.streams, ends[1]);
    close(ends[1]);
    if (handed)
        relay_run(session, socket, ends[0]);
    close(ends[0]);
}

static void serve_stream(void *context, struct MHD_Connection *connection, void *request_context, const char *early,
                         size_t early_size, MHD_socket socket, struct MHD_UpgradeResponseHandle *handle)
{
    struct request *request = context;

    int client = request_socket(request);

    (void)request_context, (void)early, (void)socket;
    socket_tune(client);
    /* A client waits for the greeting, so none of its frames can have come with the request. */
    if (!early_size && request->server->uses_tls)
        relay(request->session->process,
              MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session, client);
    else if (!early_size)
        watch(request->session->process, client);
    /* Whatever the worker has read is executed before it sees the end; only the way back is cut. */
    shutdown(client, SHUT_WR);
    MHD_upgrade_action(handle, MHD_UPGRADE_ACTION_CLOSE);
}

cl_int api_session_stream(struct request *request, json_t *fields)
{
    const char *wanted = request_header(request, MHD_HTTP_HEADER_UPGRADE);

    (void)fields;
    if (strcasecmp(wanted, PROTOCOL_UPGRADE_TOKEN) != 0)
        return request_fail(request, STATUS_BAD_REQUEST, "Upgrade: this server speaks \"%s\", not \"%.40s\"%s",
                            PROTOCOL_UPGRADE_TOKEN, wanted, wanted[0] ? "" : "; a proxy must pass the header on");
    if (request->token != request->session->token)
        return request_fail(request, STATUS_FORBIDDEN, "only a session's own token opens a stream to it");
    if (sessions_attach(request->daemon, request->session, &request->failure))
        return request->failure.status;
    request->attached = true;
    request->response = MHD_create_response_for_upgrade(serve_stream, request);
    if (!request->response ||
        MHD_add_response_header(request->response, MHD_HTTP_HEADER_UPGRADE, PROTOCOL_UPGRADE_TOKEN) != MHD_YES)
        return fail_for_memory(&request->failure);
    return CL_SUCCESS;
}
