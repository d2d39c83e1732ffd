/* Statuses and failures. A status is CL_SUCCESS, one of OpenCL's error codes, or one of telecl's own. */
#pragma once

#include "proto/opencl.h"

#include <stdbool.h>

enum {
#define OPENCL(name, http)
#define OWN(name, value, http) STATUS_##name = (value),
#include "proto/status.def"
#undef OPENCL
#undef OWN
};

enum { FAILURE_DETAIL_SIZE = 480 };

/* A failed call: its status, and a sentence that names the offending values. */
struct failure {
    cl_int status;
    char detail[FAILURE_DETAIL_SIZE];
};

/* Fills in `failure` and returns `status`. The arguments may include the failure's own detail. */
cl_int fail(struct failure *failure, cl_int status, const char *format, ...) __attribute__((format(printf, 3, 4)));
cl_int fail_for_memory(struct failure *failure);

const char *status_name(cl_int status);
unsigned status_http(cl_int status);
bool status_is_own(cl_int status);

/* The status of that name, or STATUS_PROTOCOL. */
cl_int status_named(const char *name);
