/* Object ids. The caller picks them, so it never waits for one. From the top bit down, an id holds its object's
 * type (4 bits), the origin that the worker gave the caller's connection (16) and the caller's own count (44). */
#pragma once

#include "proto/bytes.h"
#include "proto/opencl.h"

typedef uint64_t object_id;

enum object_type {
    OBJECT_ANY,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_EVENT,
    OBJECT_TYPE_COUNT,
};

enum { ID_COUNT_BITS = 44, ID_TYPE_SHIFT = 60, ID_LAST_ORIGIN = 0xffff };

static inline object_id id_make(enum object_type type, uint32_t origin, uint64_t count)
{
    return (uint64_t)type << ID_TYPE_SHIFT | (uint64_t)origin << ID_COUNT_BITS | count;
}

static inline enum object_type id_type(object_id id)
{
    return (enum object_type)(id >> ID_TYPE_SHIFT);
}

static inline uint32_t id_origin(object_id id)
{
    return (id >> ID_COUNT_BITS) & ID_LAST_ORIGIN;
}

/* The server's devices are numbered from 0. */
#define ID_OF_DEVICE(index) id_make(OBJECT_DEVICE, 0, index)

/* The context on a session's own device, which the daemon makes when the session starts. */
#define ID_SESSION_CONTEXT id_make(OBJECT_CONTEXT, 0, 0)

/* An id as users see it: its type's letter and a number, as in "b12". */
struct id_text {
    char text[24];
};
struct id_text id_format(object_id id);

/* Returns 0 unless `text` is an id of that type. */
object_id id_parse(const char *text, enum object_type type);

/* What users call objects of a type, and the error for an id that names none. */
const char *object_type_noun(enum object_type type);
cl_int object_type_error(enum object_type type);

/* Lists of ids, as they travel. */
size_t ids_count(struct slice ids);
object_id ids_at(struct slice ids, size_t index);
