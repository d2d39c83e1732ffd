/* The route table. Dispatch, the checks of fields, batches and the OpenAPI document all come from it. */
#pragma once

#include "server/http/fields.h"

struct request;

enum access { ACCESS_PUBLIC, ACCESS_USER, ACCESS_ADMIN };

enum body {
    BODY_NONE,
    BODY_JSON,
    BODY_SOURCE, /* JSON, or as text/plain the field "source" */
    BODY_DATA,   /* raw bytes, or as JSON the field "data" or an object */
};

struct route {
    const char *method, *path; /* {session} is entered for the handler; any other {name} becomes a field */
    /* Returns a status. Its fields have been checked. */
    cl_int (*handler)(struct request *request, json_t *fields);
    enum access access;
    enum body body;
    const struct rule *rules;
    unsigned success;   /* HTTP status */
    const char *answer; /* its schema in schemas.json, or its media type if it is not JSON, or NULL for no body */
    const char *summary;
    const char *step; /* its name as a step of a batch, if it can be one */
};

/* Ends with a route that has no method. */
extern const struct route routes[];
enum { MOST_ROUTES = 48 };

/* Returns the route, and sets `ids` from the path. Otherwise it fails, listing in `allowed` the methods that the
 * path does take. */
const struct route *routes_match(const char *method, const char *path, json_t *ids, struct bytes *allowed,
                                 struct failure *failure);

extern const char *const KERNEL_ACCESS_CHOICES[], *const HOST_ACCESS_CHOICES[], *const PLACEMENT_CHOICES[];
extern const char *const ENCODING_CHOICES[];

/* The forms that an object among a launch's arguments can take. */
extern const struct rule ARGUMENT_RULES[];

typedef cl_int route_handler(struct request *request, json_t *fields);
route_handler api_health, api_ready, api_metrics, api_openapi;
route_handler api_page, api_page_style, api_page_script;
route_handler api_devices_list, api_run;
route_handler api_sessions_list, api_session_create, api_session_get, api_session_delete, api_session_stream;
route_handler api_buffers_list, api_buffer_create, api_buffer_get, api_buffer_delete;
route_handler api_buffer_write, api_buffer_read, api_buffer_fill, api_copy;
route_handler api_programs_list, api_program_create, api_program_get, api_program_binary, api_program_delete;
route_handler api_launch, api_finish, api_batch;
route_handler api_events_list, api_event_get, api_event_delete;
route_handler api_cache_get, api_cache_clear, api_cache_lookup;
route_handler api_tokens_list, api_token_create, api_token_revoke;
