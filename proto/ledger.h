/* How the daemon starts a worker, and the page of memory that the two share.
 *
 * A worker starts in its own scratch folder with these descriptors open. Its arguments are the folder for the
 * driver's own cache, then any further paths that drivers must read. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WORKER_FD_COMMANDS = 3, /* frames from the daemon */
    WORKER_FD_CACHE,        /* frames to the daemon, to ask for artifacts */
    WORKER_FD_STREAMS,      /* the worker sends its seccomp listener, and gets each client's socket */
    WORKER_FD_LEDGER,
    WORKER_FD_END,
};

/* Exit statuses. 0 means that the session's client ended it. */
enum {
    WORKER_EXIT_SETUP = 64,
    WORKER_EXIT_SANDBOX,
    WORKER_EXIT_DEVICE_FAULT,
    WORKER_EXIT_LOADER = 127, /* a shared library is missing */
};

enum counter {
    COUNTER_LAUNCHES,
    COUNTER_BYTES_WRITTEN,
    COUNTER_BYTES_READ,
    COUNTER_CACHE_HITS, /* builds served from the worker's own programs */
    COUNTER_COUNT,
};

/* A kernel can write all of this. The daemon reads only the last group, and only as the session's own word. */
struct ledger {
    /* Set before the worker starts. */
    uint64_t memory_limit; /* 0: the device's memory */
    uint64_t devices;      /* a bit for each device that it may use */
    uint64_t largest_file; /* 0: any */
    uint32_t user, group;  /* to run as, if not 0 */
    bool sandboxed;

    /* The daemon raises it when the global cache is cleared. */
    _Atomic uint64_t cache_generation;

    _Atomic int64_t kernel_started_ns; /* of the kernel that has run longest, or 0 */
    _Atomic uint64_t memory_used;
    _Atomic uint64_t counters[COUNTER_COUNT];
};
