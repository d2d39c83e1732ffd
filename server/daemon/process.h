/* Worker processes, as the daemon sees them. Each has a thread that starts it, serves its requests to the cache and
 * clears up after it. Nothing that a worker says or writes is trusted. Any thread. */
#pragma once

#include "proto/clock.h"
#include "proto/link.h"
#include "server/daemon/death.h"
#include "server/daemon/scratch.h"
#include "server/daemon/tokens.h"

enum role {
    ROLE_SESSION,
    /* It runs no kernel and loads no client's binary, so it alone may fill the cache. */
    ROLE_COMPILER,
};

/* The daemon's ends of a worker's descriptors. */
struct channels {
    int commands, cache, streams, last_words;
};

/* What the warden remembers of a worker. Main thread. */
struct dossier {
    int64_t processor_ns, measure_due_ns;
    uint64_t scratch_size;
    unsigned clones;
    bool has_children, was_too_large, may_have_written;
};

struct process {
    struct daemon *daemon;
    const struct token *token;
    enum role role;
    struct ledger *ledger;
    struct link *link;
    struct transport transport;
    struct channels channels;
    struct path scratch;
    struct shelf *shelf; /* NULL for a compiler: kernels can write there */
    atomic_uint clones;
    atomic_bool worn; /* it has used half of a limit, so it takes no further job */
    struct dossier dossier;
    atomic_uint references;

    /* Guards `pid` and `cause`. The pid is not reaped, and so stays this process's, until the last reference goes. */
    pthread_mutex_t mutex;
    pid_t pid;
    struct failure cause;
    atomic_bool stopped;

    struct process *prev, *next;
};

cl_int processes_open(struct daemon *daemon, struct failure *failure);

/* Stops every process, and waits until all are gone. */
void processes_close(struct daemon *daemon);

/* Calls `visit` for each process, with no lock held. */
void processes_visit(struct daemon *daemon, void (*visit)(struct process *process, void *context), void *context);

/* Over every worker there has been. */
struct process_totals {
    uint64_t running, deaths[DEATH_COUNT], counters[COUNTER_COUNT];
};
struct process_totals processes_totals(struct daemon *daemon);

/* Returns at once; commands wait for the worker to start. */
struct process *process_start(struct daemon *daemon, const struct token *token, enum role role,
                              struct failure *failure);

struct process *process_hold(struct process *process);
void process_drop(struct process *process);

/* Kills a worker. The first cause given is the one that its callers hear. */
void process_stop(struct process *process, cl_int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Stops a worker that nobody waits for, and drops a reference. */
void process_discard(struct process *process);

/* Whether a worker has been stopped or has ended by itself. */
bool process_is_gone(const struct process *process);

/* Says why a worker whose link has broken is gone, making sure that it is. */
cl_int process_cause(struct process *process, struct failure *failure);

/* link_call, with the worker's cause in place of a broken link. */
cl_int process_call(struct process *process, struct submission submission, int64_t deadline_ns, struct bytes *result,
                    struct failure *failure);
