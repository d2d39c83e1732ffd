/* uthash and utlist, set up so that a failed allocation never ends the process. */
#pragma once

#include <stddef.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* Whether the last HASH_ADD of `item` found the memory that it needed. */
#define HASH_ADDED(item) ((item)->hh.tbl != NULL)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
