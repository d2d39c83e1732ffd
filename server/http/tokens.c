/* The routes about named tokens. The connection's thread. */
#include "server/daemon/log.h"
#include "server/daemon/text.h"
#include "server/http/advert.h"
#include "server/http/devices.h"
#include <fnmatch.h>

static cl_int read_devices(struct request *request, const json_t *list, uint64_t *devices)
{
    json_t *id;
    size_t i;

    if (list && !json_array_size(list))
        return request_fail(request, STATUS_BAD_REQUEST, "devices: [] would allow none; leave it out to allow all");
    json_array_foreach (list, i, id) {
        json_t *fields = json_pack("{sO}", "device", id);
        uint32_t device;

        if (!devices_choose(request, fields, &device))
            *devices |= UINT64_C(1) << device;
        json_decref(fields);
    }
    return request->failure.status;
}

/* The name by which the admin reached the server is the likeliest to work for others, unless it is loopback's. */
static json_t *connection_json(const struct request *request, struct slice secret)
{
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
    bool is_local = fnmatch("@(|localhost|127.*|[[]::1])?(:*)", host, FNM_EXTMATCH) == 0;
    struct bytes text = {0};

    advert_connection(request->server, secret,
                      is_local && request->server->uses_tls ? request->server->authority : host, &text);
    json_t *connection = text_json(slice_of(&text));
    bytes_free(&text);
    return connection;
}

cl_int api_token_create(struct request *request, json_t *fields)
{
    struct token_limits limits = {
        .memory = fields_size(fields, "memory"),
        .sessions = fields_count(fields, "sessions", 0),
        .kernel_timeout_ns = fields_nanoseconds(fields, "kernel_timeout", 0),
    };
    const struct token *token;
    struct bytes secret = {0};

    if (limits.sessions > INT32_MAX)
        return request_fail(request, STATUS_BAD_REQUEST, "sessions: it takes at most %d", INT32_MAX);
    if (!read_devices(request, json_object_get(fields, "devices"), &limits.devices) &&
        !tokens_create(request->daemon->tokens, fields_text(fields, "name"), &limits, &secret, &token,
                       &request->failure)) {
        log_event("token_created", "name", token->name, NULL);
        request_answer(request, token_json(token));
        json_object_set_new(request->answer, "token", json_string(bytes_text(&secret)));
        json_object_set_new(request->answer, "connection", connection_json(request, slice_of(&secret)));
    }
    bytes_free(&secret);
    return request->failure.status;
}

cl_int api_tokens_list(struct request *request, json_t *fields)
{
    (void)fields;
    return request_answer(request, json_pack("{so}", "tokens", tokens_json(request->daemon->tokens)));
}

cl_int api_token_revoke(struct request *request, json_t *fields)
{
    if (tokens_revoke(request->daemon->tokens, fields_text(fields, "name"), &request->failure))
        return request->failure.status;
    log_event("token_revoked", "name", fields_text(fields, "name"), NULL);
    return CL_SUCCESS;
}
