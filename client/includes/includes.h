/* Finds the files that a source includes on this machine's disk, so that they can travel with it.
 *
 * The server's compiler sees only what is sent, under names of our choosing: each #include that can be resolved is
 * rewritten to such a name. Conditionals are not evaluated, so a file that any branch names is sent. Any thread. */
#pragma once

#include "proto/commands.h"

struct includes_request {
    struct slice source;
    const char *path; /* of the source, if it is a file: it is named in the log, and its folder is searched first */
    const char *options;
    /* Headers that are given by name, and are searched before the disk. */
    const struct header *given;
    size_t given_count;
};

/* A recipe and the memory behind it. */
struct gathered {
    struct recipe recipe;
    struct bytes source, options, headers;
};

/* Free the result even after a failure. */
cl_int includes_gather(const struct includes_request *request, struct gathered *gathered, struct failure *failure);
void gathered_free(struct gathered *gathered);
