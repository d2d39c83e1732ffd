/* Bearer tokens: the admin's, and the named ones in the token file. Only digests are kept. Any thread. */
#pragma once

#include "server/daemon/daemon.h"
#include "server/daemon/digest.h"

#include <jansson.h>

enum { TOKEN_NAME_LENGTH = 64 };

/* 0 leaves a limit to the daemon's option. */
struct token_limits {
    uint64_t memory, sessions;
    int64_t kernel_timeout_ns;
    uint64_t devices; /* a bit for each that is allowed */
};

/* What a token's HTTP requests are using. */
struct token_load {
    _Atomic uint64_t requests, json_bytes;
};

/* A token stays in memory until the daemon ends, so pointers to it need no counting. */
struct token {
    char name[TOKEN_NAME_LENGTH + 1];
    struct digest digest;
    struct token_limits limits;
    int64_t created;
    bool is_admin;
    atomic_bool revoked;
    struct token_load *load;
};

cl_int tokens_open(struct daemon *daemon, struct failure *failure);
const struct token *tokens_admin(const struct tokens *tokens);

/* Returns the live token with this secret, or NULL. */
const struct token *tokens_find(struct tokens *tokens, struct slice secret);

/* Takes up changes that other nodes have made to the file. */
void tokens_refresh(struct tokens *tokens);

/* `secret` gets the only copy of the new token's. */
cl_int tokens_create(struct tokens *tokens, const char *name, const struct token_limits *limits, struct bytes *secret,
                     const struct token **created, struct failure *failure);
cl_int tokens_revoke(struct tokens *tokens, const char *name, struct failure *failure);

/* A token's name, age and limits, and the list of those for every live named token. */
json_t *token_json(const struct token *token);
json_t *tokens_json(struct tokens *tokens);

/* The file that holds the admin token, or NULL if the environment gave it. */
const char *tokens_admin_file(const struct tokens *tokens);

bool token_allows_device(const struct token *token, uint32_t device);

/* The stricter of a token's limit and the daemon's, where 0 is none. */
uint64_t stricter_limit(uint64_t a, uint64_t b);

/* Whether a name is safe in a path, a URL or a label. */
bool name_is_plain(const char *name);
