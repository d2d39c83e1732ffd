/* Host memory that a payload comes from or goes to: one run, or rows with gaps between them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct region {
    uint8_t *base;
    size_t row_size, rows, slices;
    size_t row_pitch, slice_pitch;
};

/* A region that is only read may be made of constant memory. */
struct region region_of_run(const void *base, size_t size);

/* The size without gaps. */
size_t region_size(const struct region *region);

/* The distance from the first byte to just past the last. */
size_t region_span(const struct region *region);

/* The place of the byte at a packed offset. `*run` is how many bytes follow it without a gap. */
uint8_t *region_at(const struct region *region, size_t offset, size_t *run);
