/* What a driver says of a device. A worker asks once, and everybody else looks the answers up. */
#pragma once

#include "proto/commands.h"

/* A fact's name is that of clGetDeviceInfo or of clGetPlatformInfo. `data` is NULL if the driver gave no answer. */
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
