/* OpenCL's rules for images, for the worker and the ICD alike. */
#pragma once

#include "proto/commands.h"

/* Returns 0 if the two do not make a format. */
size_t image_pixel_size(cl_channel_order order, cl_channel_type data_type);

/* How many of a region's three dimensions an image of this type uses; 0 if it is no type of image. */
unsigned image_dimensions(cl_mem_object_type type);

/* Converts between OpenCL's description and an extent. */
void image_extent_of(const cl_image_desc *description, uint64_t extent[3]);
cl_image_desc image_description_of(const struct image_shape *shape);

/* The size of an image's packed pixels; 0 if its shape is not valid. */
uint64_t image_size(const struct image_shape *shape);

cl_int image_check_box(const struct image_shape *shape, const struct box *box, struct failure *failure);
