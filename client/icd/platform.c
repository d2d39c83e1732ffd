/* Finds the servers of TELECL_URL, and opens sessions on them. Any thread.
 *
 * The loader asks every driver for its platforms when any OpenCL program starts, so this takes no worker and no more
 * than a moment: a session opens with the first context. */
#include "client/icd/platform.h"

#include "client/icd/device.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DISCOVERY_PATIENCE_NS (1700 * MILLISECOND_NS)

enum { MOST_PLATFORMS = 32 };

static cl_platform_id platforms[MOST_PLATFORMS];
static cl_uint platform_count;

static void report(const struct failure *failure)
{
    fprintf(stderr, "telecl: %s\n", failure->detail);
}

static void *list_devices(void *argument)
{
    cl_platform_id platform = argument;
    struct http_call call = {"GET", "/v1/devices", NULL, PROTOCOL_DEVICES_TYPE, DISCOVERY_PATIENCE_NS};
    struct bytes answer = {0};
    struct failure failure;
    struct device_info info;

    if (control_call(&platform->control, &call, &answer, &failure)) {
        report(&failure);
    } else {
        struct slice list = slice_of(&answer);

        while (platform->device_count < BOUND_DEVICES && codec_next(&list, device_info_shape(), &info) &&
               (platform->devices[platform->device_count] = device_new(platform, &info)))
            platform->device_count++;
        if (!platform->device_count)
            fprintf(stderr, "telecl: %s offers no device\n", platform->control.address.url);
    }
    bytes_free(&answer);
    return NULL;
}

static cl_platform_id platform_new(struct slice text)
{
    cl_platform_id platform = object_new(KIND_PLATFORM, sizeof *platform, NULL);
    struct failure failure;

    if (!platform)
        return NULL;
    if (control_open(&platform->control, text, NULL, DISCOVERY_PATIENCE_NS, &failure)) {
        report(&failure);
        free(platform);
        return NULL;
    }
    pthread_mutex_init(&platform->mutex, NULL);
    bytes_printf(&platform->name, "telecl (%s)", platform->control.address.authority);
    return platform;
}

/* All servers are asked at once, so that several which are down cost no more than one. */
static void discover(void)
{
    struct slice list = slice_of_text(secure_getenv("TELECL_URL")), text;
    cl_platform_id asked[MOST_PLATFORMS];
    pthread_t threads[MOST_PLATFORMS];
    bool threaded[MOST_PLATFORMS];
    size_t count = 0;

    while (count < MOST_PLATFORMS && address_next(&list, &text)) {
        if (!(asked[count] = platform_new(text)))
            continue;
        threaded[count] = list.size && pthread_create(&threads[count], NULL, list_devices, asked[count]) == 0;
        if (!threaded[count])
            list_devices(asked[count]);
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        if (threaded[i])
            pthread_join(threads[i], NULL);
        if (asked[i]->device_count) {
            platforms[platform_count++] = asked[i];
            continue;
        }
        control_close(&asked[i]->control);
        bytes_free(&asked[i]->name);
        free(asked[i]);
    }
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *list, cl_uint *num_platforms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if ((list && !num_entries) || (!list && !num_platforms))
        return CL_INVALID_VALUE;
    pthread_once(&once, discover);
    for (cl_uint i = 0; list && i < num_entries && i < platform_count; i++)
        list[i] = platforms[i];
    if (num_platforms)
        *num_platforms = platform_count;
    return platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_platform_id platform_resolve(cl_platform_id platform)
{
    if (!platform)
        clIcdGetPlatformIDsKHR(1, &platform, NULL);
    return object_is(platform, KIND_PLATFORM) ? platform : NULL;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    struct query query = {size, value, size_ret};

    if (!(platform = platform_resolve(platform)))
        return CL_INVALID_PLATFORM;
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return answer_text(query, slice_of_text("FULL_PROFILE"));
    case CL_PLATFORM_VERSION:
        return answer_text(query, slice_of_text("OpenCL 3.0 telecl " PACKAGE_VERSION));
    case CL_PLATFORM_NUMERIC_VERSION:
        return ANSWER(query, cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
        return answer_text(query, slice_of(&platform->name));
    case CL_PLATFORM_VENDOR:
        return answer_text(query, slice_of_text("telecl"));
    case CL_PLATFORM_EXTENSIONS:
        return answer_text(query, slice_of_text(extension.name));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return answer(query, &extension, sizeof extension);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return ANSWER(query, cl_ulong, 0);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return answer_text(query, slice_of_text("TELECL"));
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return object_is(platform, KIND_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

/* With a lease of 0, the session ends as soon as this process's end closes its stream. */
static struct session *open_session(cl_platform_id platform, cl_device_id device)
{
    struct session *session = calloc(1, sizeof *session);
    struct failure failure;
    char id[16];

    snprintf(id, sizeof id, "%" PRIu32, device->index);
    if (session &&
        remote_open(&session->remote, &platform->control, &(struct remote_options){.device = id}, &failure)) {
        report(&failure);
        free(session);
        return NULL;
    }
    if (session) {
        session->device = device->object.id;
        session->process = getpid();
    }
    return session;
}

/* Needs the platform's mutex. */
static void close_unused_sessions(cl_platform_id platform)
{
    struct session *session, *next;

    LL_FOREACH_SAFE (platform->sessions, session, next) {
        if (session->users || session->process != getpid() || link_is_courier(session->remote.link))
            continue;
        LL_DELETE(platform->sessions, session);
        remote_close(&session->remote, false);
        free(session);
    }
}

struct session *platform_enter(cl_platform_id platform, cl_device_id device)
{
    struct failure ignored;

    pthread_mutex_lock(&platform->mutex);
    struct session *session = platform->sessions;
    if (session && session->process == getpid())
        link_poll(session->remote.link);
    if (!session || session->process != getpid() || link_broken(session->remote.link, &ignored)) {
        close_unused_sessions(platform);
        if ((session = open_session(platform, device)))
            LL_PREPEND(platform->sessions, session);
    }
    if (session)
        session->users++;
    pthread_mutex_unlock(&platform->mutex);
    return session;
}

__attribute__((destructor)) static void print_round_trips(void)
{
    for (cl_uint i = 0; i < platform_count; i++)
        for (struct session *session = platforms[i]->sessions; session; session = session->next)
            remote_trace_total(&session->remote);
}

cl_int session_status(struct session *session, struct failure *failure)
{
    struct failure ignored;

    if (!status_is_own(failure->status))
        return failure->status;
    if (!link_broken(session->remote.link, &ignored) || !atomic_exchange(&session->reported, true)) {
        remote_explain(&session->remote, failure);
        report(failure);
    }
    return CL_OUT_OF_RESOURCES;
}

cl_int session_submit(struct session *session, struct submission submission)
{
    struct failure failure;

    return link_submit(session->remote.link, &submission, &failure) ? session_status(session, &failure) : CL_SUCCESS;
}

cl_int session_call(struct session *session, struct submission submission, struct bytes *result)
{
    struct failure failure;

    return link_call(session->remote.link, submission, NEVER, result, &failure) ? session_status(session, &failure)
                                                                                : CL_SUCCESS;
}

void session_release(struct session *session, object_id id)
{
    if (id)
        link_release(session->remote.link, id);
}
