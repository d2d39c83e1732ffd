/* Counted objects, and the session's table of those that have an id. */
#pragma once

#include "server/worker/worker.h"

/* The first member of every kind of object. */
struct object {
    struct worker *worker;
    object_id id; /* 0 unless it is, or was, in the table */
    uint32_t references;
    struct object *parent; /* held until this object is gone */
    void (*destroy)(struct object *object);
    /* Set if this only marks the id of an object that could not be made. Whatever uses the id fails likewise. */
    struct failure *failure;
    UT_hash_handle hh;
};

/* Returns `size` zeroed bytes that start with an object with one reference, or NULL. `destroy` may be NULL. */
void *object_new(struct worker *worker, size_t size, struct object *parent, void (*destroy)(struct object *));
void *object_hold(struct object *object);
void object_drop(struct object *object);

/* Checks that an id may be given to a new object. `field` names it in the failure. */
cl_int objects_check_new(struct worker *worker, object_id id, enum object_type type, const char *field,
                         struct failure *failure);

/* Moves the caller's reference into the table. On failure the reference is dropped. */
cl_int objects_add(struct object *object, object_id id, struct failure *failure);

void objects_add_failed(struct worker *worker, object_id id, const struct failure *failure);

/* Returns the object of this id and type, or NULL and a failure that names `field`. */
void *objects_find(struct worker *worker, object_id id, enum object_type type, const char *field,
                   struct failure *failure);

/* Releases the queues and events of a connection that has closed. */
void objects_release_origin(struct worker *worker, uint32_t origin);
