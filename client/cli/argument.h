/* A kernel's arguments, from NAME=VALUE. These die on failure. */
#pragma once

#include "client/cli/array.h"

struct argument {
    const telecl_parameter *parameter;
    const char *text; /* after the "=" */
    struct array array;
    telecl_buffer *buffer;
};

/* Returns one for each of the kernel's parameters, with its text, for arguments_free. */
struct argument *arguments_match(const telecl_kernel *kernel, char *const *operands);
void arguments_free(struct argument *arguments, size_t count);

/* The argument that NAME or NAME=... means. */
struct argument *arguments_find(const telecl_kernel *kernel, struct argument *arguments, const char *operand);

/* Reads its value, and makes and fills its buffer. */
telecl_arg argument_prepare(struct argument *argument, telecl_session *session);
