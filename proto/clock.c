/* Monotonic time and deadlines. Any thread. */
#include "proto/clock.h"

#include <limits.h>
#include <time.h>

int64_t clock_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

int64_t clock_deadline(int64_t patience_ns)
{
    return patience_ns > 0 ? clock_now_ns() + patience_ns : NEVER;
}

int clock_timeout_ms(int64_t deadline_ns)
{
    if (deadline_ns == NEVER)
        return -1;
    int64_t left_ms = (deadline_ns - clock_now_ns() + MILLISECOND_NS - 1) / MILLISECOND_NS;
    if (left_ms < 0)
        return 0;
    return left_ms > INT_MAX ? INT_MAX : (int)left_ms;
}

bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ns)
{
    struct timespec until = {.tv_sec = deadline_ns / SECOND_NS, .tv_nsec = deadline_ns % SECOND_NS};

    if (deadline_ns == NEVER)
        return pthread_cond_wait(condition, mutex) == 0;
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}
