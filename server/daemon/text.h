/* Users' and drivers' bytes as JSON strings. */
#pragma once

#include "proto/bytes.h"

#include <jansson.h>

/* Appends `text` as valid UTF-8. A byte that is no part of a valid sequence is read as Latin-1. */
void text_add_utf8(struct bytes *out, struct slice text);

/* The same, as a JSON string. */
json_t *text_json(struct slice text);
json_t *text_json_of(const char *text);
