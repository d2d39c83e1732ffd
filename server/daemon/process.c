/* The life of a worker process. Any thread. */
#include "server/daemon/process.h"

#include "server/daemon/compiler.h"
#include "server/daemon/log.h"
#include "server/daemon/offspring.h"
#include "server/daemon/spawn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct processes {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct process *list; /* those whose thread runs */
    struct process_totals gone;
    bool closed;
    atomic_uint started;
};

struct launch {
    struct process *process;
    struct spawn spawn;
};

cl_int processes_open(struct daemon *daemon, struct failure *failure)
{
    static struct processes processes = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

    daemon->processes = &processes;
    /* What a worker has started comes to the daemon to be reaped, even in a container that has no init. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1))
        return fail(failure, STATUS_INTERNAL, "cannot become a subreaper: %s", strerror(errno));
    return CL_SUCCESS;
}

struct process *process_hold(struct process *process)
{
    process->references++;
    return process;
}

void process_drop(struct process *process)
{
    if (!process || --process->references)
        return;
    while (process->pid && waitpid(-process->pid, NULL, __WALL) > 0)
        continue;
    if (process->shelf)
        scratch_leave_shelf(process->daemon, process->shelf);
    link_free(process->link);
    spawn_close_channels(&process->channels);
    if (process->ledger)
        munmap(process->ledger, sizeof *process->ledger);
    free(process);
}

/* Needs the process's mutex. */
static void kill_worker(struct process *process)
{
    if (process->pid)
        kill(-process->pid, SIGKILL);
    shutdown(process->channels.commands, SHUT_RDWR);
    shutdown(process->channels.cache, SHUT_RDWR);
    shutdown(process->channels.streams, SHUT_RDWR);
}

void process_stop(struct process *process, cl_int status, const char *format, ...)
{
    va_list arguments;

    pthread_mutex_lock(&process->mutex);
    if (!process->cause.status) {
        process->cause.status = status;
        va_start(arguments, format);
        vsnprintf(process->cause.detail, sizeof process->cause.detail, format, arguments);
        va_end(arguments);
    }
    process->stopped = true;
    kill_worker(process);
    pthread_mutex_unlock(&process->mutex);
}

void process_discard(struct process *process)
{
    if (process)
        process_stop(process, STATUS_SESSION_ENDED, "the worker is no longer needed");
    process_drop(process);
}

bool process_is_gone(const struct process *process)
{
    return process->stopped || poll(&(struct pollfd){.fd = process->channels.cache, .events = POLLRDHUP}, 1, 0) > 0;
}

cl_int process_cause(struct process *process, struct failure *failure)
{
    siginfo_t exit = {0};
    struct failure cause;

    pthread_mutex_lock(&process->mutex);
    bool known = process->cause.status;
    pid_t pid = process->pid;
    /* A worker that is already dying keeps its own exit status. */
    if (pid)
        kill(-pid, SIGKILL);
    *failure = process->cause;
    pthread_mutex_unlock(&process->mutex);
    if (known)
        return failure->status;

    if (pid && waitid(P_PID, (id_t)pid, &exit, WEXITED | WNOWAIT) == 0)
        death_explain(&exit, process->channels.last_words, process->role == ROLE_COMPILER, &cause);
    else
        fail(&cause, STATUS_UNAVAILABLE, "a worker could not start");
    process_stop(process, cause.status, "%s", cause.detail);
    return process_cause(process, failure);
}

cl_int process_call(struct process *process, struct submission submission, int64_t deadline_ns, struct bytes *result,
                    struct failure *failure)
{
    cl_int status = link_call(process->link, submission, deadline_ns, result, failure);
    struct failure ignored;

    return status && link_broken(process->link, &ignored) ? process_cause(process, failure) : status;
}

static void retire(struct process *process, struct offspring *offspring)
{
    struct processes *processes = process->daemon->processes;
    struct failure cause;

    process_cause(process, &cause);
    offspring_release(offspring);
    if (process->pid)
        waitid(P_PID, (id_t)process->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    enum death death = death_of(&cause);
    if (death != DEATH_ENDED && death != DEATH_EXPIRED)
        log_event("worker_died", "token", process->token->name, "cause", death_name(death), "detail", cause.detail,
                  NULL);
    files_remove_folder(process->scratch.text);

    pthread_mutex_lock(&processes->mutex);
    DL_DELETE(processes->list, process);
    for (int i = 0; i < COUNTER_COUNT; i++)
        processes->gone.counters[i] += process->ledger->counters[i];
    processes->gone.deaths[death]++;
    process_drop(process);
    pthread_cond_broadcast(&processes->changed);
    pthread_mutex_unlock(&processes->mutex);
}

/* A worker dies with the thread that started it, so that must be the one that stays with it. */
static void *process_main(void *argument)
{
    struct launch *launch = argument;
    struct process *process = launch->process;
    struct offspring offspring;
    pid_t pid = 0;
    int error = spawn_run(process, &launch->spawn, &pid);

    pthread_mutex_lock(&process->mutex);
    process->pid = error ? 0 : pid;
    pthread_mutex_unlock(&process->mutex);
    if (error)
        process_stop(process, STATUS_UNAVAILABLE, "a worker could not start: %s", strerror(error));
    spawn_close(&launch->spawn);
    free(launch);
    offspring_guard(&offspring, process);
    compiler_serve(process);
    retire(process, &offspring);
    return NULL;
}

static int start_thread(struct launch *launch)
{
    struct process *process = launch->process;
    struct processes *processes = process->daemon->processes;
    pthread_t thread;

    pthread_mutex_lock(&processes->mutex);
    int error = processes->closed ? ESHUTDOWN : pthread_create(&thread, NULL, process_main, launch);
    if (!error) {
        pthread_detach(thread);
        DL_APPEND(processes->list, process);
        process_hold(process);
    }
    pthread_mutex_unlock(&processes->mutex);
    return error;
}

struct process *process_start(struct daemon *daemon, const struct token *token, enum role role, struct failure *failure)
{
    struct process *process = malloc(sizeof *process);
    struct launch *launch = malloc(sizeof *launch);

    if (!process || !launch) {
        free(process);
        free(launch);
        fail_for_memory(failure);
        return NULL;
    }
    *process = (struct process){
        .daemon = daemon,
        .token = token,
        .role = role,
        .references = 1,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .scratch = path_format("%s/workers/%u", daemon->scratch.text, ++daemon->processes->started),
        .shelf = role == ROLE_SESSION ? scratch_take_shelf(daemon, token) : NULL,
    };
    launch->process = process;
    int error = spawn_prepare(process, &launch->spawn);
    process->transport = transport_of_socket(process->channels.commands);
    process->link = link_new(&(struct link_options){.transport = &process->transport});
    if (!error && (!process->link || (role == ROLE_SESSION && !process->shelf)))
        error = ENOMEM;
    if (!error && !(error = start_thread(launch)))
        return process;
    fail(failure, STATUS_UNAVAILABLE, "a worker could not start: %s", strerror(error));
    spawn_close(&launch->spawn);
    free(launch);
    process_drop(process);
    return NULL;
}

void processes_visit(struct daemon *daemon, void (*visit)(struct process *process, void *context), void *context)
{
    struct processes *processes = daemon->processes;
    struct bytes held = {0};
    struct process *process;

    pthread_mutex_lock(&processes->mutex);
    DL_FOREACH (processes->list, process) {
        bytes_add(&held, &process, sizeof(struct process *));
        if (!held.failed)
            process_hold(process);
    }
    pthread_mutex_unlock(&processes->mutex);
    for (size_t i = 0; i < held.size / sizeof(struct process *); i++) {
        process = ((struct process **)(void *)held.data)[i];
        visit(process, context);
        process_drop(process);
    }
    bytes_free(&held);
}

struct process_totals processes_totals(struct daemon *daemon)
{
    struct processes *processes = daemon->processes;

    pthread_mutex_lock(&processes->mutex);
    struct process_totals totals = processes->gone;
    for (const struct process *process = processes->list; process; process = process->next) {
        totals.running++;
        for (int i = 0; i < COUNTER_COUNT; i++)
            totals.counters[i] += process->ledger->counters[i];
    }
    pthread_mutex_unlock(&processes->mutex);
    return totals;
}

void processes_close(struct daemon *daemon)
{
    struct processes *processes = daemon->processes;
    struct process *process;

    pthread_mutex_lock(&processes->mutex);
    processes->closed = true;
    DL_FOREACH (processes->list, process)
        process_stop(process, STATUS_SESSION_ENDED, "the server is stopping");
    while (processes->list)
        pthread_cond_wait(&processes->changed, &processes->mutex);
    pthread_mutex_unlock(&processes->mutex);
}
