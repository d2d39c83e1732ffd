/* The routes and fields about devices. The connection's thread. */
#include "server/http/devices.h"

#include "proto/facts.h"
#include "server/daemon/text.h"
#include "server/http/document.h"

#include <stdio.h>
#include <string.h>

static json_t *words_of(const char *text)
{
    json_t *words = json_array();

    for (size_t length; (length = strcspn(text += strspn(text, " "), " ")); text += length)
        json_array_append_new(words, text_json((struct slice){text, length}));
    return words;
}

static json_t *device_json(const struct device_info *device)
{
    static const struct {
        const char *name;
        uint32_t fact;
        bool is_text;
    } members[] = {
        {"name", CL_DEVICE_NAME, true},
        {"vendor", CL_DEVICE_VENDOR, true},
        {"platform", CL_PLATFORM_NAME, true},
        {"version", CL_DEVICE_VERSION, true},
        {"driver_version", CL_DRIVER_VERSION, true},
        {"opencl_c_version", CL_DEVICE_OPENCL_C_VERSION, true},
        {"compute_units", CL_DEVICE_MAX_COMPUTE_UNITS, false},
        {"memory", CL_DEVICE_GLOBAL_MEM_SIZE, false},
        {"max_allocation", CL_DEVICE_MAX_MEM_ALLOC_SIZE, false},
        {"local_memory", CL_DEVICE_LOCAL_MEM_SIZE, false},
        {"max_work_group_size", CL_DEVICE_MAX_WORK_GROUP_SIZE, false},
    };
    struct slice facts = device->facts;
    json_t *object = json_pack("{so ss}", "id", json_sprintf("%u", device->index), "type", facts_type_name(facts));
    json_t *item_sizes = json_array();

    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(object, members[i].name,
                            members[i].is_text ? text_json_of(facts_text(facts, members[i].fact))
                                               : json_integer((json_int_t)facts_number(facts, members[i].fact)));
    for (size_t i = 0; i < 3; i++)
        json_array_append_new(item_sizes,
                              json_integer((json_int_t)facts_number_at(facts, CL_DEVICE_MAX_WORK_ITEM_SIZES, i)));
    json_object_update_new(object, json_pack("{so sI sb so}", "max_work_item_sizes", item_sizes, "alignment",
                                             (json_int_t)facts_number(facts, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
                                             "unified_memory", facts_number(facts, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
                                             "extensions", words_of(facts_text(facts, CL_DEVICE_EXTENSIONS))));
    return object;
}

static cl_int answer_with_facts(struct request *request)
{
    const struct daemon *daemon = request->daemon;
    struct bytes list = {0};

    for (uint32_t i = 0; i < daemon->device_count; i++)
        if (token_allows_device(request->token, i))
            codec_encode(&list, device_info_shape(), &daemon->devices[i]);
    cl_int status = list.failed ? fail_for_memory(&request->failure)
                                : request_answer_bytes(request, slice_of(&list), PROTOCOL_DEVICES_TYPE);
    bytes_free(&list);
    return status;
}

cl_int api_devices_list(struct request *request, json_t *fields)
{
    const struct daemon *daemon = request->daemon;

    (void)fields;
    if (strstr(request_header(request, MHD_HTTP_HEADER_ACCEPT), PROTOCOL_DEVICES_TYPE))
        return answer_with_facts(request);
    json_t *list = json_array();
    for (uint32_t i = 0; i < daemon->device_count; i++)
        if (token_allows_device(request->token, i))
            json_array_append_new(list, device_json(&daemon->devices[i]));
    return request_answer(request, json_pack("{so}", "devices", list));
}

static bool is_wanted(const json_t *fields, const struct device_info *device)
{
    const char *text = fields_text(fields, "device");

    if (!fields_has(fields, "device") || fields_count(fields, "device", BOUND_DEVICES) == device->index)
        return true;
    return text && (strcasecmp(text, "default") == 0 || strcasecmp(text, facts_type_name(device->facts)) == 0);
}

cl_int devices_choose(struct request *request, const json_t *fields, uint32_t *device)
{
    const struct daemon *daemon = request->daemon;

    for (*device = 0; *device < daemon->device_count; ++*device)
        if (token_allows_device(request->token, *device) && is_wanted(fields, &daemon->devices[*device]))
            return CL_SUCCESS;
    return request_fail(request, CL_DEVICE_NOT_FOUND, "device: %s is no id or type of a device in GET /v1/devices",
                        document_excerpt(json_object_get(fields, "device")).text);
}
