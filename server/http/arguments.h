/* A launch's field "args", read by the light of the kernel's signature. */
#pragma once

#include "server/http/exchange.h"

/* A buffer whose contents go into the answer. */
struct output {
    uint32_t parameter;
    object_id buffer;
    uint64_t size;
    element_type element; /* for values_json */
    struct bytes contents;
};

struct arguments {
    struct bytes list; /* of argument */
    struct output *outputs;
    size_t output_count;
};

/* Also submits the making of the temporary buffers that the arguments ask for. Free the result even on failure. */
cl_int arguments_read(struct request *request, const struct kernel *kernel, json_t *given, struct arguments *arguments);
void arguments_free(struct arguments *arguments);
