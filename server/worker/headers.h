/* A recipe's headers, as files in the worker's current folder, which holds nothing else. */
#pragma once

#include "proto/commands.h"

/* Checks that every name stays inside the folder. */
cl_int headers_check(struct slice headers, struct failure *failure);

cl_int headers_write(struct slice headers, struct failure *failure);
void headers_remove(void);
