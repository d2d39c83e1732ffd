/* SHA-256 digests and random names, as lower-case hex. Any thread. */
#pragma once

#include "proto/bytes.h"

enum { DIGEST_LENGTH = 64 };

struct digest {
    char hex[DIGEST_LENGTH + 1];
};

/* The digest of the parts, one after another. */
struct digest digest_of(const struct slice *parts, size_t count);

/* As many unguessable digits. */
struct digest digest_random(void);

bool digest_is_hex(const char *text);
