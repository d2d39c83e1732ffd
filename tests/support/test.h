/* cmocka, and what it needs included first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#include <cmocka.h>
/* clang-format on */

#include <string.h>

/* proto/status.h has a function of this name, and fail_msg is defined by it. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#define assert_contains(text, part)                                                                                    \
    do {                                                                                                               \
        const char *whole_ = (text);                                                                                   \
        if (!strstr(whole_, part))                                                                                     \
            fail_msg("\"%s\" is not in \"%s\"", part, whole_);                                                         \
    } while (0)

/* A seeded generator, so that every run of a property test is the same. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t bound)
{
    return (size_t)(random_next(seed) % bound);
}

static inline void random_fill(uint64_t *seed, void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = random_next(seed);

        memcpy((uint8_t *)memory + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
    }
}
