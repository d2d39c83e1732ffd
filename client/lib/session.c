/* Sessions, and the handles that they own. Any thread. */
#include "client/lib/library.h"

#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_LEASE_SECONDS = 60 };

_Static_assert((int)TELECL_QUEUES == (int)BOUND_NUMBERED_QUEUES, "the library has as many queues as JSON");

/* The sessions that an exit is to end. */
static pthread_mutex_t open_mutex = PTHREAD_MUTEX_INITIALIZER;
static telecl_session *open_sessions;

/* A link that just closes may have been dropped, so the server would keep its session for the lease. */
__attribute__((destructor)) static void end_open_sessions(void)
{
    telecl_session *session;

    if (pthread_mutex_trylock(&open_mutex))
        return;
    DL_FOREACH (open_sessions, session)
        if (session->opener == getpid())
            link_farewell(session->remote.link, &(struct submission){COMMAND_OF(session_end, 0)});
    pthread_mutex_unlock(&open_mutex);
}

static void print_for_user(void *context, struct slice text)
{
    const telecl_options *options = context;

    options->print(options->print_context, text.data, text.size);
}

static cl_int connect_session(telecl_session *session, struct failure *failure)
{
    telecl_options *options = &session->options;
    struct remote_options wanted = {
        .session = options->session,
        .device = options->device,
        .lease_seconds = options->lease > 0 ? options->lease : DEFAULT_LEASE_SECONDS,
        .patience_ns = session->patience_ns,
        .print = options->print ? print_for_user : NULL,
        .print_context = options,
    };

    if (server_open(&session->control, options, failure))
        return failure->status;
    if (remote_open(&session->remote, &session->control, &wanted, failure)) {
        control_close(&session->control);
        return failure->status;
    }
    return CL_SUCCESS;
}

telecl_session *telecl_open(const telecl_options *options)
{
    telecl_session *session = malloc(sizeof *session);
    struct failure failure;

    if (!session) {
        error_for_memory();
        return NULL;
    }
    *session = (telecl_session){
        .options = options ? *options : (telecl_options){0},
        .patience_ns = server_patience_ns(options),
        .opener = options && options->session ? 0 : getpid(),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    if (connect_session(session, &failure)) {
        error_set(&failure);
        free(session);
        return NULL;
    }
    pthread_mutex_lock(&open_mutex);
    DL_APPEND(open_sessions, session);
    pthread_mutex_unlock(&open_mutex);
    return session;
}

const char *telecl_session_id(const telecl_session *session)
{
    return session ? session->remote.id : "";
}

static void free_session(telecl_session *session, bool end)
{
    pthread_mutex_lock(&open_mutex);
    DL_DELETE(open_sessions, session);
    pthread_mutex_unlock(&open_mutex);
    remote_close(&session->remote, end);
    while (session->handles)
        handle_free(session->handles, false);
    control_close(&session->control);
    free(session);
}

void telecl_close(telecl_session *session)
{
    if (session)
        free_session(session, true);
}

int telecl_detach(telecl_session *session)
{
    if (!session)
        return error_for_null("session");
    int code = telecl_finish(session);
    free_session(session, false);
    return code;
}

void *handle_new(telecl_session *session, size_t size, object_id id, void (*destroy)(struct handle *))
{
    struct handle *handle = calloc(1, size);

    if (!handle) {
        error_for_memory();
        return NULL;
    }
    *handle = (struct handle){session, id, destroy};
    pthread_mutex_lock(&session->mutex);
    DL_APPEND(session->handles, handle);
    pthread_mutex_unlock(&session->mutex);
    return handle;
}

void handle_free(struct handle *handle, bool release)
{
    telecl_session *session = handle->session;

    pthread_mutex_lock(&session->mutex);
    DL_DELETE(session->handles, handle);
    pthread_mutex_unlock(&session->mutex);
    if (release && handle->id)
        link_release(session->remote.link, handle->id);
    handle->destroy(handle);
}

int session_call(telecl_session *session, struct submission submission, struct bytes *result)
{
    struct failure failure;

    if (link_call(session->remote.link, submission, clock_deadline(session->patience_ns), result, &failure))
        return error_of_session(session, &failure);
    return 0;
}

object_id session_queue(telecl_session *session, unsigned number)
{
    struct link *link = session->remote.link;
    struct failure ignored;
    object_id first = 0;

    if (session->queues[number])
        return session->queues[number];
    /* Threads that race here each make a queue, and all but one give theirs up. */
    object_id id = link_new_id(link, OBJECT_QUEUE);
    link_submit(link,
                &(struct submission){COMMAND_OF(queue_create, id, ID_SESSION_CONTEXT, 0,
                                                session->options.profiling ? CL_QUEUE_PROFILING_ENABLE : 0)},
                &ignored);
    if (!atomic_compare_exchange_strong(&session->queues[number], &first, id))
        link_release(link, id);
    return session->queues[number];
}

int session_read_id(const telecl_session *session, const char *text, enum object_type type, object_id *id)
{
    *id = id_parse(text, type);
    if (!session)
        return error_for_null("session");
    return *id ? 0
               : error_format(object_type_error(type), "id: the session has no %s \"%.100s\"", object_type_noun(type),
                              text ? text : "");
}
