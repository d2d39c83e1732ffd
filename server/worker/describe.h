/* Asks a driver about a built program's kernels and parameters. Builder's thread.
 *
 * Drivers give a typedef's own name, not the type behind it. To learn that without running anything, the source is
 * built again with a probe for each such name: an empty kernel whose required work-group size spells the answer. */
#pragma once

#include "server/worker/device.h"

struct description {
    const struct device *device;
    cl_program program;
    /* Answers about parameters in the program's place, if set. */
    cl_program informant;
    /* The program with probes, if it has been built; until then their source gathers in `probe_source`, if set. */
    cl_program probe;
    struct bytes *probe_source;
};

/* Appends a list of kernel_info. */
void describe_kernels(const struct description *description, struct bytes *out);

/* Appends macros that give a parameter to each kernel that has none. */
void describe_add_stubs(cl_program program, struct bytes *out);
