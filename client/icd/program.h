/* Programs. On the server, a program is one object for each device that it is built for. Any thread. */
#pragma once

#include "client/icd/context.h"
#include "proto/signature.h"

/* A program on one of its devices. */
struct variant {
    cl_device_id device;
    object_id id; /* 0 until something is made on the server */
    cl_build_status status;
    cl_program_binary_type binary_type;
    bool hides_parameters; /* as OpenCL does after a build with options that do not ask for them */
    struct bytes options, log;
    struct signature signature;
    struct bytes given;   /* the sealed binary that the program was made from */
    struct bytes fetched; /* the sealed binary of what is built, once it has been asked for */
};

struct _cl_program {
    struct object object;
    cl_context context;
    enum program_form form;
    struct bytes code; /* source or IL */
    cl_uint variant_count;
    /* While there are kernels, the program cannot be built again, so they read the variants without the mutex. */
    atomic_uint kernel_count;

    /* Guards what follows. A build does not hold it while it waits. */
    pthread_mutex_t mutex;
    bool is_building;
    struct bytes constants;
    struct shape_known *shapes;
    struct variant variants[];
};

/* A program of these devices, which are the context's if `count` is 0; or NULL and a status. */
cl_program program_new(cl_context context, enum program_form form, cl_uint count, const cl_device_id *devices,
                       cl_int *status);

/* Returns NULL if the device is not the program's. */
struct variant *program_variant(cl_program program, cl_device_id device);

bool variant_is_executable(const struct variant *variant);

/* The first executable and its signature, or NULL. */
const struct variant *program_executable(cl_program program);
const struct signature *program_signature(cl_program program);

/* Forgets what was built. */
void variant_clear(cl_program program, struct variant *variant);

/* The shapes of launches that the driver has taken. */
bool program_knows_shape(cl_program program, uint64_t shape);
void program_learn_shape(cl_program program, uint64_t shape);
void program_forget_shapes(cl_program program);
