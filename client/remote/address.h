/* Where a server is, and how to prove who is who. A connection string is
 * [http[s]://][TOKEN@]HOST[:PORT][/PATH][#pin=PIN], where PIN is the SHA-256 of the server's public key in base64url.
 */
#pragma once

#include "proto/bytes.h"
#include "proto/status.h"

struct address {
    char *url;       /* with no token, no pin and no final slash */
    char *authority; /* HOST:PORT */
    char *path;      /* "" unless the server lies under a proxy's prefix */
    char *token;     /* NULL if none is known */
    char *pin;       /* as libcurl takes it, or NULL */
};

/* The token is the first of: `token`, the string's own, TELECL_TOKEN, and that of the user's own daemon. */
cl_int address_parse(struct address *address, struct slice text, const char *token, struct failure *failure);
void address_free(struct address *address);

/* Takes the next connection string off a comma-separated list. Returns false at its end. */
bool address_next(struct slice *list, struct slice *text);
