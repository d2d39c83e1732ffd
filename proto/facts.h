/* What a driver says of a device. A worker asks once, and everybody else looks the answers up. */
#pragma once

#include "proto/commands.h"

/* A fact's name is that of clGetDeviceInfo, of clGetPlatformInfo, or one of these. */
enum {
    /* Then + access * FACT_IMAGE_TYPE_COUNT + the image type's distance from CL_MEM_OBJECT_IMAGE2D. */
    FACT_IMAGE_FORMATS = 0x10000,
    FACT_IMAGE_TYPE_COUNT = 6,
    FACT_IMAGE_ACCESS_COUNT = 4,
};

/* `data` is NULL if the driver gave no answer. */
struct slice facts_find(struct slice facts, uint32_t name);

/* The `index`th number of a fact, or 0. */
uint64_t facts_number_at(struct slice facts, uint32_t name, size_t index);
uint64_t facts_number(struct slice facts, uint32_t name);

/* Points into `facts`, or is "". */
const char *facts_text(struct slice facts, uint32_t name);

/* Appends what must be equal for two devices to run each other's binaries. */
void facts_identify(struct slice facts, struct bytes *out);

/* "gpu", "cpu" or "accelerator". */
const char *facts_type_name(struct slice facts);
