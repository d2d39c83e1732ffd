/* The contents of an argument, and the forms in which they come and go. Functions here die on failure. */
#pragma once

#include <stdio.h>
#include <telecl.h>

enum { MOST_DIMENSIONS = 32 };

struct shape {
    size_t lengths[MOST_DIMENSIONS], count;
};

/* Elements as a kernel lays them out. */
struct array {
    const telecl_type *type; /* NULL for a struct's bytes */
    const char *data;
    size_t size;
    struct shape shape; /* of the .npy that it came from; it has no dimensions otherwise */
    /* What to free or unmap. */
    char *memory;
    size_t capacity;
    bool is_mapped;
};

/* Bytes that are being read, and the name to blame. */
struct input {
    const char *name, *data;
    size_t size;
};

/* Gives an array that has only its size its memory. */
void array_allocate(struct array *array);
void array_free(struct array *array);

/* Makes room for one more scalar, and returns its place. A vector of 3 gets its fourth by itself. */
void *array_add_scalar(struct array *array);

/* Scalars, without the fourths of vectors of 3. */
size_t array_scalar_count(const struct array *array);
const void *array_scalar(const struct array *array, size_t index);

/* Reads FILE, text:FILE or raw:FILE into an array that has only its type. */
void array_load(struct array *array, const char *operand);

/* Writes the form that the path's ending names. */
void array_save(const struct array *array, const char *path);

bool npy_is(struct input input);
void npy_read(struct array *array, struct input input);
void npy_write(const struct array *array, FILE *stream);

void numbers_read(struct array *array, struct input input);

/* Whether text has only numbers and what stands between them. */
bool numbers_are(struct input input);

enum notation { NOTATION_LINE, NOTATION_JSON, NOTATION_TXT, NOTATION_CSV, NOTATION_TSV };

/* The last three put a vector, or a row of the array's shape, on each line. */
void numbers_write(const struct array *array, enum notation notation, FILE *stream);
