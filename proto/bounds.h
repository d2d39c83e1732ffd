/* Every limit that both ends of a connection know. docs/limits.md states them for users. */
#pragma once

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,

    BOUND_NAME = 4 * KIB,
    BOUND_SOURCE = 16 * MIB,
    BOUND_OPTIONS = 64 * KIB,
    BOUND_HEADER_BYTES = 32 * MIB,
    BOUND_HEADERS = 4096,
    BOUND_LOG = 1 * MIB,
    BOUND_BINARY = 128 * MIB,
    BOUND_SIGNATURE = 16 * MIB,
    BOUND_PRINTF = 16 * MIB,
    BOUND_FACTS = 4 * MIB,
    BOUND_ARGUMENT_BYTES = 128 * KIB,
    BOUND_PATTERN = 128,
    BOUND_RANGES = 65536,
    BOUND_IDS = 65536,
    BOUND_DEVICES = 64,
    BOUND_OBJECTS = 1000000,
    BOUND_QUEUES = 1024,
    BOUND_NUMBERED_QUEUES = 8,

    /* Any device can make a buffer of twice this, so a client need not wait to hear of one. */
    BOUND_SURE_ALLOCATION = 16 * MIB,

    BOUND_RESULT = BOUND_BINARY + BOUND_SIGNATURE + 2 * BOUND_LOG,
    BOUND_FRAME = BOUND_RESULT + BOUND_PRINTF + KIB,
    /* A payload up to this size is copied along with its frame; a larger one is streamed. */
    BOUND_INLINE_PAYLOAD = 64 * KIB,
};
