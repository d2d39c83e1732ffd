/* Times benchmark cases. */
#include "tests/bench/measure.h"

#include "proto/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 50000, FEWEST_SAMPLES = 7, CASE_US = 800000 };

const char BENCH_SOURCE[] = "kernel void bump(global uint *v, uint by) { v[get_global_id(0)] += by; }\n"
                            "kernel void join(global const uint *a, global const uint *b, global uint *c)\n"
                            "{ size_t i = get_global_id(0); c[i] = a[i] + b[i]; }\n";

double measure_now_us(void)
{
    return (double)clock_now_ns() / (double)MICROSECOND_NS;
}

void measure_check(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(EXIT_FAILURE);
}

uint32_t *measure_noise(int slot, size_t size)
{
    static uint32_t *slots[2];
    uint32_t state = 1;

    free(slots[slot]);
    slots[slot] = malloc(size);
    MUST(slots[slot] != NULL);
    for (size_t i = 0; i < size / sizeof state; i++)
        slots[slot][i] = state = state * 1664525 + 1013904223;
    return slots[slot];
}

const char *measure_fresh_source(void)
{
    static char source[128];

    snprintf(source, sizeof source, "kernel void fresh(global ulong *v) { v[get_global_id(0)] *= %lldUL; }",
             (long long)clock_now_ns());
    return source;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_us(void (*work)(void))
{
    static double samples[MOST_SAMPLES];
    size_t count = 0;

    work();
    for (double end = measure_now_us() + CASE_US;
         count < FEWEST_SAMPLES || (count < MOST_SAMPLES && measure_now_us() < end);) {
        double start = measure_now_us();

        work();
        samples[count++] = measure_now_us() - start;
    }
    qsort(samples, count, sizeof *samples, ascending);
    return samples[count / 2];
}

static bool is_wanted(const char *name, char *const *names)
{
    for (char *const *wanted = names; *wanted; wanted++)
        if (strcmp(*wanted, name) == 0)
            return true;
    return !names[0];
}

void measure_cases(const struct bench_case *cases, size_t count, char *const *names)
{
    for (const struct bench_case *each = cases; each < cases + count; each++) {
        if (!is_wanted(each->name, names))
            continue;
        if (each->set_up)
            each->set_up(each->mebibytes * BENCH_MIB);
        printf("%s %.2f\n", each->name, median_us(each->work) / (each->per ? each->per : 1));
        fflush(stdout);
    }
}
