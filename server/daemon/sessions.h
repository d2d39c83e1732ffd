/* Sessions: a worker each, under an id that only its token can use. Any thread. */
#pragma once

#include "proto/signature.h"
#include "server/daemon/process.h"

enum { SESSION_ID_SIZE = TOKEN_NAME_LENGTH + 34 };

/* For a session that lasts as long as it is used. */
#define NO_LEASE INT64_C(-1)

struct session {
    char id[SESSION_ID_SIZE];
    const struct token *token;
    struct process *process;
    uint32_t device;
    int64_t created; /* seconds since 1970 */
    /* How long it outlives its last stream. */
    int64_t lease_ns;
    /* It serves one-shot jobs, and has no id that a client knows. */
    bool is_runner;
    atomic_bool deleted;

    /* Guarded by the sessions' mutex. */
    unsigned users, streams;
    int64_t used_ns;
    bool listed, had_stream;
    UT_hash_handle hh;

    /* Guards the two members after it. */
    pthread_mutex_t mutex;
    object_id queues[BOUND_NUMBERED_QUEUES];
    struct known_program *programs;
};

/* A session's state at one moment. */
struct session_info {
    char id[SESSION_ID_SIZE];
    const struct token *token;
    uint32_t device;
    unsigned streams;
    int64_t created, idle_ns, lease_ns;
    uint64_t memory, launches, bytes_written, bytes_read;
    bool is_job;
};

cl_int sessions_open(struct daemon *daemon, struct failure *failure);

/* Each of these three returns a session in use, for sessions_leave, or NULL. */
struct session *sessions_create(struct daemon *daemon, const struct token *token, uint32_t device, int64_t lease_ns,
                                struct failure *failure);
struct session *sessions_enter(struct daemon *daemon, const struct token *token, const char *id,
                               struct failure *failure);
struct session *sessions_take_runner(struct daemon *daemon, const struct token *token, uint32_t device,
                                     struct failure *failure);
void sessions_leave(struct daemon *daemon, struct session *session);

/* Counts a stream in or out of a session that is in use. */
cl_int sessions_attach(struct daemon *daemon, struct session *session, struct failure *failure);
void sessions_detach(struct daemon *daemon, struct session *session);

/* Ends a session that is in use, and forgets its id. */
void sessions_delete(struct daemon *daemon, struct session *session);

struct session_info session_info(struct daemon *daemon, const struct session *session);

/* Appends a session_info for each session and running job of a token's, or for every one if that is the admin. */
void sessions_list(struct daemon *daemon, const struct token *token, struct bytes *infos);

/* Whether there are --max-sessions. */
bool sessions_are_full(struct daemon *daemon);

/* Whether any request, stream or kernel is under way. */
bool sessions_are_busy(struct daemon *daemon);

/* Ends the sessions whose time is up or whose worker is gone. */
void sessions_sweep(struct daemon *daemon);
void sessions_end_all(struct daemon *daemon);
