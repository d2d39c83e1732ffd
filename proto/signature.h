/* A built program's kernels and their parameters, and the checks of a launch against them. The worker runs these
 * checks on every launch; a client runs them too, to report a mistake without a round trip. */
#pragma once

#include "proto/commands.h"

struct kernel {
    struct kernel_info info;
    struct parameter_info *parameters;
    uint32_t parameter_count;
};

/* Immutable once read. Everything in it points into its own copy of the artifact. */
struct signature {
    struct bytes storage;
    struct artifact artifact;
    struct kernel *kernels;
    uint32_t kernel_count;
};

/* Reads an encoded artifact. On failure `signature` is left empty. */
cl_int signature_read(struct signature *signature, struct slice artifact, struct failure *failure);
void signature_free(struct signature *signature);

/* Finds a kernel's index. A NULL name stands for the program's only kernel. */
cl_int signature_find(const struct signature *signature, const char *name, uint32_t *index, struct failure *failure);

/* Finds a parameter's index. */
cl_int kernel_find_parameter(const struct kernel *kernel, const char *name, uint32_t *index, struct failure *failure);

/* Fails with a detail that starts by naming the parameter. */
cl_int kernel_fail(const struct kernel *kernel, uint32_t index, struct failure *failure, cl_int status,
                   const char *format, ...) __attribute__((format(printf, 5, 6)));

cl_int kernel_check_count(const struct kernel *kernel, size_t count, struct failure *failure);

/* Checks an argument's kind and size. */
cl_int kernel_check_argument(const struct kernel *kernel, uint32_t index, const struct argument *argument,
                             struct failure *failure);

/* Checks that a buffer of such elements suits a pointer parameter. Plain bytes suit any. */
cl_int kernel_check_element(const struct kernel *kernel, uint32_t index, element_type element, struct failure *failure);

/* Checks a grid, and the local memory that a list of arguments asks for. */
cl_int kernel_check_grid(const struct kernel *kernel, const struct grid *grid, struct slice arguments,
                         struct failure *failure);

/* Gives a grid with no local size the one that the kernel requires, if any. */
void kernel_complete_grid(const struct kernel *kernel, struct grid *grid);
