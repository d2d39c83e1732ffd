/* The files of one gathering, and how a name leads to one. Any thread. */
#pragma once

#include "client/includes/includes.h"

#include <sys/types.h>

struct file {
    size_t number;      /* its place among the files; the source is 0 */
    struct bytes place; /* its path, or the name that it was given under */
    struct bytes shown; /* the name that first led to it, for the log */
    bool is_given;
    struct bytes storage;
    struct slice text;
    dev_t device;
    ino_t inode;
    struct bytes directives;
    struct file *prev, *next;
};

struct files {
    const struct includes_request *request;
    struct slice folders; /* each with a NUL after it */
    struct file *list;
    size_t count, size;
    struct failure *failure; /* its status is 0 until something fails */
};

/* Starts the list with the source. */
void files_open(struct files *files);
void files_free(struct files *files);

/* Returns the file that a name in `includer` leads to, adding it to the list if it is new, or NULL. */
struct file *files_find(struct files *files, struct file *includer, const char *name, bool quoted);
