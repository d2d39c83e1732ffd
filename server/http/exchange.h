/* A request's commands to its session's worker: the same ones that the library and the ICD send. */
#pragma once

#include "server/http/request.h"

/* Submits a command. Its pending lasts until exchange_end. `destination`, for a read, must last as long. A failure
 * to submit shows in exchange_await. Returns NULL if memory is short. */
struct pending *exchange_submit(struct request *request, struct submission submission, struct region destination);

/* Waits for everything submitted: until it has ended, or been enqueued if that is all that it asked to hear. Returns
 * the first failure. It stops waiting if the client hangs up, and at `deadline_ns` with STATUS_TIMEOUT. */
cl_int exchange_await(struct request *request, int64_t deadline_ns);

/* Submits one command and waits. Returns its pending, or NULL after a failure. */
struct pending *exchange_call(struct request *request, struct submission submission);

/* Forgets the commands so far, and releases the temporaries. */
void exchange_end(struct request *request);

/* The same at the request's end. If it has failed, what it created is released too. */
void exchange_close(struct request *request);

/* A new id. The object is released at exchange_end if `temporary`, and otherwise only if the request fails. */
object_id exchange_new_id(struct request *request, enum object_type type, bool temporary);

/* Reads an id, or a name that an earlier step of a batch gave. Returns 0 after a failure that names `field`. */
object_id exchange_id(struct request *request, const char *text, enum object_type type, const char *field);

/* Deletes the object that a field names. */
cl_int exchange_delete(struct request *request, const json_t *fields, const char *field, enum object_type type);

/* Answers {name: [...]} with what `describe` says of each object of a type. */
cl_int exchange_list(struct request *request, const char *name, enum object_type type,
                     json_t *(*describe)(struct request *request, object_id id));

/* Sets a queued command's order and flags from the fields "queue", "after" and "wait". `after` holds the order's
 * list; the caller frees it. */
cl_int exchange_order(struct request *request, const json_t *fields, struct submission *submission,
                      struct bytes *after);

/* Answers for a queued command that has been awaited: with its outcome, or with its event if it was not waited for. */
cl_int exchange_answer(struct request *request, const struct submission *submission, const struct pending *pending);

/* The three above in one, for a command that is all there is to the request. */
cl_int exchange_enqueue(struct request *request, const json_t *fields, struct submission submission);

json_t *timing_json(const struct timing *timing);
