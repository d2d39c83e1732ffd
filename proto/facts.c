/* Looks up a device's facts. Any thread. */
#include "proto/facts.h"

#include "proto/containers.h"

#include <string.h>

struct slice facts_find(struct slice facts, uint32_t name)
{
    struct fact fact;

    while (codec_next(&facts, fact_shape(), &fact))
        if (fact.name == name)
            return fact.value;
    return (struct slice){0};
}

uint64_t facts_number_at(struct slice facts, uint32_t name, size_t index)
{
    struct slice value = facts_find(facts, name);
    size_t size = value.size < sizeof(uint64_t) ? value.size : sizeof(uint64_t);
    uint64_t number = 0;

    if (size && index < value.size / size)
        memcpy(&number, (const uint8_t *)value.data + index * size, size);
    return number;
}

uint64_t facts_number(struct slice facts, uint32_t name)
{
    return facts_number_at(facts, name, 0);
}

const char *facts_text(struct slice facts, uint32_t name)
{
    struct slice value = facts_find(facts, name);

    return value.size && memchr(value.data, '\0', value.size) ? value.data : "";
}

void facts_identify(struct slice facts, struct bytes *out)
{
    static const uint32_t names[] = {CL_PLATFORM_VERSION, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        bytes_printf(out, "%s\n", facts_text(facts, names[i]));
}

const char *facts_type_name(struct slice facts)
{
    cl_device_type type = facts_number(facts, CL_DEVICE_TYPE);

    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    return type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}
