/* JSON text in and out. Any thread. */
#pragma once

#include "proto/bounds.h"
#include "proto/bytes.h"
#include "proto/status.h"

#include <jansson.h>

enum {
    DOCUMENT_BYTES = 64 * MIB,
    DOCUMENT_DEPTH = 16,
    DOCUMENT_VALUES = 8 * MIB,
    DOCUMENT_LISTS = 2 * MIB,
    DOCUMENT_MEMBERS = 256 * KIB,
};

/* Parses a body within the limits above, which are checked before anything is allocated. A byte-order mark and
 * Latin-1 are accepted. Returns NULL on failure. */
json_t *document_read(struct slice text, struct failure *failure);

/* A value that document_write copies as it is. Jansson prints floats with digits that they do not have, and needs
 * ten times a list's size to hold it, so buffers' contents go this way. `text` must start with document_raw_open. */
void document_raw_open(struct bytes *text);
json_t *document_raw(const struct bytes *text);

void document_write(struct bytes *out, json_t *value);

/* A value as it is quoted in an error: its JSON, cut short. */
struct excerpt {
    char text[72];
};
struct excerpt document_excerpt(const json_t *value);
