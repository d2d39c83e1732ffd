/* Monotonic time and deadlines, in nanoseconds. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
#define NEVER INT64_MAX

int64_t clock_now_ns(void);

/* The deadline `patience_ns` from now. No patience at all means NEVER. */
int64_t clock_deadline(int64_t patience_ns);

/* A deadline as the time-out of poll(). */
int clock_timeout_ms(int64_t deadline_ns);

/* Waits on a condition. Returns false once the deadline has passed. */
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ns);
