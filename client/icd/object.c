/* Reference counts, the register of handles, and answers. Any thread. */
#include "client/icd/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct registered {
    struct object *object;
    UT_hash_handle hh;
};

static pthread_mutex_t register_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct registered *the_register;

void *object_new(enum kind kind, size_t size, void (*destroy)(struct object *))
{
    struct object *object = calloc(1, size);

    if (object)
        *object = (struct object){&icd_dispatch, kind, 1, 1, .destroy = destroy};
    return object;
}

bool object_is(const void *handle, enum kind kind)
{
    const struct object *object = handle;

    return object && object->dispatch == &icd_dispatch && object->kind == kind;
}

void *object_hold(void *handle)
{
    ((struct object *)handle)->holds++;
    return handle;
}

void object_drop(void *handle)
{
    struct object *object = handle;

    if (!object || --object->holds)
        return;
    object->destroy(object);
    *(volatile enum kind *)&object->kind = 0;
    free(object);
}

cl_int object_retain(void *handle, enum kind kind, cl_int error)
{
    if (!object_is(handle, kind))
        return error;
    ((struct object *)object_hold(handle))->references++;
    return CL_SUCCESS;
}

cl_int object_release(void *handle, enum kind kind, cl_int error)
{
    struct object *object = handle;

    if (!object_is(handle, kind) || !object->references)
        return error;
    object->references--;
    object_drop(object);
    return CL_SUCCESS;
}

cl_uint object_references(const void *handle)
{
    cl_uint references = ((const struct object *)handle)->references;

    return references ? references : 1;
}

void *object_result(void *handle, cl_int status, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = status;
    if (status)
        object_drop(handle);
    return status ? NULL : handle;
}

/* Needs the mutex. */
static struct registered *find_registered(const void *bytes)
{
    struct registered *entry;

    HASH_FIND(hh, the_register, bytes, sizeof(struct object *), entry);
    return entry;
}

bool object_register(struct object *object)
{
    struct registered *entry = malloc(sizeof *entry);

    if (!entry)
        return false;
    entry->object = object;
    pthread_mutex_lock(&register_mutex);
    HASH_ADD(hh, the_register, object, sizeof(struct object *), entry);
    bool added = HASH_ADDED(entry);
    pthread_mutex_unlock(&register_mutex);
    if (!added)
        free(entry);
    return added;
}

void object_unregister(struct object *object)
{
    pthread_mutex_lock(&register_mutex);
    struct registered *entry = find_registered(&object);
    if (entry)
        HASH_DELETE(hh, the_register, entry);
    pthread_mutex_unlock(&register_mutex);
    free(entry);
}

struct object *object_registered(const void *bytes)
{
    pthread_mutex_lock(&register_mutex);
    const struct registered *entry = find_registered(bytes);
    struct object *object = entry ? entry->object : NULL;
    pthread_mutex_unlock(&register_mutex);
    return object;
}

cl_int destructors_add(_Atomic(struct destructor *) *list, struct destructor destructor)
{
    struct destructor *added = destructor.of_memory ? malloc(sizeof *added) : NULL;

    if (!added)
        return destructor.of_memory ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_VALUE;
    *added = destructor;
    while (!atomic_compare_exchange_weak(list, &added->next, added))
        continue;
    return CL_SUCCESS;
}

void destructors_run(struct destructor *list, struct object *object)
{
    struct destructor *destructor, *next;

    LL_FOREACH_SAFE (list, destructor, next) {
        if (object->kind == KIND_MEMORY)
            destructor->of_memory((cl_mem)object, destructor->data);
        else
            destructor->of_context((cl_context)object, destructor->data);
        free(destructor);
    }
}

void properties_copy(struct bytes *copy, const void *list)
{
    const cl_properties *properties = list;
    size_t count = 0;

    while (properties && properties[count])
        count += 2;
    bytes_add(copy, properties, properties ? (count + 1) * sizeof *properties : 0);
}

static cl_int check_room(struct query query, size_t size)
{
    if (query.value && query.size < size)
        return CL_INVALID_VALUE;
    if (query.size_ret)
        *query.size_ret = size;
    return CL_SUCCESS;
}

cl_int answer(struct query query, const void *value, size_t size)
{
    cl_int status = check_room(query, size);

    if (!status && query.value && size)
        memcpy(query.value, value, size);
    return status;
}

cl_int answer_text(struct query query, struct slice text)
{
    cl_int status = check_room(query, text.size + 1);

    if (!status && query.value) {
        answer((struct query){query.size, query.value}, text.data, text.size);
        ((char *)query.value)[text.size] = '\0';
    }
    return status;
}
