/* Every route, with the fields that it takes. Any thread. */
#include "server/http/routes.h"

#include "proto/containers.h"
#include "server/daemon/text.h"

#include <string.h>

#define REQUIRED true
#define OPTIONAL false
#define END                                                                                                            \
    {                                                                                                                  \
        0                                                                                                              \
    }
#define AND(rules)                                                                                                     \
    {                                                                                                                  \
        .items = (rules)                                                                                               \
    }

const char *const KERNEL_ACCESS_CHOICES[] = {"both", "read", "write", NULL};
const char *const HOST_ACCESS_CHOICES[] = {"both", "read", "write", "none", NULL};
const char *const PLACEMENT_CHOICES[] = {"device", "host", NULL};
const char *const ENCODING_CHOICES[] = {"numbers", "base64", NULL};

/* clang-format off */
#define DEVICE {"device", RULE_DEVICE, OPTIONAL, "A device's id, or a type: \"gpu\", \"cpu\" or \"accelerator\". By default the first."}
#define BUFFER {"buffer", RULE_TEXT, REQUIRED, "The buffer's id."}
#define TYPE {"type", RULE_ELEMENT, OPTIONAL, "The elements' type, such as \"float\" or \"uchar4\"."}
#define OFFSET {"offset", RULE_COUNT, OPTIONAL, "Where to start, in bytes."}
#define SIZE {"size", RULE_COUNT, OPTIONAL, "How many bytes; by default all that follow the offset."}
#define DATA {"data", RULE_DATA, OPTIONAL, "A list of numbers, or a string of base64."}
#define ENCODING {"encoding", RULE_CHOICE, OPTIONAL, "How JSON gives the data. Plain bytes are always base64.", ENCODING_CHOICES}
#define WAIT {"wait", RULE_FLAG, OPTIONAL, "If false, answer 202 with an event as soon as the command is enqueued."}
#define RECIPE \
    {"source", RULE_TEXT, REQUIRED, "OpenCL C."}, \
    {"options", RULE_TEXT, OPTIONAL, "Build options, as for clBuildProgram."}, \
    {"headers", RULE_FILES, OPTIONAL, "The text of each file that #include may name."}
#define GRID \
    {"kernel", RULE_TEXT, OPTIONAL, "The kernel's name, if the program has several."}, \
    {"args", RULE_ARGUMENTS, OPTIONAL, "The arguments: a list, or an object keyed by parameter name."}, \
    {"global", RULE_SIZES, REQUIRED, "Work-items in each of 1 to 3 dimensions."}, \
    {"local", RULE_SIZES, OPTIONAL, "The work-group's size; by default the driver's choice."}, \
    {"offset", RULE_SIZES, OPTIONAL, "The first global id in each dimension."}
#define RANGE \
    {"source_offset", RULE_COUNT, OPTIONAL, "Where to start in the source, in bytes."}, \
    {"target_offset", RULE_COUNT, OPTIONAL, "Where to start in the target, in bytes."}, \
    {"size", RULE_COUNT, OPTIONAL, "How many bytes; by default the rest of the source."}

static const struct rule ORDER[] = {
    {"queue", RULE_COUNT, OPTIONAL, "Which of the session's in-order queues, 0 to 7."},
    {"after", RULE_TEXTS, OPTIONAL, "Events that must end first."},
    END};
static const struct rule OF_BUFFER[] = {BUFFER, END};
static const struct rule OF_PROGRAM[] = {{"program", RULE_TEXT, REQUIRED, "The program's id."}, END};
static const struct rule OF_EVENT[] = {{"event", RULE_TEXT, REQUIRED, "The event's id."}, END};
static const struct rule OF_TOKEN[] = {{"name", RULE_TEXT, REQUIRED, "The token's name."}, END};
static const struct rule NEW_SESSION[] = {
    DEVICE,
    {"lease", RULE_SECONDS, OPTIONAL, "End the session this long after its last stream closes."},
    END};
static const struct rule NEW_BUFFER[] = {
    {"size", RULE_COUNT, OPTIONAL, "Its size in bytes."},
    {"length", RULE_COUNT, OPTIONAL, "Its size in elements."},
    TYPE, DATA,
    {"access", RULE_CHOICE, OPTIONAL, "What kernels may do.", KERNEL_ACCESS_CHOICES},
    {"host_access", RULE_CHOICE, OPTIONAL, "What requests may do.", HOST_ACCESS_CHOICES},
    {"placement", RULE_CHOICE, OPTIONAL, "Whose memory holds it.", PLACEMENT_CHOICES},
    {"parent", RULE_TEXT, OPTIONAL, "Make a sub-buffer of this buffer."},
    {"offset", RULE_COUNT, OPTIONAL, "Where the sub-buffer starts in its parent, in bytes."},
    END};
static const struct rule WRITE[] = {BUFFER, OFFSET, SIZE, TYPE, DATA, AND(ORDER)};
static const struct rule READ[] = {BUFFER, OFFSET, SIZE, TYPE, ENCODING, AND(ORDER)};
static const struct rule FILL[] = {
    BUFFER, OFFSET, SIZE, TYPE, WAIT,
    {"value", RULE_VALUE, REQUIRED, "One element: a number, or a list of a vector's components."},
    AND(ORDER)};
static const struct rule ONE_RANGE[] = {RANGE, END};
static const struct rule COPY[] = {
    {"source", RULE_TEXT, REQUIRED, "The buffer to copy from."},
    {"target", RULE_TEXT, REQUIRED, "The buffer to copy to."},
    RANGE, WAIT,
    {"ranges", RULE_OBJECTS, OPTIONAL, "Several ranges, copied in order.", .items = ONE_RANGE},
    AND(ORDER)};
static const struct rule NEW_PROGRAM[] = {RECIPE, END};
static const struct rule LOOKUP[] = {RECIPE, DEVICE, END};
static const struct rule LAUNCH[] = {{"program", RULE_TEXT, REQUIRED, "The program's id."}, GRID, WAIT, AND(ORDER)};
static const struct rule RUN[] = {RECIPE, GRID, DEVICE, END};
static const struct rule BATCH[] = {{"steps", RULE_OBJECTS, REQUIRED, "Each has \"op\", that route's fields, and perhaps \"as\"."}, END};
static const struct rule POLL[] = {
    {"wait", RULE_FLAG, OPTIONAL, "Answer when the event has ended."},
    {"timeout", RULE_SECONDS, OPTIONAL, "Wait for at most this long."},
    AND(OF_EVENT)};
static const struct rule NEW_TOKEN[] = {
    {"memory", RULE_SIZE, OPTIONAL, "Buffers and images of each of its sessions."},
    {"sessions", RULE_COUNT, OPTIONAL, "Sessions and jobs at once."},
    {"kernel_timeout", RULE_SECONDS, OPTIONAL, "The longest run of one kernel."},
    {"devices", RULE_TEXTS, OPTIONAL, "The ids of the devices that it may use."},
    AND(OF_TOKEN)};

const struct rule ARGUMENT_RULES[] = {
    {"buffer", RULE_TEXT, OPTIONAL, "A buffer's id."},
    {"local", RULE_COUNT, OPTIONAL, "Bytes of local memory."},
    {"bytes", RULE_TEXT, OPTIONAL, "A value's bytes, such as a struct's, in base64."},
    DATA,
    {"length", RULE_COUNT, OPTIONAL, "Elements of a new, zeroed buffer."},
    {"size", RULE_COUNT, OPTIONAL, "Bytes of a new, zeroed buffer."},
    TYPE,
    {"out", RULE_FLAG, OPTIONAL, "Return the buffer's contents after the launch."},
    ENCODING,
    END};

#define S "/v1/sessions/{session}"
#define PUBLIC ACCESS_PUBLIC
#define USER ACCESS_USER
#define ADMIN ACCESS_ADMIN

const struct route routes[] = {
    {"GET", "/healthz", api_health, PUBLIC, BODY_NONE, NULL, 200, "Health",
     "Whether the daemon is running"},
    {"GET", "/readyz", api_ready, PUBLIC, BODY_NONE, NULL, 200, "Readiness",
     "Whether it can take new sessions"},
    {"GET", "/metrics", api_metrics, ADMIN, BODY_NONE, NULL, 200, "text/plain; version=0.0.4; charset=utf-8",
     "Metrics for Prometheus"},
    {"GET", "/v1/openapi.json", api_openapi, PUBLIC, BODY_NONE, NULL, 200, "OpenAPI",
     "This API, in OpenAPI 3.1"},
    {"GET", "/", api_page, PUBLIC, BODY_NONE, NULL, 200, "text/html; charset=utf-8",
     "The status page"},
    {"GET", "/page.css", api_page_style, PUBLIC, BODY_NONE, NULL, 200, "text/css; charset=utf-8",
     "The status page's style"},
    {"GET", "/page.js", api_page_script, PUBLIC, BODY_NONE, NULL, 200, "text/javascript; charset=utf-8",
     "The status page's script"},
    {"GET", "/v1/devices", api_devices_list, USER, BODY_NONE, NULL, 200, "Devices",
     "List the devices"},
    {"POST", "/v1/run", api_run, USER, BODY_JSON, RUN, 200, "Job",
     "Build, launch and read in one request"},

    {"GET", "/v1/sessions", api_sessions_list, USER, BODY_NONE, NULL, 200, "Sessions",
     "List the sessions"},
    {"POST", "/v1/sessions", api_session_create, USER, BODY_JSON, NEW_SESSION, 201, "Session",
     "Open a session"},
    {"GET", S, api_session_get, USER, BODY_NONE, NULL, 200, "Session",
     "Inspect a session"},
    {"DELETE", S, api_session_delete, USER, BODY_NONE, NULL, 204, NULL,
     "End a session and whatever it runs"},
    {"GET", S "/stream", api_session_stream, USER, BODY_NONE, NULL, 101, NULL,
     "Upgrade to the command stream"},

    {"GET", S "/buffers", api_buffers_list, USER, BODY_NONE, NULL, 200, "Buffers",
     "List the buffers"},
    {"POST", S "/buffers", api_buffer_create, USER, BODY_JSON, NEW_BUFFER, 201, "Buffer",
     "Make a buffer or a sub-buffer", "buffer"},
    {"GET", S "/buffers/{buffer}", api_buffer_get, USER, BODY_NONE, OF_BUFFER, 200, "Buffer",
     "Inspect a buffer"},
    {"DELETE", S "/buffers/{buffer}", api_buffer_delete, USER, BODY_NONE, OF_BUFFER, 204, NULL,
     "Delete a buffer", "delete"},
    {"PUT", S "/buffers/{buffer}/data", api_buffer_write, USER, BODY_DATA, WRITE, 204, NULL,
     "Write to a buffer", "write"},
    {"GET", S "/buffers/{buffer}/data", api_buffer_read, USER, BODY_NONE, READ, 200, "Contents",
     "Read from a buffer", "read"},
    {"POST", S "/buffers/{buffer}/fill", api_buffer_fill, USER, BODY_JSON, FILL, 200, "Outcome",
     "Fill a buffer with a value", "fill"},
    {"POST", S "/copies", api_copy, USER, BODY_JSON, COPY, 200, "Outcome",
     "Copy ranges between buffers", "copy"},

    {"GET", S "/programs", api_programs_list, USER, BODY_NONE, NULL, 200, "Programs",
     "List the programs"},
    {"POST", S "/programs", api_program_create, USER, BODY_SOURCE, NEW_PROGRAM, 201, "Program",
     "Build a program", "program"},
    {"GET", S "/programs/{program}", api_program_get, USER, BODY_NONE, OF_PROGRAM, 200, "Program",
     "Inspect a program"},
    {"DELETE", S "/programs/{program}", api_program_delete, USER, BODY_NONE, OF_PROGRAM, 204, NULL,
     "Delete a program"},
    {"GET", S "/programs/{program}/binary", api_program_binary, USER, BODY_NONE, OF_PROGRAM, 200, "application/octet-stream",
     "Get a program's binary"},

    {"POST", S "/launches", api_launch, USER, BODY_JSON, LAUNCH, 200, "Outcome",
     "Launch a kernel", "launch"},
    {"POST", S "/finish", api_finish, USER, BODY_JSON, NULL, 204, NULL,
     "Wait for everything enqueued so far", "finish"},
    {"POST", S "/batch", api_batch, USER, BODY_JSON, BATCH, 200, "Results",
     "Take several steps in one request"},
    {"GET", S "/events", api_events_list, USER, BODY_NONE, NULL, 200, "Events",
     "List the events"},
    {"GET", S "/events/{event}", api_event_get, USER, BODY_NONE, POLL, 200, "Event",
     "Poll an event, or wait for it"},
    {"DELETE", S "/events/{event}", api_event_delete, USER, BODY_NONE, OF_EVENT, 204, NULL,
     "Delete an event"},

    {"POST", "/v1/cache/lookup", api_cache_lookup, USER, BODY_SOURCE, LOOKUP, 200, "Lookup",
     "Ask whether a source is cached"},
    {"GET", "/v1/cache", api_cache_get, ADMIN, BODY_NONE, NULL, 200, "Cache",
     "Count and list the cache's entries"},
    {"DELETE", "/v1/cache", api_cache_clear, ADMIN, BODY_NONE, NULL, 204, NULL,
     "Clear the cache"},
    {"GET", "/v1/tokens", api_tokens_list, ADMIN, BODY_NONE, NULL, 200, "Tokens",
     "List the named tokens"},
    {"POST", "/v1/tokens", api_token_create, ADMIN, BODY_JSON, NEW_TOKEN, 201, "Token",
     "Make a named token"},
    {"DELETE", "/v1/tokens/{name}", api_token_revoke, ADMIN, BODY_NONE, OF_TOKEN, 204, NULL,
     "Revoke a token and end its sessions"},
    {0},
};
_Static_assert(COUNT_OF(routes) <= MOST_ROUTES, "each route has its tally");
/* clang-format on */

/* With `ids`, also sets a member for each {name}. */
static bool path_matches(const char *pattern, const char *path, json_t *ids)
{
    while (*pattern) {
        size_t name_length = strcspn(pattern, "/"), length = strcspn(path, "/");

        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        if (!length)
            return false;
        if (ids)
            json_object_setn_new(ids, pattern + 1, name_length - 2, text_json((struct slice){path, length}));
        pattern += name_length;
        path += length;
    }
    return !*path || strcmp(path, "/") == 0;
}

const struct route *routes_match(const char *method, const char *path, json_t *ids, struct bytes *allowed,
                                 struct failure *failure)
{
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;

    for (const struct route *route = routes; route->method; route++) {
        if (!path_matches(route->path, path, NULL))
            continue;
        if (strcmp(route->method, wanted) == 0) {
            path_matches(route->path, path, ids);
            return route;
        }
        bytes_printf(allowed, "%s%s", allowed->size ? ", " : "", route->method);
    }
    if (allowed->size)
        fail(failure, STATUS_METHOD_NOT_ALLOWED, "%.200s takes %s, not %.20s", path, bytes_text(allowed), method);
    else
        fail(failure, STATUS_NOT_FOUND, "there is no route %.200s", path);
    return NULL;
}
