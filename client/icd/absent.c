/* The calls that absent.def lists. The loader has checked their first handle. Any thread. */
#include "client/icd/object.h"

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ABSENT(name, error, ...)                                                                                       \
    cl_int name(__VA_ARGS__)                                                                                           \
    {                                                                                                                  \
        return error;                                                                                                  \
    }
#define ABSENT_OBJECT(name, type, error, ...)                                                                          \
    type name(__VA_ARGS__, cl_int *errcode_ret)                                                                        \
    {                                                                                                                  \
        return object_result(NULL, error, errcode_ret);                                                                \
    }
#include "client/icd/absent.def"

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return NULL;
}

void clSVMFree(cl_context context, void *pointer)
{
}
/* NOLINTEND(misc-unused-parameters) */
