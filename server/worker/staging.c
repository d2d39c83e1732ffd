/* Staging memory. Executor's thread. */
#include "server/worker/staging.h"

#include <stdlib.h>

enum {
    SMALL_SLOT = BOUND_INLINE_PAYLOAD,
    PINNED_SIZE = STAGING_SMALL_SLOTS * SMALL_SLOT + STAGING_LARGE_SLOTS * STAGING_PIECE,
    /* This much may be received ahead of a busy device. */
    CROWDED_HEAP = 256 * MIB,
};

static void staging_destroy(struct object *object)
{
    struct staging *staging = (struct staging *)object;

    if (staging->mapped)
        clEnqueueUnmapMemObject(staging->queue, staging->pinned, staging->mapped, 0, NULL, NULL);
    if (staging->pinned)
        clReleaseMemObject(staging->pinned);
    if (staging->queue)
        clReleaseCommandQueue(staging->queue);
}

static void pin(struct staging *staging, cl_context context, cl_device_id device)
{
    staging->queue = clCreateCommandQueue(context, device, 0, NULL);
    staging->pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, PINNED_SIZE, NULL, NULL);
    if (staging->queue && staging->pinned)
        staging->mapped = clEnqueueMapBuffer(staging->queue, staging->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                             PINNED_SIZE, 0, NULL, NULL, NULL);

    uint8_t *place = staging->mapped;
    for (size_t i = 0; place && i < COUNT_OF(staging->slots); i++) {
        bool small = i < STAGING_SMALL_SLOTS;
        struct slot *slot = &staging->slots[i];

        *slot = (struct slot){
            .staging = staging, .data = place, .home = small ? &staging->free_small : &staging->free_large};
        LL_PREPEND(*slot->home, slot);
        place += small ? SMALL_SLOT : STAGING_PIECE;
    }
}

struct staging *staging_new(cl_context context, const struct device *device)
{
    struct staging *staging = object_new(device->object.worker, sizeof *staging, NULL, staging_destroy);

    if (staging && !device->is_host)
        pin(staging, context, device->handle);
    return staging;
}

bool staging_is_crowded(const struct worker *worker)
{
    /* Waiting for the device is safe only if the device does not wait for the client. */
    return worker->heap_staged >= CROWDED_HEAP && !worker->open_user_events;
}

struct slot *staging_take(struct staging *staging, size_t size)
{
    struct worker *worker = staging->object.worker;
    struct slot *slot = size <= SMALL_SLOT ? staging->free_small : staging->free_large;

    if (slot) {
        *slot->home = slot->next;
    } else {
        if (worker->heap_staged > CROWDED_HEAP + worker->memory_limit || !(slot = malloc(sizeof *slot + size)))
            return NULL;
        *slot = (struct slot){.staging = staging, .data = (uint8_t *)(slot + 1)};
        worker->heap_staged += size;
    }
    slot->size = size;
    object_hold(&staging->object);
    return slot;
}

void staging_return(struct slot *slot)
{
    struct staging *staging = slot->staging;

    if (slot->home) {
        LL_PREPEND(*slot->home, slot);
    } else {
        staging->object.worker->heap_staged -= slot->size;
        free(slot);
    }
    object_drop(&staging->object);
}
