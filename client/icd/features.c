/* Hides what cannot work across a network, or is not carried. Any thread. */
#include "client/icd/features.h"

#include "proto/facts.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Extensions of the kernel language, and those whose calls and queries this driver has. */
static const char CARRIED_EXTENSIONS[] =
    "@(cl_khr_@(*_atomics|byte_addressable_store|fp16|fp64|3d_image_writes|icd|depth_images|image2d_from_buffer|"
    "srgb_image_writes|subgroups|subgroup_[!n]*|subgroup_non_uniform_*|il_program|create_command_queue|extended_*|"
    "device_uuid|pci_bus_info|integer_dot_product|expect_assume|spirv_*|kernel_clock|work_group_uniform_arithmetic)|"
    "cl_nv_@(compiler_options|device_attribute_query|pragma_unroll)|"
    "cl_amd_@(device_attribute_query|fp64|media_ops|media_ops2|popcnt|printf|vec3)|"
    "cl_intel_@(subgroups*|spirv_*)|cl_arm_integer_dot_product*|cl_ext_@(atomic_counters_*|cxx_for_opencl))";

static const char CARRIED_LANGUAGE_FEATURES[] = "!(__opencl_c_pipes|__opencl_c_device_enqueue)";

/* Facts that are all zeros here, with their sizes. */
static const struct {
    cl_device_info name;
    size_t size;
} absent[] = {
    {CL_DEVICE_SVM_CAPABILITIES, sizeof(cl_bitfield)},
    {CL_DEVICE_PIPE_SUPPORT, sizeof(cl_bool)},
    {CL_DEVICE_MAX_PIPE_ARGS, sizeof(cl_uint)},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, sizeof(cl_uint)},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(cl_bitfield)},
    {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, sizeof(cl_bitfield)},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof(cl_uint)},
    {CL_DEVICE_MAX_ON_DEVICE_EVENTS, sizeof(cl_uint)},
    {CL_DEVICE_BUILT_IN_KERNELS, sizeof ""},
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0},
    /* Programs that see it set rely on mapping being free, and some on a host pointer being the buffer itself. */
    {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool)},
};

static bool matches(const char *pattern, struct slice name)
{
    char text[CL_NAME_VERSION_MAX_NAME_SIZE + 1];

    snprintf(text, sizeof text, "%.*s", (int)name.size, (const char *)name.data);
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static void add_words(struct bytes *out, const char *words)
{
    for (size_t length; (length = strcspn(words += strspn(words, " "), " ")); words += length)
        if (matches(CARRIED_EXTENSIONS, (struct slice){words, length}))
            bytes_printf(out, "%s%.*s", out->size ? " " : "", (int)length, words);
    bytes_add(out, "", 1);
}

static void add_versioned(struct bytes *out, struct slice list, const char *pattern)
{
    cl_name_version item;

    for (size_t at = 0; at + sizeof item <= list.size; at += sizeof item) {
        memcpy(&item, (const uint8_t *)list.data + at, sizeof item);
        if (matches(pattern, (struct slice){item.name, strnlen(item.name, sizeof item.name)}))
            bytes_add(out, &item, sizeof item);
    }
}

/* OpenCL 2.x requires what is absent here, so such a device is offered as 1.2. */
static void add_version(struct bytes *out, const char *version)
{
    const char *number = strpbrk(version, "0123456789");

    if (number && strncmp(number, "2.", 2) == 0 && number[2])
        bytes_printf(out, "%.*s1.2%s", (int)(number - version), version, number + 3);
    else
        bytes_add_text(out, version);
    bytes_add(out, "", 1);
}

cl_int features_answer(struct query query, struct slice facts, cl_device_info name)
{
    struct slice fact = facts_find(facts, name);
    struct bytes shown = {0};

    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (absent[i].name == name)
            return answer(query, &(cl_ulong){0}, absent[i].size);
    if (name == CL_DEVICE_EXECUTION_CAPABILITIES)
        return ANSWER(query, cl_device_exec_capabilities, CL_EXEC_KERNEL);
    if (!fact.data)
        return CL_INVALID_VALUE;

    if (name == CL_DEVICE_EXTENSIONS)
        add_words(&shown, facts_text(facts, name));
    else if (name == CL_DEVICE_EXTENSIONS_WITH_VERSION || name == CL_DEVICE_OPENCL_C_FEATURES)
        add_versioned(&shown, fact,
                      name == CL_DEVICE_OPENCL_C_FEATURES ? CARRIED_LANGUAGE_FEATURES : CARRIED_EXTENSIONS);
    else if (name == CL_DEVICE_VERSION || name == CL_DEVICE_OPENCL_C_VERSION)
        add_version(&shown, facts_text(facts, name));
    else
        return answer(query, fact.data, fact.size);
    cl_int status = shown.failed ? CL_OUT_OF_HOST_MEMORY : answer(query, shown.data, shown.size);
    bytes_free(&shown);
    return status;
}
