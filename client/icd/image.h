/* Images. Any thread. */
#pragma once

#include "client/icd/memory.h"

void image_formats_free(struct image_formats_known *known);

/* Reads and checks a command's origin and region. */
bool image_read_box(cl_mem image, const size_t *origin, const size_t *region, struct box *box);

/* Host memory of a box's size at `base`, with OpenCL's pitches, of which 0 means packed. */
struct region image_region(cl_mem image, const struct box *box, const void *base, size_t row_pitch, size_t slice_pitch);

/* Whether such pitches leave room for the box. */
bool image_region_is_valid(const struct region *region);
