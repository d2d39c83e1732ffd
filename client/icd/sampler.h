/* Samplers. Any thread. */
#pragma once

#include "client/icd/context.h"

struct _cl_sampler {
    struct object object;
    cl_context context;
    struct sampler_create settings;
    struct bytes properties;
};
