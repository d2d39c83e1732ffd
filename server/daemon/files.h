/* The daemon's dealings with files. Functions that return false leave errno set. Any thread. */
#pragma once

#include "proto/bytes.h"

#include <limits.h>
#include <sys/types.h>

struct path {
    char text[PATH_MAX];
};

/* A path that is too long comes out empty. */
struct path path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes a folder, and those above it. */
bool files_make_folder(const char *path, mode_t mode);

/* Replaces a file, for its owner alone, in one step. With `durable`, it survives a power cut too. */
bool files_replace(const char *path, struct slice contents, bool durable);

/* Empties a folder, removes it, or measures the disk that it takes. A worker may be changing it meanwhile, and
 * may have made it hostile: a tree too deep to measure counts as UINT64_MAX bytes. */
void files_empty_folder(const char *path);
void files_remove_folder(const char *path);
uint64_t files_measure_folder(const char *path);
