/* Host memory that bytes pass through on their way to or from a device. For a GPU it is pinned, which is several
 * times faster; when the pinned slots are all in use, or the device is the host, it comes from the heap. */
#pragma once

#include "server/worker/device.h"

enum { STAGING_PIECE = 1 * MIB };

struct slot {
    struct staging *staging;
    uint8_t *data;
    size_t size;        /* in use */
    struct slot **home; /* the free list of a pinned slot */
    struct slot *next;
};

enum { STAGING_SMALL_SLOTS = 64, STAGING_LARGE_SLOTS = 12 };

struct staging {
    struct object object;
    cl_command_queue queue;
    cl_mem pinned;
    uint8_t *mapped;
    struct slot slots[STAGING_SMALL_SLOTS + STAGING_LARGE_SLOTS];
    struct slot *free_small, *free_large;
};

struct staging *staging_new(cl_context context, const struct device *device);

/* Whether a transfer that can wait should do so, because too much is staged already. */
bool staging_is_crowded(const struct worker *worker);

/* Returns a slot of `size` bytes, at most STAGING_PIECE, or NULL if memory is short. */
struct slot *staging_take(struct staging *staging, size_t size);
void staging_return(struct slot *slot);
