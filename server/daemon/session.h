/* What the daemon keeps of one session's objects, so that a JSON launch takes a single exchange with the worker. */
#pragma once

#include "server/daemon/sessions.h"

/* Ids are never reused, so what is known of a program cannot go stale. */
struct known_program {
    object_id id;
    struct signature signature;
    atomic_uint references;
    UT_hash_handle hh;
};

/* Stops the worker and frees a session that has left the table. */
void session_free(struct session *session);

/* The id of one of the in-order queues that JSON requests use, which is made on first use. */
object_id session_queue(struct session *session, unsigned number);

/* The same, or 0 if it has not been used. */
object_id session_used_queue(struct session *session, unsigned number);

/* Each of these two returns a reference, for known_program_drop, or NULL. */
struct known_program *session_learn_program(struct session *session, object_id id, struct slice artifact,
                                            struct failure *failure);
struct known_program *session_find_program(struct session *session, object_id id);
void known_program_drop(struct known_program *program);
void session_forget_program(struct session *session, object_id id);
