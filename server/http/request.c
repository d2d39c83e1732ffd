/* Turns a request's outcome into its response. The connection's thread. */
#include "server/http/request.h"

#include "server/daemon/text.h"
#include "server/http/document.h"

#include <stdlib.h>
#include <string.h>

cl_int request_answer(struct request *request, json_t *answer)
{
    json_decref(request->answer);
    request->answer = answer;
    return answer ? CL_SUCCESS : fail_for_memory(&request->failure);
}

/* Takes the bytes. */
static struct MHD_Response *response_of(struct bytes *bytes, const char *content_type)
{
    struct MHD_Response *response =
        bytes->failed ? NULL : MHD_create_response_from_buffer(bytes->size, bytes->data, MHD_RESPMEM_MUST_FREE);

    if (!response)
        bytes_free(bytes);
    else if (content_type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    return response;
}

cl_int request_answer_bytes(struct request *request, struct slice bytes, const char *content_type)
{
    struct bytes copy = {0};

    bytes_add_slice(&copy, bytes);
    request->response = response_of(&copy, content_type);
    return request->response ? CL_SUCCESS : fail_for_memory(&request->failure);
}

void request_add_problem(struct request *request, const char *name, json_t *value)
{
    if (!request->problem)
        request->problem = json_object();
    json_object_set_new(request->problem, name, value);
}

cl_int request_charge(struct request *request, uint64_t size)
{
    enum { TOKEN_BUDGET = 128 * MIB };

    request->charged += size;
    uint64_t held = atomic_fetch_add(&request->token->load->json_bytes, size) + size;
    if (held > TOKEN_BUDGET && held > request->charged && request->charged > MIB)
        return request_fail(request, STATUS_BUSY, "the token's requests hold %d bytes of JSON already", TOKEN_BUDGET);
    return CL_SUCCESS;
}

const char *request_header(const struct request *request, const char *name)
{
    const char *value = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);

    return value ? value : "";
}

int request_socket(const struct request *request)
{
    return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static struct MHD_Response *response_of_json(json_t *document, const char *content_type)
{
    struct bytes text = {0};

    if (!document)
        return response_of(&text, NULL);
    document_write(&text, document);
    bytes_add_text(&text, "\n");
    return response_of(&text, content_type);
}

static struct MHD_Response *response_of_problem(struct request *request)
{
    cl_int status = request->failure.status;
    unsigned http_status = request->http_status = status_http(status);
    json_t *problem =
        json_pack("{ss ss si ss so}", "type", "about:blank", "title", MHD_get_reason_phrase_for(http_status), "status",
                  http_status, "code", status_name(status), "detail", text_json_of(request->failure.detail));
    const char *allowed = json_string_value(json_object_get(request->problem, "allow"));

    json_object_update(problem, request->problem);
    struct MHD_Response *response = response_of_json(problem, "application/problem+json");
    json_decref(problem);
    if (response && http_status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (response && (http_status == MHD_HTTP_TOO_MANY_REQUESTS || http_status == MHD_HTTP_SERVICE_UNAVAILABLE))
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (response && allowed)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, allowed);
    return response;
}

enum MHD_Result request_respond(struct request *request)
{
    struct MHD_Response *response = request->response;

    if (request->failure.status && response)
        MHD_destroy_response(response);
    if (request->failure.status)
        response = response_of_problem(request);
    else if (!response)
        response = response_of_json(request->answer, "application/json");
    request->response = NULL;
    request->answered = true;
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(request->connection, request->http_status, response);
    MHD_destroy_response(response);
    return result;
}
