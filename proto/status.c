/* Statuses and failures. Any thread. */
#include "proto/status.h"

#include "proto/containers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct row {
    const char *name;
    cl_int status;
    unsigned http;
} rows[] = {
    {"CL_SUCCESS", CL_SUCCESS, 200},
#define OPENCL(name, http) {#name, name, http},
#define OWN(name, value, http) {"TELECL_" #name, value, http},
#include "proto/status.def"
#undef OPENCL
#undef OWN
};

static const struct row *row_of(cl_int status)
{
    static const struct row vendors_own = {"TELECL_DRIVER_ERROR", 0, 422};

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].status == status)
            return &rows[i];
    return &vendors_own;
}

cl_int fail(struct failure *failure, cl_int status, const char *format, ...)
{
    struct failure made = {.status = status};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(made.detail, sizeof made.detail, format, arguments);
    va_end(arguments);
    *failure = made;
    return status;
}

cl_int fail_for_memory(struct failure *failure)
{
    return fail(failure, CL_OUT_OF_HOST_MEMORY, "out of memory");
}

const char *status_name(cl_int status)
{
    return row_of(status)->name;
}

unsigned status_http(cl_int status)
{
    return row_of(status)->http;
}

bool status_is_own(cl_int status)
{
    return status <= STATUS_BAD_REQUEST && status >= STATUS_INTERNAL;
}

cl_int status_named(const char *name)
{
    for (size_t i = 1; name && i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return rows[i].status;
    return STATUS_PROTOCOL;
}
