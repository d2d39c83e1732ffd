/* Time that has passed. */
#pragma once

#include <time.h>

/* Seconds from some fixed moment. */
static inline double stopwatch_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
