/* Opens and closes a client's session. Any thread. */
#include "client/remote/remote.h"

#include "proto/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPEN_PATIENCE_NS (90 * SECOND_NS)
#define LAST_CALL_PATIENCE_NS (2 * SECOND_NS)

static bool is_traced(void)
{
    const char *trace = secure_getenv("TELECL_TRACE");

    return trace && trace[0] && strcmp(trace, "0") != 0;
}

/* The id goes into URLs as it is. */
static cl_int set_id(struct remote *remote, const char *id, cl_int status, struct failure *failure)
{
    size_t length = 0;

    while (id && id[length] && (isalnum((unsigned char)id[length]) || (length && strchr("._@-", id[length]))))
        length++;
    if (!length || id[length] || length >= sizeof remote->id)
        return fail(failure, status, "\"%.100s\" is not a session's id", id ? id : "");
    memcpy(remote->id, id, length + 1);
    return CL_SUCCESS;
}

static cl_int create_session(struct remote *remote, const struct remote_options *options, int64_t patience_ns,
                             struct failure *failure)
{
    json_t *fields = json_pack("{ss? sf}", "device", options->device, "lease", options->lease_seconds);
    char *body = json_dumps(fields, JSON_COMPACT);
    struct bytes answer = {0};
    cl_int status =
        body ? control_call(remote->control, &(struct http_call){"POST", "/v1/sessions", body, NULL, patience_ns},
                            &answer, failure)
             : fail(failure, STATUS_BAD_REQUEST, "the device's name or the lease is malformed");

    if (!status) {
        json_t *session = answer.size < 64 * KIB ? json_loads(bytes_text(&answer), 0, NULL) : NULL;

        status = set_id(remote, json_string_value(json_object_get(session, "id")), STATUS_PROTOCOL, failure);
        json_decref(session);
    }
    bytes_free(&answer);
    free(body);
    json_decref(fields);
    return status;
}

static cl_int call_session(struct remote *remote, const char *method, struct failure *failure)
{
    char path[2 * REMOTE_ID_SIZE];
    struct bytes answer = {0};

    snprintf(path, sizeof path, "/v1/sessions/%s", remote->id);
    cl_int status = control_call(
        remote->control, &(struct http_call){method, path, .patience_ns = LAST_CALL_PATIENCE_NS}, &answer, failure);
    bytes_free(&answer);
    return status;
}

static void print_to_stdout(void *context, struct slice text)
{
    (void)context;
    fwrite(text.data, 1, text.size, stdout);
    fflush(stdout);
}

static cl_int open_stream(struct remote *remote, const struct remote_options *options, int64_t patience_ns,
                          struct failure *failure)
{
    int64_t deadline_ns = clock_deadline(patience_ns);
    struct greeting greeting;

    if (upgrade_open(&remote->upgraded, remote->control, remote->id, deadline_ns, failure))
        return failure->status;
    remote->link = link_new(&(struct link_options){
        .transport = &remote->upgraded.transport,
        .early = slice_of(&remote->upgraded.early),
        .send_patience_ns = options->patience_ns,
        .print = options->print ? options->print : print_to_stdout,
        .print_context = options->print_context,
        .trace = is_traced(),
    });
    if (!remote->link)
        return fail_for_memory(failure);
    if (link_await_greeting(remote->link, deadline_ns, &greeting, failure))
        return remote_explain(remote, failure);
    /* What others have made in a session is not known, so there each allocation is waited for. */
    remote->memory_limit = options->session ? 0 : greeting.memory_limit;
    return link_start_courier(remote->link, failure);
}

cl_int remote_open(struct remote *remote, struct control *control, const struct remote_options *options,
                   struct failure *failure)
{
    int64_t patience_ns = options->patience_ns ? options->patience_ns : OPEN_PATIENCE_NS;

    *remote = (struct remote){.control = control, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (options->session ? set_id(remote, options->session, STATUS_NOT_FOUND, failure)
                         : create_session(remote, options, patience_ns, failure))
        return failure->status;
    if (!open_stream(remote, options, patience_ns, failure))
        return CL_SUCCESS;
    remote_close(remote, !options->session);
    return failure->status;
}

void remote_trace_total(struct remote *remote)
{
    if (remote->link && is_traced())
        fprintf(stderr, "telecl: %" PRIu64 " round trips\n", link_round_trips(remote->link));
}

void remote_close(struct remote *remote, bool end)
{
    struct failure ignored;

    remote_trace_total(remote);
    if (end)
        call_session(remote, "DELETE", &ignored);
    link_free(remote->link);
    upgrade_close(&remote->upgraded);
}

cl_int remote_explain(struct remote *remote, struct failure *failure)
{
    if (failure->status != STATUS_DISCONNECTED)
        return failure->status;
    pthread_mutex_lock(&remote->mutex);
    if (!remote->ending.status) {
        cl_int status = call_session(remote, "GET", &remote->ending);

        if (status == STATUS_NOT_FOUND)
            fail(&remote->ending, STATUS_SESSION_ENDED, "session \"%s\" was deleted", remote->id);
        else if (status == STATUS_UNAUTHORIZED)
            fail(&remote->ending, STATUS_SESSION_ENDED, "session \"%s\" has ended: its token was revoked", remote->id);
        else if (status != STATUS_SESSION_ENDED && status != STATUS_SESSION_EXPIRED)
            fail(&remote->ending, STATUS_DISCONNECTED, "the connection to %s was lost", remote->control->address.url);
    }
    *failure = remote->ending;
    pthread_mutex_unlock(&remote->mutex);
    return failure->status;
}

bool remote_reserve(struct remote *remote, uint64_t size)
{
    return atomic_fetch_add(&remote->memory_used, size) + size <= remote->memory_limit && size <= BOUND_SURE_ALLOCATION;
}

void remote_unreserve(struct remote *remote, uint64_t size)
{
    remote->memory_used -= size;
}
