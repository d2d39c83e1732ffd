/* The table of sessions, and the record of how recent ones ended. Any thread. */
#include "server/daemon/sessions.h"

#include "server/daemon/health.h"
#include "server/daemon/log.h"
#include "server/daemon/pool.h"
#include "server/daemon/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define START_PATIENCE_NS (60 * SECOND_NS)
#define RUNNER_PATIENCE_NS (60 * SECOND_NS)
/* How long a session with a lease waits for its first stream. */
#define ATTACH_PATIENCE_NS (30 * SECOND_NS)

enum { MOST_ENDINGS = 2048, MOST_IDLE_RUNNERS = 8, MOST_STREAMS = 32, ID_DIGITS = 24 };

struct ending {
    char id[SESSION_ID_SIZE];
    const struct token *token;
    struct failure cause;
    UT_hash_handle hh;
};

struct sessions {
    pthread_mutex_t mutex;
    struct session *table;  /* by id */
    struct ending *endings; /* by id, the oldest first */
};

cl_int sessions_open(struct daemon *daemon, struct failure *failure)
{
    static struct sessions sessions = {.mutex = PTHREAD_MUTEX_INITIALIZER};

    if (!name_is_plain(daemon->options.node))
        return fail(failure, STATUS_BAD_REQUEST, "--node takes letters, digits and \"._@-\", not \"%s\"",
                    daemon->options.node);
    daemon->sessions = &sessions;
    return CL_SUCCESS;
}

static bool is_idle_runner(const struct session *session)
{
    return session->is_runner && !session->users;
}

/* Needs the mutex. */
static void record_ending(struct sessions *sessions, const struct session *session, const struct failure *cause)
{
    struct ending *ending = sessions->endings;

    if (HASH_COUNT(sessions->endings) >= MOST_ENDINGS)
        HASH_DELETE(hh, sessions->endings, ending);
    else if (!(ending = malloc(sizeof *ending)))
        return;
    *ending = (struct ending){.token = session->token, .cause = *cause};
    memcpy(ending->id, session->id, sizeof ending->id);
    HASH_ADD_STR(sessions->endings, id, ending);
    if (!HASH_ADDED(ending))
        free(ending);
}

/* Takes a session that is in use out of the table, once its worker has been stopped. */
static void unlist(struct daemon *daemon, struct session *session)
{
    struct sessions *sessions = daemon->sessions;
    struct failure cause;

    process_cause(session->process, &cause);
    pthread_mutex_lock(&sessions->mutex);
    bool was_listed = session->listed;
    if (was_listed)
        HASH_DELETE(hh, sessions->table, session);
    if (was_listed && !session->deleted && !session->is_runner)
        record_ending(sessions, session, &cause);
    session->listed = false;
    pthread_mutex_unlock(&sessions->mutex);
    if (was_listed && !session->is_runner)
        log_event("session_ended", "session", session->id, "token", session->token->name, "detail", cause.detail, NULL);
}

void sessions_leave(struct daemon *daemon, struct session *session)
{
    if (session->process && session->process->stopped)
        unlist(daemon, session);
    pthread_mutex_lock(&daemon->sessions->mutex);
    session->used_ns = clock_now_ns();
    bool last = --session->users == 0 && !session->listed;
    pthread_mutex_unlock(&daemon->sessions->mutex);
    if (last)
        session_free(session);
}

void sessions_delete(struct daemon *daemon, struct session *session)
{
    session->deleted = true;
    process_stop(session->process, STATUS_SESSION_ENDED, "the session was deleted");
    unlist(daemon, session);
}

static bool takes_room(const struct session *session)
{
    return !is_idle_runner(session) && !session->process->stopped;
}

/* Counts a token's sessions and jobs, or everyone's if it is NULL. Needs the mutex. */
static uint64_t count_sessions(const struct sessions *sessions, const struct token *token)
{
    uint64_t count = 0;

    for (const struct session *session = sessions->table; session; session = session->hh.next)
        count += takes_room(session) && (!token || session->token == token);
    return count;
}

bool sessions_are_full(struct daemon *daemon)
{
    pthread_mutex_lock(&daemon->sessions->mutex);
    bool full = count_sessions(daemon->sessions, NULL) >= daemon->options.max_sessions;
    pthread_mutex_unlock(&daemon->sessions->mutex);
    return full;
}

/* Needs the mutex. */
static cl_int check_room(const struct daemon *daemon, const struct token *token, struct failure *failure)
{
    if (daemon->draining)
        return fail(failure, STATUS_UNAVAILABLE, "the server is stopping");
    if (token->limits.sessions && count_sessions(daemon->sessions, token) >= token->limits.sessions)
        return fail(failure, STATUS_BUSY, "the token has reached its limit of %" PRIu64 " sessions",
                    token->limits.sessions);
    if (count_sessions(daemon->sessions, NULL) >= daemon->options.max_sessions)
        return fail(failure, STATUS_BUSY, "the server has reached its limit of %" PRIu64 " sessions",
                    daemon->options.max_sessions);
    return CL_SUCCESS;
}

/* Gives a new session a worker and a place in the table, if there is room. */
static cl_int admit(struct daemon *daemon, struct session *session, struct failure *failure)
{
    struct sessions *sessions = daemon->sessions;

    pthread_mutex_lock(&sessions->mutex);
    if (!check_room(daemon, session->token, failure) &&
        (session->process = pool_take(daemon->pool, session->token, ROLE_SESSION, failure))) {
        HASH_ADD_STR(sessions->table, id, session);
        session->listed = HASH_ADDED(session);
        if (!session->listed)
            fail_for_memory(failure);
    }
    bool listed = session->listed;
    pthread_mutex_unlock(&sessions->mutex);
    return listed ? CL_SUCCESS : failure->status;
}

static struct session *open_session(struct daemon *daemon, const struct session *wanted, struct failure *failure)
{
    struct session *session = malloc(sizeof *session);
    object_id device = ID_OF_DEVICE(wanted->device);

    if (!session) {
        fail_for_memory(failure);
        return NULL;
    }
    *session = *wanted;
    snprintf(session->id, sizeof session->id, "%s.%.*s", daemon->options.node, ID_DIGITS, digest_random().hex);
    session->created = time(NULL);
    session->users = 1;
    pthread_mutex_init(&session->mutex, NULL);
    if (admit(daemon, session, failure)) {
        session_free(session);
        return NULL;
    }
    if (!process_call(session->process,
                      (struct submission){COMMAND_OF(context_create, ID_SESSION_CONTEXT, {&device, sizeof device})},
                      clock_deadline(START_PATIENCE_NS), NULL, failure))
        return session;
    health_doubt(daemon->health);
    fail(failure, STATUS_UNAVAILABLE, "the device is not available: %s", failure->detail);
    process_stop(session->process, failure->status, "%s", failure->detail);
    sessions_leave(daemon, session);
    return NULL;
}

struct session *sessions_create(struct daemon *daemon, const struct token *token, uint32_t device, int64_t lease_ns,
                                struct failure *failure)
{
    struct session *session =
        open_session(daemon, &(struct session){.token = token, .device = device, .lease_ns = lease_ns}, failure);

    if (session)
        log_event("session_opened", "session", session->id, "token", token->name, NULL);
    return session;
}

struct session *sessions_take_runner(struct daemon *daemon, const struct token *token, uint32_t device,
                                     struct failure *failure)
{
    struct session *best = NULL;

    pthread_mutex_lock(&daemon->sessions->mutex);
    cl_int status = check_room(daemon, token, failure);
    for (struct session *session = daemon->sessions->table; session && !status; session = session->hh.next)
        if (is_idle_runner(session) && session->token == token && session->device == device &&
            !session->process->stopped && !session->process->worn && (!best || session->used_ns > best->used_ns))
            best = session;
    if (best)
        best->users++;
    pthread_mutex_unlock(&daemon->sessions->mutex);
    if (best || status)
        return best;
    return open_session(
        daemon, &(struct session){.token = token, .device = device, .lease_ns = NO_LEASE, .is_runner = true}, failure);
}

static bool may_see(const struct token *token, const struct token *owner)
{
    return token == owner || token->is_admin;
}

static void fail_as_ended(struct failure *failure, const char *id, const struct failure *cause)
{
    if (cause->status == STATUS_SESSION_EXPIRED)
        fail(failure, cause->status, "session \"%s\" expired: %s", id, cause->detail);
    else
        fail(failure, STATUS_SESSION_ENDED, "session \"%s\" has ended: %s", id, cause->detail);
}

struct session *sessions_enter(struct daemon *daemon, const struct token *token, const char *id,
                               struct failure *failure)
{
    struct sessions *sessions = daemon->sessions;
    struct session *session;
    struct ending *ending;

    pthread_mutex_lock(&sessions->mutex);
    HASH_FIND_STR(sessions->table, id, session);
    HASH_FIND_STR(sessions->endings, id, ending);
    if (session && (session->is_runner || !may_see(token, session->token)))
        session = NULL;
    if (session)
        session->users++;
    else if (ending && may_see(token, ending->token))
        fail_as_ended(failure, id, &ending->cause);
    else
        fail(failure, STATUS_NOT_FOUND,
             "session: there is no \"%.100s\"; it may have been deleted, or have expired long ago", id);
    pthread_mutex_unlock(&sessions->mutex);

    if (!session || !process_is_gone(session->process))
        return session;
    process_cause(session->process, failure);
    fail_as_ended(failure, id, failure);
    sessions_leave(daemon, session);
    return NULL;
}

cl_int sessions_attach(struct daemon *daemon, struct session *session, struct failure *failure)
{
    pthread_mutex_lock(&daemon->sessions->mutex);
    bool has_room = session->streams < MOST_STREAMS;
    session->streams += has_room;
    session->had_stream = true;
    pthread_mutex_unlock(&daemon->sessions->mutex);
    return has_room ? CL_SUCCESS : fail(failure, STATUS_BUSY, "the session has %d streams already", MOST_STREAMS);
}

void sessions_detach(struct daemon *daemon, struct session *session)
{
    pthread_mutex_lock(&daemon->sessions->mutex);
    bool over = --session->streams == 0 && session->lease_ns == 0;
    pthread_mutex_unlock(&daemon->sessions->mutex);
    /* If the stream ended because the worker did, that is the cause to keep. */
    if (over && !process_is_gone(session->process))
        process_stop(session->process, STATUS_SESSION_ENDED, "its client left");
}

/* Needs the mutex. */
static struct session_info info_of(const struct session *session)
{
    struct session_info info = {
        .token = session->token,
        .device = session->device,
        .streams = session->streams,
        .created = session->created,
        .idle_ns = session->users ? 0 : clock_now_ns() - session->used_ns,
        .lease_ns = session->lease_ns,
        .memory = session->process->ledger->memory_used,
        .launches = session->process->ledger->counters[COUNTER_LAUNCHES],
        .bytes_written = session->process->ledger->counters[COUNTER_BYTES_WRITTEN],
        .bytes_read = session->process->ledger->counters[COUNTER_BYTES_READ],
        .is_job = session->is_runner,
    };

    memcpy(info.id, session->id, sizeof info.id);
    return info;
}

struct session_info session_info(struct daemon *daemon, const struct session *session)
{
    pthread_mutex_lock(&daemon->sessions->mutex);
    struct session_info info = info_of(session);
    pthread_mutex_unlock(&daemon->sessions->mutex);
    return info;
}

void sessions_list(struct daemon *daemon, const struct token *token, struct bytes *infos)
{
    pthread_mutex_lock(&daemon->sessions->mutex);
    for (const struct session *session = daemon->sessions->table; session; session = session->hh.next) {
        struct session_info info = info_of(session);

        if (takes_room(session) && may_see(token, session->token))
            bytes_add(infos, &info, sizeof info);
    }
    pthread_mutex_unlock(&daemon->sessions->mutex);
}

static bool is_working(const struct session *session)
{
    return session->users || session->process->ledger->kernel_started_ns;
}

bool sessions_are_busy(struct daemon *daemon)
{
    bool busy = false;

    pthread_mutex_lock(&daemon->sessions->mutex);
    for (const struct session *session = daemon->sessions->table; session; session = session->hh.next)
        busy |= is_working(session);
    pthread_mutex_unlock(&daemon->sessions->mutex);
    return busy;
}

/* Stops the worker of a session that nobody is using, if its time is up. Needs the mutex. */
static void expire(const struct daemon *daemon, struct session *session, int64_t now_ns, unsigned *idle_runners)
{
    int64_t idle_limit_ns = daemon->options.idle_timeout_ns, lease_ns = session->lease_ns;

    if (lease_ns != NO_LEASE && !session->had_stream && lease_ns < ATTACH_PATIENCE_NS)
        lease_ns = ATTACH_PATIENCE_NS;
    if (lease_ns == NO_LEASE && is_working(session))
        session->used_ns = now_ns;
    int64_t idle_ns = now_ns - session->used_ns;

    if (session->is_runner && (idle_ns > RUNNER_PATIENCE_NS || ++*idle_runners > MOST_IDLE_RUNNERS))
        process_stop(session->process, STATUS_SESSION_ENDED, "no job has come");
    else if (lease_ns != NO_LEASE && idle_ns > lease_ns)
        process_stop(session->process, STATUS_SESSION_EXPIRED,
                     "its client was away for longer than its lease of %g seconds",
                     (double)lease_ns / (double)SECOND_NS);
    else if (idle_limit_ns && idle_ns > idle_limit_ns)
        process_stop(session->process, STATUS_SESSION_EXPIRED, "it was idle for more than %g seconds",
                     (double)idle_limit_ns / (double)SECOND_NS);
}

/* Returns a session whose worker has been stopped, in use, or NULL. */
static struct session *enter_stopped(struct sessions *sessions)
{
    pthread_mutex_lock(&sessions->mutex);
    struct session *session = sessions->table;
    while (session && !session->process->stopped)
        session = session->hh.next;
    if (session)
        session->users++;
    pthread_mutex_unlock(&sessions->mutex);
    return session;
}

void sessions_sweep(struct daemon *daemon)
{
    struct sessions *sessions = daemon->sessions;
    int64_t now_ns = clock_now_ns();
    unsigned idle_runners = 0;

    pthread_mutex_lock(&sessions->mutex);
    for (struct session *session = sessions->table; session; session = session->hh.next)
        if (!session->users)
            expire(daemon, session, now_ns, &idle_runners);
    pthread_mutex_unlock(&sessions->mutex);
    for (struct session *session; (session = enter_stopped(sessions));)
        sessions_leave(daemon, session);
}

void sessions_end_all(struct daemon *daemon)
{
    pthread_mutex_lock(&daemon->sessions->mutex);
    for (struct session *session = daemon->sessions->table; session; session = session->hh.next)
        process_stop(session->process, STATUS_SESSION_ENDED, "the server is stopping");
    pthread_mutex_unlock(&daemon->sessions->mutex);
    sessions_sweep(daemon);
}
