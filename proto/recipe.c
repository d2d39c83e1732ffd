/* Encodes a recipe's headers. Any thread. */
#include "proto/recipe.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct header *)a)->name, ((const struct header *)b)->name);
}

cl_int recipe_add_headers(struct bytes *list, struct header *headers, size_t count, struct failure *failure)
{
    if (count > BOUND_HEADERS)
        return fail(failure, STATUS_TOO_LARGE, "headers: %zu exceed the limit of %d", count, BOUND_HEADERS);
    if (count)
        qsort(headers, count, sizeof *headers, by_name);
    for (size_t i = 0; i < count; i++) {
        if (codec_check(header_shape(), &headers[i], failure))
            return fail(failure, failure->status, "headers: \"%.100s\": %s", headers[i].name, failure->detail);
        codec_encode(list, header_shape(), &headers[i]);
    }
    return list->failed ? fail_for_memory(failure) : CL_SUCCESS;
}

bool recipe_name_is_inside(const char *name)
{
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/");

        if (length == 0 || (length == 2 && strncmp(part, "..", 2) == 0))
            return false;
        part += length;
        if (!*part)
            return true;
    }
}
