/* Making a recipe. */
#pragma once

#include "proto/commands.h"

/* Sorts headers, so that their order does not change the cache's key, and appends them as a recipe's list. */
cl_int recipe_add_headers(struct bytes *list, struct header *headers, size_t count, struct failure *failure);

/* Whether a header may have this name: a relative path that stays inside its folder. */
bool recipe_name_is_inside(const char *name);
