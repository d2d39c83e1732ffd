/* Contexts. Any thread. */
#pragma once

#include "client/icd/device.h"

struct _cl_context {
    struct object object;
    struct session *session;
    struct link *link;
    cl_device_id devices[BOUND_DEVICES];
    cl_uint device_count;
    struct bytes properties;
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *);
    void *notify_data;
    _Atomic(struct destructor *) destructors;
    atomic_uint queue_count;

    /* Guards what follows, the context's events' callbacks and its memory objects' mappings. Nothing that may block
     * or call the program is done under it. */
    pthread_mutex_t mutex;
    cl_event reads; /* those under way, which write to the program's memory */
    atomic_uint open_user_events;
    /* Counts the times that no user event has been open. What a user event may hold up is marked with this plus 1. */
    _Atomic uint64_t epoch;
    /* The last blocking write that returned before it had ended, until it has. */
    cl_event early_write;
    struct image_formats_known *image_formats;
};

/* A device's place in a context, or -1. */
int context_index_of(cl_context context, cl_device_id device);

/* The OpenCL code for a failure that the program could not foresee. It also goes to the context's callback. */
cl_int context_status(cl_context context, struct failure *failure);

/* Returns, once, the failure of a command that had seemed to succeed; or that of a broken link. */
cl_int context_deferred(cl_context context);

/* The largest of a fact among the context's devices. */
uint64_t context_largest(cl_context context, cl_device_info name);

/* Gives an object an id of this type, and returns it. */
object_id context_name(cl_context context, struct object *object, enum object_type type);

/* Releases an object on the server, and lets go of its context. */
void context_leave(cl_context context, const struct object *object);
