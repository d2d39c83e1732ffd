/* Kernels. They exist only here: a launch names its program and carries all its arguments. Any thread, but as in
 * OpenCL, one thread at a time sets a kernel's arguments. */
#pragma once

#include "client/icd/program.h"

struct setting {
    bool is_set;
    struct argument argument;
    struct bytes value;
};

struct _cl_kernel {
    struct object object;
    cl_program program;
    const struct kernel *facts; /* from the program's first executable */
    struct setting settings[];
};

/* The kernel's facts on one device, and its index there. Returns NULL if it is not built for that device. */
const struct kernel *kernel_on(cl_kernel kernel, cl_device_id device, const struct variant **variant, uint32_t *index);

/* Bytes of local memory that its arguments ask for. */
uint64_t kernel_local_arguments(cl_kernel kernel);
