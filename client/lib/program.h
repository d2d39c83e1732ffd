/* A program's handle. */
#pragma once

#include "client/lib/library.h"
#include "proto/signature.h"

struct telecl_program {
    struct handle handle;
    struct signature signature;
    telecl_program_info info;
    /* What `info` points to. */
    struct bytes log;
    telecl_kernel *kernels;
    telecl_parameter *parameters;
};
