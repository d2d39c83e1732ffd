/* Platforms, one for each server, and the session that a program has on each. Any thread. */
#pragma once

#include "client/icd/object.h"
#include "client/remote/remote.h"

struct session {
    struct remote remote;
    object_id device; /* the one that its worker has ready */
    pid_t process;
    atomic_uint users; /* contexts and sub-devices */
    atomic_bool reported;
    struct session *next;
};

struct _cl_platform_id {
    struct object object;
    struct control control;
    struct bytes name;
    cl_device_id devices[BOUND_DEVICES];
    cl_uint device_count;

    /* Guards `sessions`. The first is the one in use; the others have broken, but still have objects. */
    pthread_mutex_t mutex;
    struct session *sessions;
};

/* Returns the platform that a handle means, which for NULL is the first, or NULL. */
cl_platform_id platform_resolve(cl_platform_id platform);

/* Returns the platform's working session, opening one if need be, with one more user; or NULL. */
struct session *platform_enter(cl_platform_id platform, cl_device_id device);

/* The OpenCL code for a failure. If the failure is the link's or the server's own, the user is told why: once for a
 * session that has ended. */
cl_int session_status(struct session *session, struct failure *failure);

/* Each of these returns session_status of its failure. */
cl_int session_submit(struct session *session, struct submission submission);
cl_int session_call(struct session *session, struct submission submission, struct bytes *result);

/* Releases an object on the server, if it has an id. */
void session_release(struct session *session, object_id id);
