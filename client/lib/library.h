/* What the library's files share. */
#pragma once

#include "client/remote/remote.h"
#include "proto/clock.h"

#include <telecl.h>

/* The first member of every handle, so that closing a session can free them all. */
struct handle {
    telecl_session *session;
    object_id id;
    void (*destroy)(struct handle *handle);
    struct handle *prev, *next;
};

struct telecl_session {
    struct control control;
    struct remote remote;
    telecl_options options; /* only its numbers and its printer */
    int64_t patience_ns;
    pid_t opener; /* the process whose exit ends it, or 0 */
    struct telecl_session *prev, *next;

    /* Guards the handles and the buffers' mappings. */
    pthread_mutex_t mutex;
    struct handle *handles;
    _Atomic object_id queues[TELECL_QUEUES];
};

struct telecl_buffer {
    struct handle handle;
    struct buffer_state state;
    telecl_buffer_info info;
    uint64_t reserved;
    struct mapping *mappings;
};

/* Each of these makes a failure the thread's last, and returns its code. */
int error_set(const struct failure *failure);
int error_format(cl_int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int error_of_session(telecl_session *session, struct failure *failure);
int error_for_memory(void);

/* For a NULL handle: keeps the failure that it came from. */
int error_for_null(const char *what);

void error_append(struct slice text);

/* Sets up the calls to the server that options name. */
cl_int server_open(struct control *control, const telecl_options *options, struct failure *failure);
int64_t server_patience_ns(const telecl_options *options);

/* Allocates `size` zeroed bytes that start with a handle, which belongs to the session from then on. */
void *handle_new(telecl_session *session, size_t size, object_id id, void (*destroy)(struct handle *));

/* Destroys a handle. With `release`, its object on the server goes too. */
void handle_free(struct handle *handle, bool release);

/* Submits an immediate command and waits for it. The caller frees `result`, which may be NULL. */
int session_call(telecl_session *session, struct submission submission, struct bytes *result);

/* Reads an id that a user gives. The session may be NULL, which fails. */
int session_read_id(const telecl_session *session, const char *text, enum object_type type, object_id *id);

/* The id of a numbered queue, which is made on first use. */
object_id session_queue(telecl_session *session, unsigned number);

/* A call that fails gives no event, so each starts with this. */
void order_clear_event(const telecl_order *order);

/* Submits a queued command without waiting. `destination` is that of a read. */
int order_submit(telecl_session *session, struct submission submission, struct region destination,
                 const telecl_order *order);

/* Submits a command to a queue, and waits for its end. */
int order_call(telecl_session *session, unsigned queue, struct submission submission, struct region destination);

/* Frees a buffer's mappings. */
void mappings_free(telecl_buffer *buffer);
