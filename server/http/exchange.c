/* Sends a request's commands and waits for them. The connection's thread. */
#include "server/http/exchange.h"

#include "proto/spin.h"
#include "server/daemon/text.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#define HANG_UP_CHECK_NS (200 * MILLISECOND_NS)

struct exchange {
    struct pending pending;
    enum stage goal;
    struct exchange *prev, *next;
};

/* Requests that are waiting for their workers. */
static atomic_uint waiting;

struct pending *exchange_submit(struct request *request, struct submission submission, struct region destination)
{
    struct exchange *exchange = calloc(1, sizeof *exchange);
    struct failure failure;

    if (!exchange) {
        fail_for_memory(&request->failure);
        return NULL;
    }
    struct pending *pending = submission.pending = &exchange->pending;
    pending->destination = destination;
    submission.flags |= FRAME_AWAITED;
    if (waiting >= request->daemon->cores) {
        submission.flags |= FRAME_CROWDED;
        spin_rest();
    }
    exchange->goal = submission.flags & FRAME_ACCEPT ? STAGE_ACCEPTED : STAGE_ENDED;
    DL_APPEND(request->exchanges, exchange);
    if (link_submit(request->session->process->link, &submission, &failure)) {
        pending->status = failure.status;
        bytes_add_text(&pending->detail, failure.detail);
        pending->stage = STAGE_ENDED;
    }
    return pending;
}

static cl_int await_one(struct request *request, struct exchange *exchange, int64_t deadline_ns)
{
    struct process *process = request->session->process;
    struct pollfd client = {.fd = request_socket(request), .events = POLLRDHUP};

    for (;;) {
        int64_t check_ns = clock_deadline(HANG_UP_CHECK_NS);

        if (link_wait(process->link, &exchange->pending, exchange->goal,
                      check_ns < deadline_ns ? check_ns : deadline_ns))
            break;
        if (clock_now_ns() >= deadline_ns)
            return request_fail(request, STATUS_TIMEOUT, "timeout: the time is up");
        if (poll(&client, 1, 0) <= 0)
            continue;
        if (request->session->is_runner)
            process_stop(process, STATUS_SESSION_ENDED, "the job's client hung up");
        return request_fail(request, STATUS_DISCONNECTED, "the client hung up");
    }
    if (exchange->pending.stage != STAGE_ENDED || !pending_outcome(&exchange->pending, &request->failure))
        return CL_SUCCESS;
    return link_broken(process->link, &request->failure) ? process_cause(process, &request->failure)
                                                         : request->failure.status;
}

cl_int exchange_await(struct request *request, int64_t deadline_ns)
{
    struct exchange *exchange;

    waiting++;
    DL_FOREACH (request->exchanges, exchange)
        if (request->failure.status || await_one(request, exchange, deadline_ns))
            break;
    waiting--;
    return request->failure.status;
}

struct pending *exchange_call(struct request *request, struct submission submission)
{
    struct pending *pending = exchange_submit(request, submission, (struct region){0});

    return exchange_await(request, NEVER) ? NULL : pending;
}

static void release_all(struct link *link, struct bytes *ids)
{
    for (size_t i = 0; i < ids_count(slice_of(ids)); i++)
        link_release(link, ids_at(slice_of(ids), i));
    link_flush(link);
    bytes_free(ids);
}

void exchange_end(struct request *request)
{
    struct link *link = request->session->process->link;
    struct exchange *exchange, *next;

    DL_FOREACH_SAFE (request->exchanges, exchange, next) {
        if (exchange->pending.stage != STAGE_ENDED)
            link_abandon(link, &exchange->pending);
        pending_free(&exchange->pending);
        free(exchange);
    }
    request->exchanges = NULL;
    release_all(link, &request->temporaries);
}

void exchange_close(struct request *request)
{
    exchange_end(request);
    if (request->failure.status)
        release_all(request->session->process->link, &request->created);
    bytes_free(&request->created);
}

object_id exchange_new_id(struct request *request, enum object_type type, bool temporary)
{
    object_id id = link_new_id(request->session->process->link, type);

    bytes_add(temporary ? &request->temporaries : &request->created, &id, sizeof id);
    return id;
}

object_id exchange_id(struct request *request, const char *text, enum object_type type, const char *field)
{
    const char *named = json_string_value(json_object_get(request->names, text));
    object_id id = id_parse(named ? named : text, type);

    if (id && !json_object_get(request->deleted, id_format(id).text))
        return id;
    request_fail(request, object_type_error(type), "%s: the session has no %s \"%.100s\"", field,
                 object_type_noun(type), text);
    return 0;
}

cl_int exchange_delete(struct request *request, const json_t *fields, const char *field, enum object_type type)
{
    object_id id = exchange_id(request, fields_text(fields, field), type, field);

    if (id)
        exchange_call(request, (struct submission){COMMAND_OF(objects_release, {&id, sizeof id})});
    return request->failure.status;
}

cl_int exchange_list(struct request *request, const char *name, enum object_type type,
                     json_t *(*describe)(struct request *request, object_id id))
{
    struct pending *listed = exchange_call(request, (struct submission){COMMAND_OF(objects_list, type)});

    if (!listed)
        return request->failure.status;
    struct bytes ids = listed->result;
    json_t *list = json_array();
    listed->result = (struct bytes){0};
    for (size_t i = 0; i < ids_count(slice_of(&ids)) && !request->failure.status; i++) {
        json_array_append_new(list, describe(request, ids_at(slice_of(&ids), i)));
        exchange_end(request);
        /* Another request may have deleted it meanwhile. */
        if (request->failure.status == object_type_error(type))
            request->failure.status = CL_SUCCESS;
    }
    bytes_free(&ids);
    request_answer(request, json_pack("{so}", name, list));
    return request->failure.status;
}

cl_int exchange_order(struct request *request, const json_t *fields, struct submission *submission, struct bytes *after)
{
    uint64_t queue = fields_count(fields, "queue", 0);
    const json_t *event;
    size_t i;

    if (queue >= BOUND_NUMBERED_QUEUES)
        return request_fail(request, CL_INVALID_COMMAND_QUEUE, "queue: %" PRIu64 " is not in the range 0 to %d", queue,
                            BOUND_NUMBERED_QUEUES - 1);
    json_array_foreach (json_object_get(fields, "after"), i, event) {
        /* In a rehearsal, the events of a batch's earlier steps have names but do not exist. */
        if (json_is_null(json_object_get(request->names, json_string_value(event))))
            continue;
        object_id id = exchange_id(request, json_string_value(event), OBJECT_EVENT, "after");
        if (!id)
            return request->failure.status;
        bytes_add(after, &id, sizeof id);
    }
    submission->order = (struct order){session_queue(request->session, (unsigned)queue), 0, slice_of(after)};
    if (request->rehearsal) {
        submission->flags |= FRAME_REHEARSAL;
    } else if (!fields_flag(fields, "wait", true)) {
        submission->flags |= FRAME_ACCEPT;
        submission->order.event = exchange_new_id(request, OBJECT_EVENT, false);
    }
    return after->failed ? fail_for_memory(&request->failure) : CL_SUCCESS;
}

json_t *timing_json(const struct timing *timing)
{
    /* Counted from the enqueueing, as a device's own clock can be past what a JSON number holds exactly. */
    return json_pack("{sI sI sI sI}", "submitted_ns", (json_int_t)(timing->submitted - timing->queued), "started_ns",
                     (json_int_t)(timing->started - timing->queued), "ended_ns",
                     (json_int_t)(timing->ended - timing->queued), "duration_ns",
                     (json_int_t)(timing->ended - timing->started));
}

cl_int exchange_answer(struct request *request, const struct submission *submission, const struct pending *pending)
{
    if (submission->order.event) {
        request->http_status = MHD_HTTP_ACCEPTED;
        return request_answer(request, json_pack("{ss}", "event", id_format(submission->order.event).text));
    }
    json_t *answer = json_object();
    if (submission->opcode == OP_kernel_launch)
        json_object_set_new(answer, "printf", text_json(slice_of(&pending->printed)));
    json_object_set_new(answer, "timing", timing_json(&pending->timing));
    return request_answer(request, answer);
}

cl_int exchange_enqueue(struct request *request, const json_t *fields, struct submission submission)
{
    struct bytes after = {0};
    const struct pending *pending =
        exchange_order(request, fields, &submission, &after) ? NULL : exchange_call(request, submission);

    bytes_free(&after);
    return pending ? exchange_answer(request, &submission, pending) : request->failure.status;
}
