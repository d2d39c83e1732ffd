/* The one gate of HTTP: finds the route, checks the token, enters the session, gathers and checks the fields, and
 * runs the handler. The connection's thread. */
#include "server/http/dispatch.h"

#include "server/daemon/text.h"
#include "server/http/data.h"
#include "server/http/document.h"
#include "server/http/exchange.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A refused body up to this size is read to its end, so that the client hears the refusal and can go on. */
    DRAINED_BODY = 1 * MIB,
    /* A body of unknown size cannot be refused midway, so this much more is read before the connection is cut. */
    DRAINED_CHUNKS = 4 * DOCUMENT_BYTES,
};

static cl_int authorize(struct request *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);

    if (request->route->access == ACCESS_PUBLIC)
        return CL_SUCCESS;
    if (strncasecmp(header, scheme, strlen(scheme)) != 0)
        return request_fail(request, STATUS_UNAUTHORIZED,
                            "Authorization: a header \"Authorization: Bearer TOKEN\" is required");
    request->token = tokens_find(request->daemon->tokens, slice_trim(slice_of_text(header + strlen(scheme))));
    if (!request->token)
        return request_fail(request, STATUS_UNAUTHORIZED, "Authorization: the token is unknown or revoked");
    doorman_vouch(&request->server->doorman, request->connection, true);
    uint64_t share = (request->daemon->options.max_connections + 3) / 4;
    if (++request->token->load->requests > share && !request->token->is_admin)
        return request_fail(request, STATUS_BUSY, "the token has %" PRIu64 " requests under way already", share);
    if (request->route->access == ACCESS_ADMIN && !request->token->is_admin)
        return request_fail(request, STATUS_FORBIDDEN, "Authorization: this route needs the admin token");
    return CL_SUCCESS;
}

static cl_int add_field(struct request *request, const char *name, json_t *value)
{
    if (json_object_get(request->fields, name)) {
        json_decref(value);
        return request_fail(request, STATUS_BAD_REQUEST, "%.100s: it is given twice", name);
    }
    return json_object_set_new_nocheck(request->fields, name, value) ? fail_for_memory(&request->failure) : CL_SUCCESS;
}

static enum MHD_Result add_query_field(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind;
    /* As in "?wait", or in a template's "?offset=&size=". */
    if (!name[0] || (value && !value[0]))
        return MHD_YES;
    return add_field(context, name, value ? text_json_of(value) : json_true()) ? MHD_NO : MHD_YES;
}

static cl_int find_route(struct request *request, const char *method, const char *path)
{
    struct bytes allowed = {0};

    request->route = routes_match(method, path, request->fields, &allowed, &request->failure);
    if (!request->route && allowed.size)
        request_add_problem(request, "allow", json_string(bytes_text(&allowed)));
    bytes_free(&allowed);
    return request->failure.status;
}

static cl_int enter_session(struct request *request)
{
    const char *id = fields_text(request->fields, "session");

    if (id)
        request->session = sessions_enter(request->daemon, request->token, id, &request->failure);
    json_object_del(request->fields, "session");
    return request->failure.status;
}

static bool content_is(const struct request *request, const char *type)
{
    return strcasestr(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE), type) != NULL;
}

static uint64_t stated_length(const struct request *request)
{
    return strtoull(request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
}

static bool is_chunked(const struct request *request)
{
    return request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING)[0];
}

static cl_int check_length(struct request *request, uint64_t length)
{
    if (request->route->body == BODY_NONE && length > DRAINED_BODY)
        return request_fail(request, STATUS_TOO_LARGE, "body: this route takes none");
    if (length > DOCUMENT_BYTES)
        return request_fail(request, STATUS_TOO_LARGE,
                            "body: it exceeds the limit of %d bytes; write large data as raw bytes", DOCUMENT_BYTES);
    return CL_SUCCESS;
}

static cl_int begin(struct request *request, const char *method, const char *path)
{
    if (find_route(request, method, path) || authorize(request) || enter_session(request))
        return request->failure.status;
    request->http_status = request->route->success;
    if (request->route->access != ACCESS_PUBLIC)
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_query_field, request);
    if (request->failure.status)
        return request->failure.status;
    if (is_chunked(request) && request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH)[0])
        return request_fail(request, STATUS_BAD_REQUEST, "Content-Length: it cannot go with Transfer-Encoding");
    if (request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING)[0])
        return request_fail(request, STATUS_BAD_REQUEST, "Content-Encoding: bodies are taken uncompressed");
    if (request->route->body != BODY_DATA || content_is(request, "json"))
        return check_length(request, stated_length(request));
    if (fields_check(request->fields, request->route->rules, "", &request->failure))
        return request->failure.status;
    return raw_upload_begin(request, request->fields);
}

static void take_bytes(struct request *request, struct slice bytes)
{
    request->received += bytes.size;
    if (request->failure.status || !request->token)
        return;
    if (request->upload) {
        raw_upload_add(request, bytes);
        return;
    }
    if (!check_length(request, request->received) && !request_charge(request, bytes.size))
        bytes_add_slice(&request->body, bytes);
    if (request->body.failed)
        fail_for_memory(&request->failure);
    if (request->failure.status)
        bytes_free(&request->body);
}

static cl_int add_document(struct request *request)
{
    json_t *document = document_read(slice_of(&request->body), &request->failure), *value;
    const char *name;

    if (!document && request->route->body == BODY_SOURCE && request->failure.status == STATUS_BAD_REQUEST)
        request_fail(request, STATUS_BAD_REQUEST, "%s; bare source needs \"Content-Type: text/plain\"",
                     request->failure.detail);
    if (document && !json_is_object(document) && request->route->body == BODY_DATA)
        add_field(request, "data", json_incref(document));
    else if (document && !json_is_object(document))
        request_fail(request, STATUS_BAD_REQUEST, "body: %s is not a JSON object", document_excerpt(document).text);
    json_object_foreach (document, name, value)
        if (add_field(request, name, json_incref(value)))
            break;
    json_decref(document);
    return request->failure.status;
}

/* Browsers label any string text/plain, and no OpenCL source starts with a brace. */
static bool is_bare_source(const struct request *request, struct slice trimmed)
{
    return request->route->body == BODY_SOURCE && content_is(request, "text/") && *(const char *)trimmed.data != '{';
}

static void conclude(struct request *request)
{
    struct slice trimmed = slice_trim(slice_of(&request->body));

    if (trimmed.size && is_bare_source(request, trimmed))
        add_field(request, "source", json_stringn_nocheck((const char *)request->body.data, request->body.size));
    else if (trimmed.size)
        add_document(request);
    bytes_free(&request->body);
    if (!request->failure.status && !fields_check(request->fields, request->route->rules, "", &request->failure))
        request->route->handler(request, request->fields);
}

static enum MHD_Result respond(struct request *request)
{
    if (request->session)
        exchange_close(request);
    /* A client that has its answer may at once ask for a runner, or count sessions. */
    if (request->session && !request->response && !request->attached) {
        sessions_leave(request->daemon, request->session);
        request->session = NULL;
    }
    enum MHD_Result result = request_respond(request);
    traffic_count(&request->server->traffic, request->route, request->http_status,
                  clock_now_ns() - request->started_ns);
    return result;
}

enum MHD_Result dispatch_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                                 const char *version, const char *bytes, size_t *size, void **request_context)
{
    struct request *request = *request_context;

    (void)version;
    if (!request) {
        if (!(*request_context = request = calloc(1, sizeof *request)))
            return MHD_NO;
        *request = (struct request){.server = context,
                                    .daemon = ((struct server *)context)->daemon,
                                    .connection = connection,
                                    .fields = json_object(),
                                    .started_ns = clock_now_ns()};
        /* An answer at this point closes the connection. */
        if (begin(request, method, path) && (is_chunked(request) || stated_length(request) > DRAINED_BODY))
            return respond(request);
        return MHD_YES;
    }
    if (*size) {
        take_bytes(request, (struct slice){bytes, *size});
        *size = 0;
        return request->failure.status && request->received > DRAINED_CHUNKS && is_chunked(request) ? MHD_NO : MHD_YES;
    }
    if (request->answered)
        return MHD_YES;
    if (!request->failure.status)
        conclude(request);
    return respond(request);
}

void dispatch_completed(void *context, struct MHD_Connection *connection, void **request_context,
                        enum MHD_RequestTerminationCode why)
{
    struct request *request = *request_context;

    (void)context, (void)why;
    if (!request)
        return;
    if (!request->answered)
        request_fail(request, STATUS_DISCONNECTED, "the client hung up");
    if (request->attached)
        sessions_detach(request->daemon, request->session);
    if (request->session) {
        exchange_close(request);
        sessions_leave(request->daemon, request->session);
    }
    if (request->token) {
        request->token->load->requests--;
        request->token->load->json_bytes -= request->charged;
        doorman_vouch(&request->server->doorman, connection, false);
    }

    raw_upload_free(request->upload);
    bytes_free(&request->body);
    json_t *documents[] = {request->fields, request->problem, request->answer, request->names, request->deleted};
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        json_decref(documents[i]);
    free(request);
    *request_context = NULL;
}
