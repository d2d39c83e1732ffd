/* Borrowed and owned runs of bytes. Any thread. */
#include "proto/bytes.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FIRST_CAPACITY = 256 };

struct slice slice_of_text(const char *text)
{
    return (struct slice){text, text ? strlen(text) : 0};
}

struct slice slice_of(const struct bytes *bytes)
{
    return (struct slice){bytes->data, bytes->size};
}

bool slice_equals(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

void *slice_writable(struct slice slice)
{
    union {
        const void *constant;
        void *variable;
    } pointer = {slice.data};

    return pointer.variable;
}

struct slice slice_without_mark(struct slice text)
{
    const struct slice mark = {"\xef\xbb\xbf", 3};

    if (text.size >= mark.size && slice_equals((struct slice){text.data, mark.size}, mark))
        return (struct slice){(const char *)text.data + mark.size, text.size - mark.size};
    return text;
}

struct slice slice_trim(struct slice text)
{
    text = slice_without_mark(text);
    const unsigned char *data = text.data;

    while (text.size && isspace(data[text.size - 1]))
        text.size--;
    for (; text.size && isspace(*data); text.size--)
        data++;
    return (struct slice){data, text.size};
}

uint64_t slice_checksum(struct slice slice)
{
    const uint8_t *data = slice.data;
    uint64_t sum = UINT64_C(0xcbf29ce484222325);

    for (size_t i = 0; i < slice.size; i++)
        sum = (sum ^ data[i]) * UINT64_C(0x100000001b3);
    return sum;
}

uint8_t *bytes_reserve(struct bytes *bytes, size_t more)
{
    if (bytes->failed || more > SIZE_MAX / 4 - bytes->size) {
        bytes->failed = true;
        return NULL;
    }
    if (!bytes->data || bytes->size + more > bytes->capacity) {
        size_t capacity = bytes->capacity ? bytes->capacity * 2 : FIRST_CAPACITY;
        if (capacity < bytes->size + more)
            capacity = bytes->size + more;
        uint8_t *data = realloc(bytes->data, capacity);
        if (!data) {
            bytes->failed = true;
            return NULL;
        }
        bytes->data = data;
        bytes->capacity = capacity;
    }
    return bytes->data + bytes->size;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    uint8_t *end = size ? bytes_reserve(bytes, size) : NULL;

    if (!end)
        return;
    memcpy(end, data, size);
    bytes->size += size;
}

void bytes_add_slice(struct bytes *bytes, struct slice slice)
{
    bytes_add(bytes, slice.data, slice.size);
}

void bytes_add_text(struct bytes *bytes, const char *text)
{
    bytes_add_slice(bytes, slice_of_text(text));
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        bytes->failed = true;
        return;
    }
    bytes_add(bytes, text, (size_t)length);
    free(text);
}

bool bytes_add_file(struct bytes *bytes, const char *path, size_t most)
{
    FILE *file = fopen(path, "re");
    struct stat status;
    size_t start = bytes->size;

    if (!file)
        return false;
    size_t stated = fstat(fileno(file), &status) ? 0 : (size_t)status.st_size, step = stated + BUFSIZ;
    while (stated <= most && bytes->size - start <= most && !feof(file) && !ferror(file) && bytes_reserve(bytes, step))
        bytes->size += fread(bytes->data + bytes->size, 1, step, file);
    int error = stated > most || bytes->size - start > most ? EFBIG : feof(file) ? 0 : errno;
    fclose(file);
    errno = error;
    return !error;
}

const char *bytes_text(struct bytes *bytes)
{
    uint8_t *end = bytes->size ? bytes_reserve(bytes, 1) : NULL;

    if (!end)
        return "";
    *end = '\0';
    return (const char *)bytes->data;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
