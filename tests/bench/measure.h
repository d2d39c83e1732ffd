/* What the benchmark programs share. Each prints one line, "NAME MICROSECONDS", for each case that it is asked for,
 * and exits non-zero if a result is wrong. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BENCH_MIB = 1 << 20, BENCH_SMALL = 1024, BENCH_BURST = 5000, BENCH_CHAIN = 20, BENCH_CROWD = 100000 };

extern const char BENCH_SOURCE[];

struct bench_case {
    const char *name;
    void (*work)(void);
    size_t mebibytes; /* passed to the set-up, for a bulk case */
    unsigned per;     /* operations in one call of `work`, if more than 1 */
    void (*set_up)(size_t size);
};

/* Runs the cases that `names` lists, or all if it is empty, and prints each one's median. */
void measure_cases(const struct bench_case *cases, size_t count, char *const *names);

double measure_now_us(void);

/* Returns memory that holds incompressible bytes. The next call frees it, slot by slot. */
uint32_t *measure_noise(int slot, size_t size);

/* Source that no cache has seen, valid until the next call. */
const char *measure_fresh_source(void);

#define MUST(condition) measure_check(condition, #condition, __FILE__, __LINE__)
void measure_check(bool holds, const char *text, const char *file, int line);
