/* The one codec: it walks a record's shape to encode, decode or print the record. */
#pragma once

#include "proto/bytes.h"
#include "proto/id.h"
#include "proto/status.h"

enum { CODEC_LARGEST_RECORD = 256 };

enum field_kind {
    FIELD_U32,
    FIELD_I32,
    FIELD_U64,
    FIELD_TRIPLE,
    FIELD_BYTES,
    FIELD_TEXT,
    FIELD_ID,
    FIELD_MAYBE_ID,
    FIELD_NEW_ID,
    FIELD_IDS,
    FIELD_LIST,
    FIELD_NESTED,
};

typedef const struct shape *(*shape_getter)(void);

struct field {
    const char *name;
    enum field_kind kind;
    enum object_type type; /* of an id */
    size_t offset, size;   /* of the member */
    uint32_t bound;        /* the largest number, or the most bytes */
    shape_getter shape;    /* of a list's items, or of a nested record */
};

struct shape {
    const char *name;
    const struct field *fields;
    size_t count;
};

/* Checks each field of a record against its bound. */
cl_int codec_check(const struct shape *shape, const void *record, struct failure *failure);

/* Appends a record. Appending several makes a list. NULL text travels as "". */
void codec_encode(struct bytes *out, const struct shape *shape, const void *record);

/* Takes one record off the front of `in`. Its slices and texts point into `in`. Fails with STATUS_PROTOCOL if the
 * bytes are no such record, and as codec_check does if a field is past its bound. */
cl_int codec_decode(struct slice *in, const struct shape *shape, void *record, struct failure *failure);

/* Whether `in` is exactly one record within its bounds. */
bool codec_parse(struct slice in, const struct shape *shape, void *record);

/* Takes the next item off a list, or returns false at its end. */
bool codec_next(struct slice *list, const struct shape *shape, void *item);
size_t codec_count(struct slice list, const struct shape *shape);

/* Appends " name=value" for each field. Bytes and lists show only their size. */
void codec_print(struct bytes *out, const struct shape *shape, const void *record);
