/* The routes about events, and waiting for everything. The connection's thread. */
#include "server/daemon/text.h"
#include "server/http/exchange.h"

static json_t *state_json(struct request *request, object_id id, const struct pending *pending)
{
    struct event_state state;

    if (!codec_parse(slice_of(&pending->result), event_state_shape(), &state)) {
        request_fail(request, STATUS_PROTOCOL, "the worker's answer is malformed");
        return NULL;
    }
    if (state.status < 0)
        return json_pack("{ss ss ss}", "id", id_format(id).text, "status", "failed", "code", status_name(state.status));
    if (state.status > 0)
        return json_pack("{ss ss}", "id", id_format(id).text, "status",
                         state.status == CL_RUNNING ? "running" : "queued");
    return json_pack("{ss ss so so}", "id", id_format(id).text, "status", "complete", "printf",
                     text_json(state.printed), "timing", timing_json(&state.timing));
}

static json_t *event_json(struct request *request, object_id id)
{
    const struct pending *pending = exchange_call(request, (struct submission){COMMAND_OF(event_describe, id, false)});

    return pending ? state_json(request, id, pending) : NULL;
}

cl_int api_events_list(struct request *request, json_t *fields)
{
    (void)fields;
    return exchange_list(request, "events", OBJECT_EVENT, event_json);
}

cl_int api_event_get(struct request *request, json_t *fields)
{
    object_id id = exchange_id(request, fields_text(fields, "event"), OBJECT_EVENT, "event");
    int64_t deadline_ns =
        fields_has(fields, "timeout") ? clock_now_ns() + fields_nanoseconds(fields, "timeout", 0) : NEVER;

    if (id && fields_flag(fields, "wait", fields_has(fields, "timeout"))) {
        exchange_submit(request, (struct submission){COMMAND_OF(event_describe, id, true)}, (struct region){0});
        if (exchange_await(request, deadline_ns) == STATUS_TIMEOUT)
            request->failure.status = CL_SUCCESS;
        exchange_end(request);
    }
    json_t *event = request->failure.status ? NULL : event_json(request, id);
    return request->failure.status ? request->failure.status : request_answer(request, event);
}

cl_int api_event_delete(struct request *request, json_t *fields)
{
    return exchange_delete(request, fields, "event", OBJECT_EVENT);
}

cl_int api_finish(struct request *request, json_t *fields)
{
    (void)fields;
    for (unsigned i = 0; i < BOUND_NUMBERED_QUEUES && !request->rehearsal; i++) {
        object_id queue = session_used_queue(request->session, i);

        if (queue)
            exchange_submit(request, (struct submission){COMMAND_OF(queue_finish, 0), .order = {queue}},
                            (struct region){0});
    }
    return exchange_await(request, NEVER);
}
