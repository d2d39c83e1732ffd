/* The scratch folder and its shelves. */
#include "server/daemon/scratch.h"

#include "proto/clock.h"
#include "proto/containers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MEASURE_INTERVAL_NS (250 * MILLISECOND_NS)

enum { IDLE_PER_MEASURING = 100 };

struct shelves {
    /* Guards these, and the shelves' own members. */
    pthread_mutex_t mutex;
    struct shelf *list;
    unsigned made;
};

cl_int scratch_open(struct daemon *daemon, struct failure *failure)
{
    static struct shelves shelves = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    static const char *const folders[] = {"", "/workers", "/tokens"};

    daemon->shelves = &shelves;
    daemon->scratch = path_format("%s/scratch", daemon->state.text);
    /* Workers of another user reach their folders through these, by relative paths. */
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!files_make_folder(path_format("%s%s", daemon->scratch.text, folders[i]).text, S_IRWXU | S_IXGRP | S_IXOTH))
            return fail(failure, STATUS_INTERNAL, "cannot make %s: %s", daemon->scratch.text, strerror(errno));
    files_empty_folder(path_format("%s/workers", daemon->scratch.text).text);

    return CL_SUCCESS;
}

/* A token's first shelf is found again after a restart. Later ones lie among the workers' folders, which are not. */
static struct path name_shelf(const struct daemon *daemon, const struct token *token, bool is_first)
{
    if (is_first)
        return path_format("%s/tokens/%s-%.16s", daemon->scratch.text, token->name,
                           token->is_admin ? "" : token->digest.hex);
    return path_format("%s/workers/shelf-%u", daemon->scratch.text, ++daemon->shelves->made);
}

struct shelf *scratch_take_shelf(struct daemon *daemon, const struct token *token)
{
    struct shelves *shelves = daemon->shelves;
    struct shelf *shelf;

    pthread_mutex_lock(&shelves->mutex);
    bool is_first = true;
    DL_FOREACH (shelves->list, shelf) {
        if (shelf->token == token && !shelf->retired)
            break;
        is_first &= shelf->token != token;
    }
    if (!shelf && (shelf = malloc(sizeof *shelf))) {
        *shelf = (struct shelf){name_shelf(daemon, token, is_first), .token = token};
        DL_APPEND(shelves->list, shelf);
    }
    if (shelf)
        shelf->users++;
    pthread_mutex_unlock(&shelves->mutex);
    return shelf;
}

void scratch_leave_shelf(struct daemon *daemon, struct shelf *shelf)
{
    pthread_mutex_lock(&daemon->shelves->mutex);
    shelf->users--;
    pthread_mutex_unlock(&daemon->shelves->mutex);
}

bool scratch_measure(const struct path *folder, uint64_t *size, int64_t *due_ns)
{
    int64_t started_ns = clock_now_ns();

    if (started_ns < *due_ns)
        return false;
    *size = files_measure_folder(folder->text);
    *due_ns = started_ns + MEASURE_INTERVAL_NS + IDLE_PER_MEASURING * (clock_now_ns() - started_ns);
    return true;
}

void scratch_inspect_shelf(const struct daemon *daemon, struct shelf *shelf)
{
    if (scratch_measure(&shelf->folder, &shelf->size, &shelf->due_ns) && shelf->size > daemon->options.scratch_size / 2)
        shelf->retired = true;
}

void scratch_sweep(struct daemon *daemon)
{
    struct shelves *shelves = daemon->shelves;
    struct shelf *shelf;

    pthread_mutex_lock(&shelves->mutex);
    DL_FOREACH (shelves->list, shelf)
        if (!shelf->users && (shelf->retired || shelf->token->revoked))
            break;
    if (shelf)
        shelf->retired = true;
    pthread_mutex_unlock(&shelves->mutex);
    if (!shelf)
        return;
    /* It stays in the list meanwhile, so that its name is not taken. */
    files_remove_folder(shelf->folder.text);
    pthread_mutex_lock(&shelves->mutex);
    DL_DELETE(shelves->list, shelf);
    pthread_mutex_unlock(&shelves->mutex);
    free(shelf);
}
