/* Bulk bytes between a socket and a device. On a CPU device a plain range is mapped, and the socket reads or writes
 * the buffer itself. Everything else goes piece by piece through staging memory, so the network and the device's
 * copy overlap. */
#pragma once

#include "server/worker/memory.h"

/* Walks a box in pieces that are boxes themselves. */
struct cursor {
    struct box box;
    uint64_t unit; /* bytes per step in x */
    uint64_t done, size;
};

struct cursor cursor_new(const struct memory *memory, const struct box *box);

/* Returns the next piece, of at most `most` bytes, and its size. It does not advance. */
struct box cursor_peek(const struct cursor *cursor, uint64_t most, size_t *size);

/* Writes the call's payload to a box. A payload that is still to come is taken by upload_continue. */
cl_int upload_begin(struct call *call, struct memory *memory, const struct box *box);
enum io upload_continue(struct connection *connection);
void upload_end(struct connection *connection);

/* Sends a box to the caller when the queue gets there. */
cl_int download_begin(struct call *call, struct memory *memory, const struct box *box);
