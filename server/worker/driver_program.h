/* Steps with a driver's programs that every way of making one shares. Builder's thread. */
#pragma once

#include "server/worker/builder.h"

/* The source without a byte-order mark, and without the terminator that some programs count in. */
struct slice program_bare_source(struct slice source);

/* A program of a recipe's source, with text of the worker's own before and after it. */
cl_program program_of_source(cl_context context, const char *before, struct slice source, const char *after,
                             cl_int *status);
cl_program program_of_binary(const struct build *build, struct slice binary, cl_int *status);

/* Appends the options for a recipe's compiler. */
void program_add_options(struct bytes *out, const char *given, bool with_parameter_info);

cl_int program_read_binary(cl_program program, cl_device_id device, struct bytes *binary, struct failure *failure);

bool program_may_print(const struct recipe *recipe);

/* Sets the build's failure for a compiler's status. */
cl_int program_fail(struct build *build, cl_int status, const char *options);
