/* The routes that probes call. The connection's thread. */
#include "server/daemon/health.h"
#include "server/daemon/sessions.h"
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
    uint64_t failed = health_failed_devices(request->daemon->health);
    if (failed)
        return request_fail(request, STATUS_UNAVAILABLE, "device %d does not work; the log says why",
                            __builtin_ctzll(failed));
    return request_answer(request, json_pack("{ss}", "status", sessions_are_full(request->daemon) ? "full" : "ready"));
}
