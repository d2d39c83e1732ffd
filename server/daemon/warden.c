/* Checks the workers' limits. Main thread. */
#include "server/daemon/warden.h"

#include "proto/facts.h"
#include "server/daemon/census.h"
#include "server/daemon/process.h"

#include <inttypes.h>

static void check_kernel_time(struct process *process, int64_t now_ns)
{
    int64_t limit_ns = (int64_t)stricter_limit((uint64_t)process->token->limits.kernel_timeout_ns,
                                               (uint64_t)process->daemon->options.kernel_timeout_ns);
    int64_t started_ns = process->ledger->kernel_started_ns;

    if (limit_ns && started_ns && started_ns < now_ns - limit_ns)
        process_stop(process, STATUS_KERNEL_TIMEOUT, "a kernel ran for longer than the limit of %g seconds",
                     (double)limit_ns / (double)SECOND_NS);
}

/* The worker's own word on its buffers is taken only as far as it may have them. */
static uint64_t memory_of_buffers(const struct process *process)
{
    const struct daemon *daemon = process->daemon;
    uint64_t claimed = process->ledger->memory_used, largest = 0;

    for (uint32_t i = 0; i < daemon->device_count; i++) {
        uint64_t memory = facts_number(daemon->devices[i].facts, CL_DEVICE_GLOBAL_MEM_SIZE);
        largest = memory > largest ? memory : largest;
    }
    uint64_t limit = stricter_limit(process->token->limits.memory, daemon->options.session_memory);
    return claimed ? stricter_limit(claimed, limit ? limit : largest) : 0;
}

/* A driver frees a buffer a moment after its release, so only two findings in a row count. */
static void check_memory(struct process *process, const struct census *census)
{
    uint64_t limit = process->daemon->options.host_memory;
    uint64_t buffers = memory_of_buffers(process), own = census->memory > buffers ? census->memory - buffers : 0;
    bool is_too_large = limit && own > limit;

    if (limit && own > limit / 2)
        process->worn = true;

    if (is_too_large && process->dossier.was_too_large)
        process_stop(process, STATUS_LIMIT_EXCEEDED,
                     "the worker used more than %" PRIu64 " bytes of host memory besides its buffers", limit);
    process->dossier.was_too_large = is_too_large;
}

static void check_files(struct process *process, uint64_t nameless)
{
    struct dossier *dossier = &process->dossier;
    struct shelf *shelf = process->shelf;
    uint64_t limit = process->daemon->options.scratch_size;

    if (!limit)
        return;
    dossier->may_have_written = !scratch_measure(&process->scratch, &dossier->scratch_size, &dossier->measure_due_ns);
    if (shelf)
        scratch_inspect_shelf(process->daemon, shelf);
    if (dossier->scratch_size > limit / 2)
        process->worn = true;
    if (nameless > limit || dossier->scratch_size > limit || (shelf && shelf->size > limit - dossier->scratch_size))
        process_stop(process, STATUS_LIMIT_EXCEEDED, "the worker's files exceeded the limit of %" PRIu64 " bytes",
                     limit);
}

/* An idle worker costs two system calls. A GPU's driver stirs even then, but can take little in a millisecond. */
static void check_resources(struct process *process)
{
    struct dossier *dossier = &process->dossier;

    pthread_mutex_lock(&process->mutex);
    pid_t pid = process->pid;
    pthread_mutex_unlock(&process->mutex);
    if (!pid)
        return;
    int64_t processor_ns = census_processor_ns(pid);
    unsigned clones = process->clones;
    bool may_have_children = dossier->has_children || clones != dossier->clones;
    bool was_active = may_have_children || processor_ns - dossier->processor_ns >= MILLISECOND_NS;
    struct census census = {0};

    if (was_active || dossier->was_too_large) {
        census = census_take(pid, may_have_children);
        /* A clone that was permitted just now may not show yet. */
        dossier->has_children = census.processes > 1 || clones != dossier->clones;
        dossier->processor_ns = processor_ns;
        dossier->clones = clones;
        check_memory(process, &census);
    }
    if (was_active || dossier->may_have_written)
        check_files(process, census.nameless);
}

static void inspect(struct process *process, void *context)
{
    (void)context;
    if (process->token->revoked)
        process_stop(process, STATUS_SESSION_ENDED, "its token was revoked");
    if (process->stopped)
        return;
    if (process->shelf && process->shelf->retired)
        process->worn = true;
    check_kernel_time(process, clock_now_ns());
    check_resources(process);
}

void warden_patrol(struct daemon *daemon)
{
    processes_visit(daemon, inspect, NULL);
}
