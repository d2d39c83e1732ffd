/* Addresses in strided host memory. Any thread. */
#include "proto/region.h"

#include "proto/bytes.h"

struct region region_of_run(const void *base, size_t size)
{
    return (struct region){slice_writable((struct slice){base, size}), size, 1, 1, size, size};
}

size_t region_size(const struct region *region)
{
    return region->row_size * region->rows * region->slices;
}

size_t region_span(const struct region *region)
{
    if (!region_size(region))
        return 0;
    return (region->slices - 1) * region->slice_pitch + (region->rows - 1) * region->row_pitch + region->row_size;
}

uint8_t *region_at(const struct region *region, size_t offset, size_t *run)
{
    if (region_span(region) == region_size(region)) {
        *run = region_size(region) - offset;
        return region->base + offset;
    }
    size_t row = offset / region->row_size, column = offset % region->row_size;
    *run = region->row_size - column;
    return region->base + row / region->rows * region->slice_pitch + row % region->rows * region->row_pitch + column;
}
