/* What every OpenCL object of the driver starts with, and the answers to clGet*Info. Any thread. */
#pragma once

#include "proto/containers.h"
#include "proto/id.h"
#include "proto/status.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>

extern const cl_icd_dispatch icd_dispatch;

/* Unlikely numbers, so that a handle of the wrong kind is told apart. */
enum kind {
    KIND_PLATFORM = 0x7e1ec100,
    KIND_DEVICE,
    KIND_CONTEXT,
    KIND_QUEUE,
    KIND_MEMORY,
    KIND_SAMPLER,
    KIND_PROGRAM,
    KIND_KERNEL,
    KIND_EVENT,
};

struct object {
    const cl_icd_dispatch *dispatch; /* the loader calls through this */
    enum kind kind;
    atomic_uint references; /* the program's */
    atomic_uint holds;      /* those, and the driver's own */
    object_id id;           /* on the server, if it has one */
    void (*destroy)(struct object *object);
};

/* Returns `size` zeroed bytes that start with an object which the program has one reference to, or NULL. */
void *object_new(enum kind kind, size_t size, void (*destroy)(struct object *));

/* Whether a handle, which may be NULL, is of this driver and this kind. */
bool object_is(const void *handle, enum kind kind);

void *object_hold(void *handle);
void object_drop(void *handle);

/* clRetain* and clRelease*. */
cl_int object_retain(void *handle, enum kind kind, cl_int error);
cl_int object_release(void *handle, enum kind kind, cl_int error);
cl_uint object_references(const void *handle);

/* For the calls that return an object: stores the status, and returns the object, or releases it after a failure. */
void *object_result(void *handle, cl_int status, cl_int *errcode_ret);

/* Buffers and samplers are kept in a register, as a kernel's argument may be any bytes. */
bool object_register(struct object *object);
void object_unregister(struct object *object);

/* Returns the live object that these bytes are the handle of, or NULL. */
struct object *object_registered(const void *bytes);

/* Functions to call, the last added first, when an object is destroyed. */
struct destructor {
    union {
        void(CL_CALLBACK *of_memory)(cl_mem, void *);
        void(CL_CALLBACK *of_context)(cl_context, void *);
    };
    void *data;
    struct destructor *next;
};
cl_int destructors_add(_Atomic(struct destructor *) *list, struct destructor destructor);
void destructors_run(struct destructor *list, struct object *object);

/* Copies a list of pairs of 8-byte properties, with the 0 that ends it. NULL gives nothing. */
void properties_copy(struct bytes *copy, const void *list);

struct query {
    size_t size;
    void *value;
    size_t *size_ret;
};

cl_int answer(struct query query, const void *value, size_t size);
cl_int answer_text(struct query query, struct slice text);
#define ANSWER(query, type, value) answer(query, &(type){value}, sizeof(type))
