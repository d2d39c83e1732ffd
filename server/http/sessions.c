/* The routes about sessions. The connection's thread. */
#include "server/http/devices.h"

static json_t *seconds_json(int64_t nanoseconds)
{
    int64_t milliseconds = nanoseconds / MILLISECOND_NS;

    return json_real((double)milliseconds / 1000);
}

static json_t *session_json(const struct session_info *info)
{
    json_t *object =
        json_pack("{ss so ss sI so si sI sI sI sI}", "id", info->id, "device", json_sprintf("%u", info->device),
                  "token", info->token->name, "created", (json_int_t)info->created, "idle", seconds_json(info->idle_ns),
                  "streams", info->streams, "memory", (json_int_t)info->memory, "launches", (json_int_t)info->launches,
                  "bytes_written", (json_int_t)info->bytes_written, "bytes_read", (json_int_t)info->bytes_read);

    if (info->lease_ns != NO_LEASE)
        json_object_set_new(object, "lease", seconds_json(info->lease_ns));
    return object;
}

cl_int api_sessions_list(struct request *request, json_t *fields)
{
    struct bytes infos = {0};
    json_t *list = json_array();

    (void)fields;
    sessions_list(request->daemon, request->token, &infos);
    const struct session_info *each = (const void *)infos.data;
    for (size_t i = 0; i < infos.size / sizeof *each; i++)
        if (!each[i].is_job)
            json_array_append_new(list, session_json(&each[i]));
    bytes_free(&infos);
    return request_answer(request, json_pack("{so}", "sessions", list));
}

cl_int api_session_get(struct request *request, json_t *fields)
{
    struct session_info info = session_info(request->daemon, request->session);

    (void)fields;
    return request_answer(request, session_json(&info));
}

cl_int api_session_create(struct request *request, json_t *fields)
{
    uint32_t device;

    if (devices_choose(request, fields, &device))
        return request->failure.status;
    request->session = sessions_create(request->daemon, request->token, device,
                                       fields_nanoseconds(fields, "lease", NO_LEASE), &request->failure);
    return request->session ? api_session_get(request, fields) : request->failure.status;
}

cl_int api_session_delete(struct request *request, json_t *fields)
{
    (void)fields;
    sessions_delete(request->daemon, request->session);
    return CL_SUCCESS;
}
