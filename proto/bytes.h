/* Borrowed and owned runs of bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that somebody else owns. */
struct slice {
    const void *data;
    size_t size;
};

/* A growing buffer; all zeros is an empty one. After a failed allocation it ignores additions and `failed` stays
 * set, so a caller checks once, at the end. */
struct bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

struct slice slice_of_text(const char *text);
struct slice slice_of(const struct bytes *bytes);
bool slice_equals(struct slice a, struct slice b);

/* For interfaces that only read, yet take a pointer that is not const. */
void *slice_writable(struct slice slice);

/* Text without the UTF-8 byte-order mark that some editors put first. */
struct slice slice_without_mark(struct slice text);

/* Text without that, and without the white space around it. */
struct slice slice_trim(struct slice text);

/* FNV-1a. It finds accidental damage; it is no defence against a forger. */
uint64_t slice_checksum(struct slice slice);

/* Makes room for `more` bytes past the end and returns that place, or NULL. The size does not change. */
uint8_t *bytes_reserve(struct bytes *bytes, size_t more);

void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_slice(struct bytes *bytes, struct slice slice);
void bytes_add_text(struct bytes *bytes, const char *text);
void bytes_printf(struct bytes *bytes, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends a file or a pipe of at most `most` bytes. Returns false with errno set. */
bool bytes_add_file(struct bytes *bytes, const char *path, size_t most);

/* The contents as a C string, valid until the next change. Never NULL. */
const char *bytes_text(struct bytes *bytes);

/* Frees the memory and leaves an empty buffer. */
void bytes_free(struct bytes *bytes);
