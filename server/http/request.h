/* One HTTP request, from its headers to its answer. It belongs to its connection's thread. */
#pragma once

#include "server/daemon/session.h"
#include "server/http/routes.h"
#include "server/http/server.h"

#include <microhttpd.h>

struct request {
    struct server *server;
    struct daemon *daemon;
    struct MHD_Connection *connection;
    const struct route *route;
    const struct token *token;
    struct session *session; /* in use, if the route names one or the handler has taken one */

    /* The path's ids, the query and the body, merged. */
    json_t *fields;
    struct bytes body;
    struct raw_upload *upload; /* takes the body instead, if it is a buffer's bytes */
    uint64_t received;
    uint64_t charged; /* bytes of JSON, to its token */

    /* The outcome: a failure and further members of its problem document, or a JSON answer, or a whole response. */
    struct failure failure;
    json_t *problem;
    json_t *answer;
    struct MHD_Response *response;
    unsigned http_status;

    /* Commands under way, and objects to release at the end: always, or if the request fails. */
    struct exchange *exchanges;
    struct bytes temporaries, created;

    /* Of a batch: the ids that its steps have named, and those that they delete. */
    json_t *names, *deleted;
    bool rehearsal;

    bool attached; /* it counts as a stream of its session */
    bool answered;
    int64_t started_ns;
};

#define request_fail(request, ...) fail(&(request)->failure, __VA_ARGS__)

/* Sets the answer, taking its reference. A NULL means that memory ran out. */
cl_int request_answer(struct request *request, json_t *answer);

/* Answers with a copy of these bytes. */
cl_int request_answer_bytes(struct request *request, struct slice bytes, const char *content_type);

/* Adds a member to the problem document, taking its reference. */
void request_add_problem(struct request *request, const char *name, json_t *value);

/* Counts bytes that the request holds as JSON, which takes many times their size. It fails if the token's other
 * requests hold too many. */
cl_int request_charge(struct request *request, uint64_t size);

/* A header's value, or "". */
const char *request_header(const struct request *request, const char *name);

int request_socket(const struct request *request);

/* Queues the outcome as the HTTP response. */
enum MHD_Result request_respond(struct request *request);
