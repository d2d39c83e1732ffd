/* Elements as JSON and back, exactly. Integers past 2^53, NaN and the infinities are strings; a string in place of a
 * whole list is base64. Any thread. */
#pragma once

#include "proto/bytes.h"
#include "proto/element.h"
#include "proto/status.h"

#include <jansson.h>

/* Reads a JSON number, or a string that holds one. */
bool values_read_number(const json_t *value, struct number *number);

/* Appends the elements of a list, whose inner lists are flattened, or of base64. `field` names it in a failure. */
cl_int values_read(const json_t *data, element_type element, const char *field, struct bytes *out,
                   struct failure *failure);

/* Appends one element: a list of its components, or one number for them all. */
cl_int values_read_element(const json_t *value, element_type element, const char *field, struct bytes *out,
                           struct failure *failure);

/* Whole elements as a list, with an inner list for each vector. Plain bytes come as base64. */
json_t *values_json(struct slice data, element_type element);
