/* Object ids as text and in lists. Any thread. */
#include "proto/id.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER_MASK ((UINT64_C(1) << ID_TYPE_SHIFT) - 1)

static const struct type {
    const char *noun;
    cl_int error;
    char letter;
} types[OBJECT_TYPE_COUNT] = {
    [OBJECT_ANY] = {"object", CL_INVALID_VALUE, '#'},         [OBJECT_DEVICE] = {"device", CL_INVALID_DEVICE, 'd'},
    [OBJECT_CONTEXT] = {"context", CL_INVALID_CONTEXT, 'c'},  [OBJECT_QUEUE] = {"queue", CL_INVALID_COMMAND_QUEUE, 'q'},
    [OBJECT_MEMORY] = {"buffer", CL_INVALID_MEM_OBJECT, 'b'}, [OBJECT_SAMPLER] = {"sampler", CL_INVALID_SAMPLER, 's'},
    [OBJECT_PROGRAM] = {"program", CL_INVALID_PROGRAM, 'p'},  [OBJECT_EVENT] = {"event", CL_INVALID_EVENT, 'e'},
};

static const struct type *type_of(enum object_type type)
{
    return &types[type < OBJECT_TYPE_COUNT ? type : OBJECT_ANY];
}

struct id_text id_format(object_id id)
{
    struct id_text formatted;

    snprintf(formatted.text, sizeof formatted.text, "%c%" PRIu64, type_of(id_type(id))->letter, id & NUMBER_MASK);
    return formatted;
}

object_id id_parse(const char *text, enum object_type type)
{
    if (!text || !text[0])
        return 0;
    object_id id = id_make(type, 0, strtoull(text + 1, NULL, 10) & NUMBER_MASK);
    return strcmp(id_format(id).text, text) == 0 ? id : 0;
}

const char *object_type_noun(enum object_type type)
{
    return type_of(type)->noun;
}

cl_int object_type_error(enum object_type type)
{
    return type_of(type)->error;
}

size_t ids_count(struct slice ids)
{
    return ids.size / sizeof(object_id);
}

object_id ids_at(struct slice ids, size_t index)
{
    object_id id;

    memcpy(&id, (const uint8_t *)ids.data + index * sizeof id, sizeof id);
    return id;
}
