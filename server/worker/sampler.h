/* Samplers. */
#pragma once

#include "server/worker/object.h"

/* Its parent is its context. */
struct sampler {
    struct object object;
    cl_sampler handle;
};
