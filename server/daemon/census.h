/* What a worker and the processes that it has started are using, as the operating system tells it. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct census {
    uint64_t processes, tasks;
    uint64_t memory;   /* in RAM or in swap */
    uint64_t nameless; /* bytes in open files that have been removed */
};

/* Counting the whole process group takes a look at every process of the machine. */
struct census census_take(pid_t worker, bool whole_group);

/* The processor time of the worker itself. It costs next to nothing. */
int64_t census_processor_ns(pid_t worker);
