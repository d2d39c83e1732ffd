/* The builder's thread, and the lists between it and the executor. */
#include "server/worker/builder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { MOST_WAITING = 16 };

struct builder {
    struct transport transport;
    struct link *cache;
    int bell;
    size_t count; /* the executor's */

    /* Guards the two lists. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct build *waiting, *done;
    atomic_bool has_done;
};

static struct build *next_build(struct builder *builder)
{
    pthread_mutex_lock(&builder->mutex);
    while (!builder->waiting)
        pthread_cond_wait(&builder->changed, &builder->mutex);
    struct build *build = builder->waiting;
    DL_DELETE(builder->waiting, build);
    pthread_mutex_unlock(&builder->mutex);
    return build;
}

static _Noreturn void *builder_main(void *argument)
{
    struct builder *builder = argument;

    for (;;) {
        struct build *build = next_build(builder);

        build->failure.status = build->work(build);
        pthread_mutex_lock(&builder->mutex);
        DL_APPEND(builder->done, build);
        builder->has_done = true;
        pthread_mutex_unlock(&builder->mutex);
        eventfd_write(builder->bell, 1);
    }
}

cl_int builder_start(struct worker *worker, struct failure *failure)
{
    static struct builder builder = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    pthread_t thread;

    builder.bell = worker->bell;
    builder.transport = transport_of_socket(WORKER_FD_CACHE);
    builder.cache = link_new(&(struct link_options){.transport = &builder.transport});
    if (!builder.cache)
        return fail_for_memory(failure);
    worker->builder = &builder;
    int error = pthread_create(&thread, NULL, builder_main, &builder);
    return error ? fail(failure, STATUS_INTERNAL, "cannot start a thread: %s", strerror(error)) : CL_SUCCESS;
}

static void for_each_input(const struct build *build, cl_int (*action)(cl_program))
{
    for (size_t i = 0; i < build->inputs.size / sizeof(cl_program); i++)
        action(((const cl_program *)(const void *)build->inputs.data)[i]);
}

static void free_bytes(struct build *build)
{
    bytes_free(&build->body);
    bytes_free(&build->inputs);
    bytes_free(&build->artifact);
}

cl_int builder_submit(struct call *call, const struct shape *shape, const struct build *given)
{
    struct builder *builder = call->worker->builder;
    struct build copy = *given, *build = NULL;

    if (builder->count < MOST_WAITING)
        bytes_add_slice(&copy.body, call->body);
    if (!codec_parse(slice_of(&copy.body), shape, &copy.fields) || copy.inputs.failed ||
        !(build = malloc(sizeof *build))) {
        free_bytes(&copy);
        return builder->count < MOST_WAITING ? fail_for_memory(&call->failure) : CALL_LATER;
    }
    *build = copy;
    for_each_input(build, clRetainProgram);
    build->cache = builder->cache;
    build->ticket = ticket_keep(&call->ticket);
    object_hold(&build->device->object);
    clRetainContext(build->context);
    builder->count++;
    call->handed_on = true;

    pthread_mutex_lock(&builder->mutex);
    DL_APPEND(builder->waiting, build);
    pthread_cond_signal(&builder->changed);
    pthread_mutex_unlock(&builder->mutex);
    return CL_SUCCESS;
}

static void conclude(struct build *build)
{
    if (!build->failure.status && build->artifact.failed)
        fail_for_memory(&build->failure);
    if (!build->failure.status && build->finish)
        build->failure.status = build->finish(build);
    if (build->failure.status)
        ticket_refuse(&build->ticket, &build->failure, slice_of(&build->artifact));
    else
        ticket_reply(&build->ticket, &(struct reply){.result = slice_of(&build->artifact)});

    if (build->program)
        clReleaseProgram(build->program);
    clReleaseContext(build->context);
    object_drop(&build->device->object);
    ticket_drop(&build->ticket);
    for_each_input(build, clReleaseProgram);
    free_bytes(build);
    free(build);
}

bool builder_collect(struct worker *worker)
{
    struct builder *builder = worker->builder;
    struct build *build, *next;

    if (!builder->has_done)
        return false;
    pthread_mutex_lock(&builder->mutex);
    struct build *done = builder->done;
    builder->done = NULL;
    builder->has_done = false;
    pthread_mutex_unlock(&builder->mutex);
    DL_FOREACH_SAFE (done, build, next) {
        builder->count--;
        conclude(build);
    }
    return true;
}
