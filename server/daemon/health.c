/* Checks the devices, in a thread of its own. */
#include "server/daemon/health.h"

#include "server/daemon/log.h"
#include "server/daemon/process.h"

#include <string.h>

#define PROBE_PATIENCE_NS (30 * SECOND_NS)
/* Kubernetes gives a probe one second. */
#define ANSWER_PATIENCE_NS (700 * MILLISECOND_NS)
#define RETRY_NS SECOND_NS

struct health {
    struct daemon *daemon;
    pthread_t thread;

    /* Guards what follows. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    uint64_t failed;
    int64_t fresh_until_ns;
    bool wanted, closed;
};

/* Has the device fill a buffer. */
static cl_int try_device(struct process *process, uint32_t index, struct failure *failure)
{
    struct link *link = process->link;
    object_id device = ID_OF_DEVICE(index), context = link_new_id(link, OBJECT_CONTEXT);
    object_id queue = link_new_id(link, OBJECT_QUEUE), buffer = link_new_id(link, OBJECT_MEMORY);
    int64_t deadline_ns = clock_deadline(PROBE_PATIENCE_NS);
    const struct submission steps[] = {
        {COMMAND_OF(context_create, context, {&device, sizeof device})},
        {COMMAND_OF(queue_create, queue, context)},
        {COMMAND_OF(buffer_create, buffer, context, 0, sizeof index)},
        {COMMAND_OF(buffer_fill, buffer, {&index, sizeof index}, 0, sizeof index), .order = {queue}},
    };

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (process_call(process, steps[i], deadline_ns, NULL, failure))
            return failure->status;
    return CL_SUCCESS;
}

/* Each device gets a worker of its own, so that one which hangs or crashes does not count against the next. */
static uint64_t probe(struct daemon *daemon, uint64_t failed_before)
{
    uint64_t failed = 0;

    for (uint32_t i = 0; i < daemon->device_count && !daemon->draining; i++) {
        struct failure failure;
        struct process *process = process_start(daemon, tokens_admin(daemon->tokens), ROLE_COMPILER, &failure);
        bool fails = !process || try_device(process, i, &failure);
        process_discard(process);
        failed |= (uint64_t)fails << i;
        if (fails != (failed_before >> i & 1) && !daemon->draining)
            log_event(fails ? "device_failed" : "device_recovered", "device", path_format("%u", i).text, "detail",
                      fails ? failure.detail : "", NULL);
    }
    return failed;
}

static void *health_main(void *argument)
{
    struct health *health = argument;

    pthread_mutex_lock(&health->mutex);
    while (!health->closed) {
        if (!health->wanted) {
            pthread_cond_wait(&health->changed, &health->mutex);
            continue;
        }
        uint64_t failed = health->failed;
        pthread_mutex_unlock(&health->mutex);
        failed = probe(health->daemon, failed);
        pthread_mutex_lock(&health->mutex);
        health->failed = failed;
        health->fresh_until_ns = clock_now_ns() + (failed ? RETRY_NS : health->daemon->options.probe_interval_ns);
        health->wanted = false;
        pthread_cond_broadcast(&health->changed);
    }
    pthread_mutex_unlock(&health->mutex);
    return NULL;
}

cl_int health_open(struct daemon *daemon, struct failure *failure)
{
    static struct health health = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

    daemon->health = &health;
    health.daemon = daemon;
    int error = pthread_create(&health.thread, NULL, health_main, &health);
    return error ? fail(failure, STATUS_INTERNAL, "cannot start a thread: %s", strerror(error)) : CL_SUCCESS;
}

void health_close(struct health *health)
{
    pthread_mutex_lock(&health->mutex);
    health->closed = true;
    pthread_cond_broadcast(&health->changed);
    pthread_mutex_unlock(&health->mutex);
    pthread_join(health->thread, NULL);
}

uint64_t health_failed_devices(struct health *health)
{
    int64_t deadline_ns = clock_deadline(ANSWER_PATIENCE_NS);

    pthread_mutex_lock(&health->mutex);
    if (!health->wanted && clock_now_ns() >= health->fresh_until_ns) {
        health->wanted = true;
        pthread_cond_broadcast(&health->changed);
    }
    while (health->wanted && clock_wait(&health->changed, &health->mutex, deadline_ns))
        continue;
    uint64_t failed = health->failed;
    pthread_mutex_unlock(&health->mutex);
    return failed;
}

void health_doubt(struct health *health)
{
    pthread_mutex_lock(&health->mutex);
    health->fresh_until_ns = 0;
    pthread_mutex_unlock(&health->mutex);
}
