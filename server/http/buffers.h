/* What the routes about buffers share with those about launches. */
#pragma once

#include "server/http/exchange.h"

/* The most that one request reads as JSON. */
enum { BUFFERS_JSON_READ = 64 * MIB };

/* A buffer, and the part of it that a request means. */
struct place {
    object_id id;
    struct buffer_state state;
    uint64_t offset, size;
    element_type element; /* the field "type", or else the buffer's */
};

/* Asks the worker about the buffer that a field names. The place is the whole buffer. */
cl_int buffers_find(struct request *request, const json_t *fields, const char *field, struct place *place);

/* The same for the field "buffer", narrowed by "offset", "size" and "type". */
cl_int buffers_find_place(struct request *request, const json_t *fields, struct place *place);

/* Submits the making of a buffer whose size is given by one of the fields "size", "length" and "data".
 * Names in a failure start with `prefix`. */
cl_int buffers_submit_new(struct request *request, const json_t *fields, const char *prefix,
                          struct buffer_create *create);

/* Checks that a place can be read as JSON, and gives the element for values_json. */
cl_int buffers_check_json_read(struct request *request, const json_t *fields, uint64_t size, element_type *element);
