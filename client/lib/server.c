/* Calls that need a server but no session. Any thread. */
#include "client/lib/library.h"
#include "proto/facts.h"
#include "proto/local.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONNECT_PATIENCE_NS (10 * SECOND_NS)
#define LONGEST_TIMEOUT_SECONDS 1e9

int64_t server_patience_ns(const telecl_options *options)
{
    if (!options || !(options->timeout > 0) || options->timeout > LONGEST_TIMEOUT_SECONDS)
        return 0;
    return (int64_t)(options->timeout * (double)SECOND_NS) + 1;
}

cl_int server_open(struct control *control, const telecl_options *options, struct failure *failure)
{
    struct slice list = slice_of_text(options && options->url ? options->url : secure_getenv("TELECL_URL")), first;
    int64_t patience_ns = server_patience_ns(options);

    if (!address_next(&list, &first))
        first = slice_of_text("127.0.0.1");
    return control_open(control, first, options ? options->token : NULL,
                        patience_ns && patience_ns < CONNECT_PATIENCE_NS ? patience_ns : CONNECT_PATIENCE_NS, failure);
}

static int call_once(const telecl_options *options, struct http_call call, struct bytes *answer)
{
    struct control control;
    struct failure failure;

    call.patience_ns = server_patience_ns(options);
    if (server_open(&control, options, &failure))
        return error_set(&failure);
    cl_int status = control_call(&control, &call, answer, &failure);
    control_close(&control);
    return status ? error_set(&failure) : 0;
}

const char *telecl_version(void)
{
    return PACKAGE_VERSION;
}

char *telecl_server_url(const telecl_options *options)
{
    struct control control;
    struct failure failure;

    if (server_open(&control, options, &failure)) {
        error_set(&failure);
        return NULL;
    }
    char *url = strdup(control.address.url);
    control_close(&control);
    if (!url)
        error_for_memory();
    return url;
}

char *telecl_request(const telecl_options *options, const char *method, const char *path, const char *json)
{
    struct bytes answer = {0};

    if (!method || !path || path[0] != '/' || method[strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]) {
        error_format(STATUS_BAD_REQUEST, "a request needs a method such as GET, and a path that starts with /");
        return NULL;
    }
    int code = call_once(options, (struct http_call){method, path, json}, &answer);
    bytes_add(&answer, "", 1);
    if (!code && !answer.failed)
        return (char *)answer.data;
    if (!code)
        error_for_memory();
    bytes_free(&answer);
    return NULL;
}

enum { ID_ROOM = 4 };

static telecl_device device_of(const struct device_info *info, char *id)
{
    struct slice facts = info->facts;
    telecl_device device = {
        .id = id,
        .name = facts_text(facts, CL_DEVICE_NAME),
        .vendor = facts_text(facts, CL_DEVICE_VENDOR),
        .type = facts_type_name(facts),
        .platform = facts_text(facts, CL_PLATFORM_NAME),
        .version = facts_text(facts, CL_DEVICE_VERSION),
        .driver_version = facts_text(facts, CL_DRIVER_VERSION),
        .extensions = facts_text(facts, CL_DEVICE_EXTENSIONS),
        .memory = facts_number(facts, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation = facts_number(facts, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .local_memory = facts_number(facts, CL_DEVICE_LOCAL_MEM_SIZE),
        .compute_units = facts_number(facts, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_work_group_size = facts_number(facts, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .unified_memory = facts_number(facts, CL_DEVICE_HOST_UNIFIED_MEMORY),
    };

    snprintf(id, ID_ROOM, "%u", info->index % BOUND_DEVICES);
    for (size_t i = 0; i < 3; i++)
        device.max_work_item_sizes[i] = facts_number_at(facts, CL_DEVICE_MAX_WORK_ITEM_SIZES, i);
    return device;
}

/* The block holds the devices, then their ids, then the facts that their strings point into. */
static telecl_device *devices_of(struct slice answer, size_t *count)
{
    struct device_info info;

    *count = codec_count(answer, device_info_shape());
    telecl_device *devices = malloc(*count * (sizeof *devices + ID_ROOM) + answer.size + 1);
    if (!devices) {
        error_for_memory();
        return NULL;
    }
    char *ids = (char *)(devices + *count);
    struct slice list = {answer.size ? memcpy(ids + *count * ID_ROOM, answer.data, answer.size) : NULL, answer.size};
    for (size_t i = 0; codec_next(&list, device_info_shape(), &info); i++)
        devices[i] = device_of(&info, ids + i * ID_ROOM);
    return devices;
}

telecl_device *telecl_devices(const telecl_options *options, size_t *count)
{
    struct bytes answer = {0};
    telecl_device *devices = NULL;

    *count = 0;
    if (!call_once(options, (struct http_call){"GET", "/v1/devices", .accept = PROTOCOL_DEVICES_TYPE}, &answer))
        devices = devices_of(slice_of(&answer), count);
    bytes_free(&answer);
    return devices;
}
