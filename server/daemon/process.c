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
    struct process *list;             /* those whose thread runs */
    uint64_t counters[COUNTER_COUNT]; /* of those that are gone */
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

/* The last line that the worker wrote to standard error. */
static const char *last_words(const struct process *process, char *room, size_t size)
{
    off_t end = lseek(process->channels.last_words, 0, SEEK_CUR),
          start = end >= (off_t)size ? end - (off_t)size + 1 : 0;
    ssize_t length = end < 0 ? 0 : pread(process->channels.last_words, room, (size_t)(end - start), start);

    while (length > 0 && room[length - 1] == '\n')
        length--;
    room[length > 0 ? length : 0] = '\0';
    return strrchr(room, '\n') ? strrchr(room, '\n') + 1 : room;
}

static void explain_exit(const struct process *process, const siginfo_t *exit, struct failure *cause)
{
    char room[256];
    const char *words = last_words(process, room, sizeof room), *colon = words[0] ? ": " : "";
    bool signalled = exit->si_code != CLD_EXITED;
    const char *who = process->role == ROLE_COMPILER ? "the compiler" : "a kernel or its driver";

    if (signalled && exit->si_status == SIGKILL)
        fail(cause, STATUS_SESSION_ENDED, "the worker was killed, or broke its link to the server");
    else if (signalled)
        fail(cause, STATUS_KERNEL_CRASHED, "%s crashed with SIG%s (%s)%s%s", who, sigabbrev_np(exit->si_status),
             sigdescr_np(exit->si_status), exit->si_status == SIGABRT ? colon : "",
             exit->si_status == SIGABRT ? words : "");
    else if (exit->si_status == WORKER_EXIT_SANDBOX)
        fail(cause, STATUS_UNAVAILABLE, "workers cannot be sandboxed: %s; --no-sandbox runs them without", words);
    else if (exit->si_status == WORKER_EXIT_SETUP || exit->si_status == WORKER_EXIT_LOADER)
        fail(cause, STATUS_UNAVAILABLE, "a worker could not start: %s", words);
    else if (exit->si_status == EXIT_SUCCESS)
        fail(cause, STATUS_SESSION_ENDED, "the session's client ended it");
    else
        fail(cause, STATUS_KERNEL_CRASHED, "%s crashed%s%s", who, colon, words);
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
        explain_exit(process, &exit, &cause);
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
    if (cause.status != STATUS_SESSION_ENDED && cause.status != STATUS_SESSION_EXPIRED)
        log_event("worker_died", "token", process->token->name, "cause", status_name(cause.status), "detail",
                  cause.detail, NULL);
    files_remove_folder(process->scratch.text);

    pthread_mutex_lock(&processes->mutex);
    DL_DELETE(processes->list, process);
    for (int i = 0; i < COUNTER_COUNT; i++)
        processes->counters[i] += process->ledger->counters[i];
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

uint64_t processes_counter(struct daemon *daemon, enum counter counter)
{
    struct processes *processes = daemon->processes;
    const struct process *process;

    pthread_mutex_lock(&processes->mutex);
    uint64_t total = processes->counters[counter];
    DL_FOREACH (processes->list, process)
        total += process->ledger->counters[counter];
    pthread_mutex_unlock(&processes->mutex);
    return total;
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
