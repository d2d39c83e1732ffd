/* Writes a file so that a failure leaves the old one whole. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

struct replacement {
    FILE *stream;
    char *path;
    char *temporary; /* NULL for a device or a pipe, which is written directly */
};

/* These die on failure. A file that exists keeps its mode. */
struct replacement replacement_open(const char *path, mode_t mode);
void replacement_commit(struct replacement *replacement);

/* Dies unless the file could be written. It leaves nothing behind. */
void replacement_check(const char *path);
