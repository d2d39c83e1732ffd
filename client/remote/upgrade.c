/* Opens a command stream. libcurl connects and does the TLS; the request is written here, as libcurl has no call
 * that hands an upgraded connection over. Any thread. */
#include "client/remote/upgrade.h"

#include "proto/clock.h"
#include "proto/containers.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_RESPONSE = 64 * KIB, READ_SIZE = 4 * KIB, SWITCHING_PROTOCOLS = 101 };

static ssize_t outcome_of(CURLcode error, size_t moved)
{
    if (!error || moved)
        return (ssize_t)moved;
    errno = error == CURLE_AGAIN ? EAGAIN : ECONNRESET;
    return -1;
}

static ssize_t tls_writev(struct transport *transport, struct iovec *parts, size_t count)
{
    struct upgraded *upgraded = CONTAINER_OF(transport, struct upgraded, transport);
    size_t sent = 0;

    (void)count;
    pthread_mutex_lock(&upgraded->mutex);
    CURLcode error = curl_easy_send(upgraded->curl, parts->iov_base, parts->iov_len, &sent);
    pthread_mutex_unlock(&upgraded->mutex);
    return outcome_of(error, sent);
}

static ssize_t tls_read(struct transport *transport, void *into, size_t size)
{
    struct upgraded *upgraded = CONTAINER_OF(transport, struct upgraded, transport);
    size_t received = 0;

    pthread_mutex_lock(&upgraded->mutex);
    CURLcode error = curl_easy_recv(upgraded->curl, into, size, &received);
    pthread_mutex_unlock(&upgraded->mutex);
    return outcome_of(error, received);
}

static CURLcode connect_to(struct upgraded *upgraded, const struct control *control)
{
    curl_socket_t socket = CURL_SOCKET_BAD;

    upgraded->curl = control_new_handle(control, "/");
    if (!upgraded->curl)
        return CURLE_OUT_OF_MEMORY;
    curl_easy_setopt(upgraded->curl, CURLOPT_CONNECT_ONLY, 1L);
    CURLcode error = curl_easy_perform(upgraded->curl);
    if (error || (error = curl_easy_getinfo(upgraded->curl, CURLINFO_ACTIVESOCKET, &socket)))
        return error;
    socket_tune(socket);
    upgraded->transport = strncmp(control->address.url, "https", strlen("https")) == 0
                              ? (struct transport){socket, tls_writev, tls_read, .writes_singly = true}
                              : transport_of_socket(socket);
    return CURLE_OK;
}

static CURLcode send_request(struct upgraded *upgraded, const struct address *address, const char *session)
{
    struct bytes request = {0};

    bytes_printf(&request,
                 "GET %s/v1/sessions/%s/stream HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"
                 "Connection: Upgrade\r\nUpgrade: " PROTOCOL_UPGRADE_TOKEN "\r\n\r\n",
                 address->path, session, address->authority, address->token ? address->token : "");
    bool sent = !request.failed && transport_send_all(&upgraded->transport, slice_of(&request));
    bytes_free(&request);
    return sent ? CURLE_OK : CURLE_SEND_ERROR;
}

static CURLcode read_more(struct transport *transport, struct bytes *response, int64_t deadline_ns)
{
    uint8_t *end = bytes_reserve(response, READ_SIZE);
    ssize_t count;

    if (!end || response->size > LONGEST_RESPONSE)
        return CURLE_WEIRD_SERVER_REPLY;
    while ((count = transport->read(transport, end, READ_SIZE)) < 0 && (errno == EAGAIN || errno == EINTR))
        if (!socket_await(transport->fd, POLLIN, deadline_ns))
            return CURLE_OPERATION_TIMEDOUT;
    if (count <= 0)
        return CURLE_GOT_NOTHING;
    response->size += (size_t)count;
    return CURLE_OK;
}

struct response {
    struct bytes bytes;
    size_t head_size;
    long status;
};

/* Reads the head, and the body too if the server has refused. */
static CURLcode read_response(struct transport *transport, struct response *response, int64_t deadline_ns)
{
    static const char blank_line[] = "\r\n\r\n", length_name[] = "\nContent-Length:";
    const char *head, *end;
    CURLcode error = CURLE_OK;

    while (!(end = strstr(head = bytes_text(&response->bytes), blank_line)))
        if ((error = read_more(transport, &response->bytes, deadline_ns)))
            return error;
    response->head_size = (size_t)(end - head) + strlen(blank_line);
    response->status = strtol(head + strcspn(head, " "), NULL, 10);
    const char *length = strcasestr(head, length_name);
    size_t body_size = length && length < end && response->status != SWITCHING_PROTOCOLS
                           ? strtoul(length + strlen(length_name), NULL, 10)
                           : 0;
    while (response->bytes.size - response->head_size < body_size &&
           !read_more(transport, &response->bytes, deadline_ns))
        continue;
    return CURLE_OK;
}

cl_int upgrade_open(struct upgraded *upgraded, const struct control *control, const char *session, int64_t deadline_ns,
                    struct failure *failure)
{
    struct response response = {0};
    CURLcode error;
    cl_int status;

    *upgraded = (struct upgraded){.mutex = PTHREAD_MUTEX_INITIALIZER};
    if ((error = connect_to(upgraded, control)) || (error = send_request(upgraded, &control->address, session)) ||
        (error = read_response(&upgraded->transport, &response, deadline_ns))) {
        status = control_fail_to_reach(control, error, failure);
    } else {
        struct slice rest = {response.bytes.data + response.head_size, response.bytes.size - response.head_size};

        bytes_add_slice(&upgraded->early, rest);
        status = response.status == SWITCHING_PROTOCOLS ? CL_SUCCESS
                                                        : control_fail_as_told(control, response.status, rest, failure);
    }
    bytes_free(&response.bytes);
    return status;
}

void upgrade_close(struct upgraded *upgraded)
{
    curl_easy_cleanup(upgraded->curl);
    bytes_free(&upgraded->early);
}
