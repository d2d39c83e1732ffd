/* One session's queues and known programs. Any thread. */
#include "server/daemon/session.h"

#include <stdlib.h>

enum { MOST_KNOWN_PROGRAMS = 64 };

void known_program_drop(struct known_program *program)
{
    if (!program || --program->references)
        return;
    signature_free(&program->signature);
    free(program);
}

/* Needs the mutex. */
static void forget(struct session *session, struct known_program *program)
{
    HASH_DELETE(hh, session->programs, program);
    known_program_drop(program);
}

void session_free(struct session *session)
{
    while (session->programs)
        forget(session, session->programs);
    process_discard(session->process);
    pthread_mutex_destroy(&session->mutex);
    free(session);
}

object_id session_queue(struct session *session, unsigned number)
{
    struct link *link = session->process->link;
    struct failure ignored;

    /* The lock keeps another request from using the id before the command that makes it is on its way. */
    pthread_mutex_lock(&session->mutex);
    if (!session->queues[number]) {
        session->queues[number] = link_new_id(link, OBJECT_QUEUE);
        link_submit(link,
                    &(struct submission){COMMAND_OF(queue_create, session->queues[number], ID_SESSION_CONTEXT, 0,
                                                    CL_QUEUE_PROFILING_ENABLE)},
                    &ignored);
    }
    object_id queue = session->queues[number];
    pthread_mutex_unlock(&session->mutex);
    return queue;
}

object_id session_used_queue(struct session *session, unsigned number)
{
    pthread_mutex_lock(&session->mutex);
    object_id queue = session->queues[number];
    pthread_mutex_unlock(&session->mutex);
    return queue;
}

/* Needs the mutex. */
static struct known_program *find(const struct session *session, object_id id)
{
    struct known_program *program;

    HASH_FIND(hh, session->programs, &id, sizeof id, program);
    return program;
}

struct known_program *session_learn_program(struct session *session, object_id id, struct slice artifact,
                                            struct failure *failure)
{
    struct known_program *program = calloc(1, sizeof *program);

    if (!program || signature_read(&program->signature, artifact, failure)) {
        if (!program)
            fail_for_memory(failure);
        free(program);
        return NULL;
    }
    program->id = id;
    program->references = 1;
    pthread_mutex_lock(&session->mutex);
    if (HASH_COUNT(session->programs) >= MOST_KNOWN_PROGRAMS)
        forget(session, session->programs);
    if (!find(session, id)) {
        HASH_ADD(hh, session->programs, id, sizeof id, program);
        program->references += HASH_ADDED(program);
    }
    pthread_mutex_unlock(&session->mutex);
    return program;
}

struct known_program *session_find_program(struct session *session, object_id id)
{
    pthread_mutex_lock(&session->mutex);
    struct known_program *program = find(session, id);
    if (program)
        program->references++;
    pthread_mutex_unlock(&session->mutex);
    return program;
}

void session_forget_program(struct session *session, object_id id)
{
    pthread_mutex_lock(&session->mutex);
    struct known_program *program = find(session, id);
    if (program)
        forget(session, program);
    pthread_mutex_unlock(&session->mutex);
}
