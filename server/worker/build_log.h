/* Build logs, with the user's own file names and line numbers. */
#pragma once

#include "proto/commands.h"

/* Replaces `log` with that of a program, which may be NULL, that was made from this recipe. */
void build_log_read(cl_program program, cl_device_id device, const struct recipe *recipe, struct bytes *log);
