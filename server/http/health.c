/* The routes that probes call. The connection's thread. */
#include "server/http/request.h"

cl_int api_health(struct request *request, json_t *fields)
{
    (void)fields;
    return request_answer(request, json_pack("{ss ss}", "status", "ok", "version", PACKAGE_VERSION));
}

cl_int api_ready(struct request *request, json_t *fields)
{
    (void)fields;
    if (request->daemon->draining)
        return request_fail(request, STATUS_UNAVAILABLE, "the server is stopping");
    return request_answer(request, json_pack("{ss}", "status", "ready"));
}
