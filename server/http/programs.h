/* What the routes about programs share with those about launches and the cache. */
#pragma once

#include "server/http/exchange.h"

/* Reads the fields "source", "options" and "headers". The recipe points into them and into `headers`, which the
 * caller frees. */
cl_int programs_read_recipe(struct request *request, const json_t *fields, struct recipe *recipe,
                            struct bytes *headers);

/* Builds the fields' recipe. Returns the artifact, which lasts until exchange_end, or nothing after a failure. */
struct slice programs_build(struct request *request, const json_t *fields, object_id id);

/* Returns a reference to a session's program, or NULL after a failure. */
struct known_program *programs_find(struct request *request, object_id id);
