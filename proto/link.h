/* The caller's end of a command stream: submit a command, then wait for its reply or do not. The daemon, the
 * library and the ICD all use it. Every function is callable from any thread.
 *
 * Commands gather in a buffer until somebody waits or flushes. A thread that waits reads its own reply. */
#pragma once

#include "proto/containers.h"
#include "proto/region.h"
#include "proto/wire.h"

#include <stdatomic.h>

struct link;

enum stage { STAGE_SENT, STAGE_ACCEPTED, STAGE_ENDED };

/* A command whose outcome somebody wants. The caller zeroes it, sets the first two members, and keeps it valid
 * until it has ended (and `settled` has run) or has been abandoned. */
struct pending {
    struct region destination; /* of a read */
    /* Runs once after the end, with no lock held, in whichever thread read the reply. It must not block. */
    void (*settled)(struct pending *pending);

    _Atomic enum stage stage;
    /* Set by STAGE_ENDED. */
    cl_int status;
    bool refused;
    struct timing timing;
    struct bytes detail, printed, result;

    /* The link's own. */
    uint64_t serial;
    size_t received;
    bool awaited;
    struct pending *next_settled;
    UT_hash_handle hh;
};

void pending_free(struct pending *pending);

/* Returns an ended command's status, and fills in `failure` if it failed. */
cl_int pending_outcome(const struct pending *pending, struct failure *failure);

struct submission {
    enum opcode opcode;
    const void *fields;
    struct order order; /* of a queued command */
    unsigned flags;     /* of enum frame_flag; FRAME_REPLY is implied by `pending` */
    struct region payload;
    struct pending *pending;
};

/* Fills in a submission's opcode and fields: {COMMAND_OF(buffer_describe, .buffer = id), .pending = ...}. */
#define COMMAND_OF(name, ...)                                                                                          \
    .opcode = OP_##name, .fields = &(const struct name)                                                                \
    {                                                                                                                  \
        __VA_ARGS__                                                                                                    \
    }

struct link_options {
    /* Borrowed until link_free. */
    struct transport *transport;
    /* Bytes that were read from the transport before the link took it over. */
    struct slice early;
    /* How long a send may make no progress before the link breaks; 0 is for ever. */
    int64_t send_patience_ns;
    /* Takes what kernels print, in the reading thread. Without it, the text is left in the pending. */
    void (*print)(void *context, struct slice text);
    void *print_context;
    /* Prints each command to standard error. */
    bool trace;
};

/* Returns NULL if memory is short. */
struct link *link_new(const struct link_options *options);

/* Breaks the link and frees it. No other thread may be in a call. */
void link_free(struct link *link);

/* Waits for a worker's greeting. Ids made before it have origin 0, which is the daemon's. */
cl_int link_await_greeting(struct link *link, int64_t deadline_ns, struct greeting *greeting, struct failure *failure);

object_id link_new_id(struct link *link, enum object_type type);

/* The payload is consumed before this returns. On failure the pending is left untouched; on success it will end,
 * if only because the link breaks. */
cl_int link_submit(struct link *link, const struct submission *submission, struct failure *failure);

/* Releases an object along with the next command or flush. It never blocks, so `settled` may call it. */
void link_release(struct link *link, object_id id);

void link_flush(struct link *link);

/* Takes in the replies that have arrived, without waiting. */
void link_poll(struct link *link);

/* Flushes, then waits for a stage. Returns false if the deadline passes first. */
bool link_wait(struct link *link, struct pending *pending, enum stage stage, int64_t deadline_ns);

/* Gives up on a command: it ends with STATUS_TIMEOUT unless it has ended, and no more is written to its
 * destination. */
void link_abandon(struct link *link, struct pending *pending);

/* Submits a command and waits for its end. `result`, if not NULL, gets the reply's result even after a failure,
 * and the caller frees it. */
cl_int link_call(struct link *link, struct submission submission, int64_t deadline_ns, struct bytes *result,
                 struct failure *failure);

/* Returns, once, the first refusal of a command that nobody awaited. */
cl_int link_take_deferred(struct link *link, struct failure *failure);

/* Ends every pending and later command with this failure. Only the first call counts. */
void link_break(struct link *link, cl_int status, const char *detail);

/* Returns the failure that broke the link, or CL_SUCCESS. */
cl_int link_broken(struct link *link, struct failure *failure);

/* How often a thread has had to wait for the other end. */
uint64_t link_round_trips(struct link *link);

/* The courier is a background thread for links whose owner does other work between calls. It sends what has lain
 * in the buffer for a millisecond, takes in replies that nobody waits for, and runs errands. It sleeps while the
 * link is idle. */
cl_int link_start_courier(struct link *link, struct failure *failure);

/* Whether the calling thread is the link's courier. */
bool link_is_courier(struct link *link);

struct errand {
    void (*run)(struct errand *errand);
    struct errand *prev, *next;
};

/* Has the courier run an errand, after those given before it. An errand may use the link. */
void link_add_errand(struct link *link, struct errand *errand);

/* Sends a last command as a process exits. It gives up rather than wait for another thread or for the socket. */
void link_farewell(struct link *link, const struct submission *submission);
