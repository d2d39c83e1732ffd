/* Zeroed host memory for mappings, aligned for any OpenCL type. Any thread. */
#pragma once

#include <stddef.h>

/* Returns NULL if memory is short. */
void *pages_new(size_t size);
void pages_free(void *pages, size_t size);
