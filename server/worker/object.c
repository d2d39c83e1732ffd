/* The object table. Executor's thread. */
#include "server/worker/object.h"

#include "server/worker/call.h"

#include <stdlib.h>

void *object_new(struct worker *worker, size_t size, struct object *parent, void (*destroy)(struct object *))
{
    struct object *object = calloc(1, size);

    if (object)
        *object = (struct object){
            .worker = worker, .references = 1, .parent = parent ? object_hold(parent) : NULL, .destroy = destroy};
    return object;
}

void *object_hold(struct object *object)
{
    object->references++;
    return object;
}

void object_drop(struct object *object)
{
    while (object && --object->references == 0) {
        struct object *parent = object->parent;

        if (object->destroy)
            object->destroy(object);
        free(object->failure);
        free(object);
        object = parent;
    }
}

static struct object *lookup(struct worker *worker, object_id id)
{
    struct object *object;

    HASH_FIND(hh, worker->objects, &id, sizeof id, object);
    return object;
}

cl_int objects_check_new(struct worker *worker, object_id id, enum object_type type, const char *field,
                         struct failure *failure)
{
    uint32_t limit = type == OBJECT_QUEUE || type == OBJECT_CONTEXT ? BOUND_QUEUES : BOUND_OBJECTS;

    if (id_type(id) != type || lookup(worker, id))
        return fail(failure, CL_INVALID_VALUE, "%s: %s cannot name a new %s", field, id_format(id).text,
                    object_type_noun(type));
    if (worker->object_counts[type] >= limit)
        return fail(failure, CL_OUT_OF_RESOURCES, "a session holds at most %u %ss: delete some", limit,
                    object_type_noun(type));
    return CL_SUCCESS;
}

cl_int objects_add(struct object *object, object_id id, struct failure *failure)
{
    struct worker *worker = object->worker;
    cl_int status = objects_check_new(worker, id, id_type(id), "id", failure);

    if (!status) {
        object->id = id;
        HASH_ADD(hh, worker->objects, id, sizeof id, object);
        status = HASH_ADDED(object) ? CL_SUCCESS : fail_for_memory(failure);
    }
    if (status)
        object_drop(object);
    else
        worker->object_counts[id_type(id)]++;
    return status;
}

void objects_add_failed(struct worker *worker, object_id id, const struct failure *failure)
{
    bool has_type = id_type(id) != OBJECT_ANY && id_type(id) < OBJECT_TYPE_COUNT;
    struct object *object = has_type ? object_new(worker, sizeof *object, NULL, NULL) : NULL;
    struct failure ignored;

    if (object && (object->failure = malloc(sizeof *failure))) {
        *object->failure = *failure;
        objects_add(object, id, &ignored);
    } else {
        object_drop(object);
    }
}

static cl_int fail_unknown(struct failure *failure, object_id id, enum object_type type, const char *field)
{
    return fail(failure, object_type_error(type), "%s: the session has no %s \"%s\"", field, object_type_noun(type),
                id ? id_format(id).text : "");
}

void *objects_find(struct worker *worker, object_id id, enum object_type type, const char *field,
                   struct failure *failure)
{
    struct object *object = id_type(id) == type ? lookup(worker, id) : NULL;

    if (!object)
        fail_unknown(failure, id, type, field);
    else if (object->failure)
        *failure = *object->failure;
    return object && !object->failure ? object : NULL;
}

static void release(struct object *object)
{
    HASH_DELETE(hh, object->worker->objects, object);
    object->worker->object_counts[id_type(object->id)]--;
    object_drop(object);
}

void objects_release_origin(struct worker *worker, uint32_t origin)
{
    struct object *object, *next;

    HASH_ITER (hh, worker->objects, object, next)
        if (id_origin(object->id) == origin &&
            (id_type(object->id) == OBJECT_QUEUE || id_type(object->id) == OBJECT_EVENT))
            release(object);
}

cl_int objects_release(struct call *call, const struct objects_release *request)
{
    cl_int status = CL_SUCCESS;

    for (size_t i = 0; i < ids_count(request->objects); i++) {
        object_id id = ids_at(request->objects, i);
        struct object *object = lookup(call->worker, id);

        if (object)
            release(object);
        else if (call->ticket.flags & FRAME_AWAITED)
            status = fail_unknown(&call->failure, id, id_type(id), object_type_noun(id_type(id)));
    }
    return status;
}

cl_int objects_list(struct call *call, const struct objects_list *request)
{
    for (const struct object *object = call->worker->objects; object; object = object->hh.next)
        if (id_type(object->id) == request->type && !object->failure)
            bytes_add(&call->result, &object->id, sizeof object->id);
    return CL_SUCCESS;
}
