/* Tokens, and the file that holds them. The file is the truth: a change is made to it under a lock that other
 * nodes respect, and is then read back. Any thread. */
#include "server/daemon/tokens.h"

#include "proto/clock.h"
#include "proto/containers.h"
#include "server/daemon/log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_VERSION = 1, MOST_TOKENS = 10000, LONGEST_SECRET = 1024, SECRET_DIGITS = 48 };

struct entry {
    struct token token;
    struct token_load load;
    bool listed;
    UT_hash_handle hh;
};

struct tokens {
    struct token admin;
    struct token_load admin_load;
    struct path admin_file; /* empty if the environment gave the token */
    struct path file;

    /* Held while the file is read or changed. It guards `seen`. */
    pthread_mutex_t file_mutex;
    struct stat seen;

    pthread_mutex_t mutex;
    struct entry *entries; /* by digest, revoked ones included */
};

bool name_is_plain(const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)name[i]) && (i == 0 || !strchr("._@-", name[i])))
            return false;
    return length >= 1 && length <= TOKEN_NAME_LENGTH;
}

uint64_t stricter_limit(uint64_t a, uint64_t b)
{
    return a && (!b || a < b) ? a : b;
}

bool token_allows_device(const struct token *token, uint32_t device)
{
    return !token->limits.devices || token->limits.devices >> device & 1;
}

json_t *token_json(const struct token *token)
{
    const struct token_limits *limits = &token->limits;
    json_t *devices = json_array();

    for (uint32_t i = 0; i < BOUND_DEVICES; i++)
        if (limits->devices >> i & 1)
            json_array_append_new(devices, json_sprintf("%u", i));
    return json_pack("{ss sI sI sI sf so}", "name", token->name, "created", (json_int_t)token->created, "memory",
                     (json_int_t)limits->memory, "sessions", (json_int_t)limits->sessions, "kernel_timeout",
                     (double)limits->kernel_timeout_ns / (double)SECOND_NS, "devices", devices);
}

static bool token_from_json(json_t *stored, struct token *token)
{
    json_int_t created = 0, memory = 0, sessions = 0;
    json_t *devices = NULL, *device;
    const char *name, *digest;
    double timeout = 0;
    size_t i;

    if (json_unpack(stored, "{ss ss s?I s?I s?I s?F s?o}", "name", &name, "sha256", &digest, "created", &created,
                    "memory", &memory, "sessions", &sessions, "kernel_timeout", &timeout, "devices", &devices) ||
        !name_is_plain(name) || !digest_is_hex(digest) || memory < 0 || sessions < 0 || timeout < 0 || timeout > 1e9)
        return false;
    *token =
        (struct token){.created = created,
                       .limits = {(uint64_t)memory, (uint64_t)sessions, (int64_t)(timeout * (double)SECOND_NS), 0}};
    snprintf(token->name, sizeof token->name, "%s", name);
    memcpy(token->digest.hex, digest, sizeof token->digest.hex);
    json_array_foreach (devices, i, device) {
        unsigned long index = json_is_string(device) ? strtoul(json_string_value(device), NULL, 10) : BOUND_DEVICES;

        if (index >= BOUND_DEVICES)
            return false;
        token->limits.devices |= UINT64_C(1) << index;
    }
    return !devices || json_is_array(devices);
}

/* Returns the file's document, checked, or NULL. Needs `file_mutex`. */
static json_t *read_file(struct tokens *tokens, struct failure *failure)
{
    json_t *document, *list, *stored;
    json_error_t error;
    struct token token;
    int version;
    size_t i;

    if (stat(tokens->file.text, &tokens->seen) && errno == ENOENT) {
        tokens->seen = (struct stat){0};
        return json_pack("{si s[]}", "version", FILE_VERSION, "tokens");
    }
    if (!(document = json_load_file(tokens->file.text, JSON_REJECT_DUPLICATES, &error)) ||
        json_unpack_ex(document, &error, 0, "{si so}", "version", &version, "tokens", &list))
        fail(failure, STATUS_INTERNAL, "%s, line %d: %s", tokens->file.text, error.line, error.text);
    else if (version != FILE_VERSION || !json_is_array(list))
        fail(failure, STATUS_INTERNAL, "%s is no token file of version %d", tokens->file.text, FILE_VERSION);
    else {
        json_array_foreach (list, i, stored)
            if (!token_from_json(stored, &token))
                break;
        if (i == json_array_size(list))
            return document;
        fail(failure, STATUS_INTERNAL, "%s: tokens[%zu] is malformed", tokens->file.text, i);
    }
    json_decref(document);
    return NULL;
}

/* Needs `mutex`. */
static struct entry *find_entry(const struct tokens *tokens, const struct digest *digest)
{
    struct entry *entry;

    HASH_FIND(hh, tokens->entries, digest->hex, DIGEST_LENGTH, entry);
    return entry;
}

/* Needs `mutex`. */
static void adopt_token(struct tokens *tokens, const struct token *token)
{
    struct entry *entry = find_entry(tokens, &token->digest);

    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->token = *token;
        entry->token.load = &entry->load;
        HASH_ADD(hh, tokens->entries, token.digest.hex, DIGEST_LENGTH, entry);
    }
    if (entry)
        entry->listed = true;
}

static void adopt(struct tokens *tokens, const json_t *document)
{
    struct token token;
    json_t *stored;
    size_t i;

    pthread_mutex_lock(&tokens->mutex);
    json_array_foreach (json_object_get(document, "tokens"), i, stored)
        if (token_from_json(stored, &token))
            adopt_token(tokens, &token);
    for (struct entry *entry = tokens->entries; entry; entry = entry->hh.next) {
        entry->token.revoked = !entry->listed;
        entry->listed = false;
    }
    pthread_mutex_unlock(&tokens->mutex);
}

/* Needs `file_mutex`. */
static cl_int load(struct tokens *tokens, struct failure *failure)
{
    json_t *document = read_file(tokens, failure);

    if (!document)
        return failure->status;
    adopt(tokens, document);
    json_decref(document);
    return CL_SUCCESS;
}

void tokens_refresh(struct tokens *tokens)
{
    struct failure failure;
    struct stat now = {0};

    pthread_mutex_lock(&tokens->file_mutex);
    stat(tokens->file.text, &now);
    bool changed = now.st_ino != tokens->seen.st_ino || now.st_size != tokens->seen.st_size ||
                   memcmp(&now.st_mtim, &tokens->seen.st_mtim, sizeof now.st_mtim) != 0;
    if (changed && load(tokens, &failure))
        log_event("token_file_ignored", "detail", failure.detail, NULL);
    pthread_mutex_unlock(&tokens->file_mutex);
}

static size_t index_of_name(const json_t *list, const char *name)
{
    const json_t *stored;
    size_t i;

    json_array_foreach (list, i, stored)
        if (strcmp(json_string_value(json_object_get(stored, "name")), name) == 0)
            break;
    return i;
}

/* Adds `token` to a list, or removes the one of this name if that is NULL. */
static cl_int edit_list(json_t *list, const char *name, const struct token *token, struct failure *failure)
{
    size_t index = index_of_name(list, name);

    if (!token)
        return json_array_remove(list, index)
                   ? fail(failure, STATUS_NOT_FOUND, "name: there is no token \"%.64s\"", name)
                   : CL_SUCCESS;
    if (index < json_array_size(list) || strcmp(name, "admin") == 0)
        return fail(failure, STATUS_CONFLICT, "name: a token \"%s\" exists", name);
    if (json_array_size(list) >= MOST_TOKENS)
        return fail(failure, STATUS_TOO_LARGE, "there are %d tokens already", MOST_TOKENS);
    json_t *stored = token_json(token);
    if (json_object_set_new(stored, "sha256", json_string(token->digest.hex)) | json_array_append_new(list, stored))
        return fail_for_memory(failure);
    return CL_SUCCESS;
}

static cl_int edit_locked_file(struct tokens *tokens, const char *name, const struct token *token,
                               struct failure *failure)
{
    json_t *document = read_file(tokens, failure);
    cl_int status = document ? edit_list(json_object_get(document, "tokens"), name, token, failure) : failure->status;
    char *text = status ? NULL : json_dumps(document, JSON_INDENT(2));

    if (!status && (!text || !files_replace(tokens->file.text, slice_of_text(text), true)))
        status = fail(failure, STATUS_UNAVAILABLE, "cannot write the token file: %s", strerror(errno));
    free(text);
    json_decref(document);
    struct failure ignored;
    load(tokens, &ignored);
    return status;
}

/* The wait for another node holds no mutex, so it holds up no request. */
static cl_int edit_file(struct tokens *tokens, const char *name, const struct token *token, struct failure *failure)
{
    int lock = open(path_format("%s.lock", tokens->file.text).text, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    cl_int status;

    if (lock < 0 || flock(lock, LOCK_EX)) {
        status = fail(failure, STATUS_UNAVAILABLE, "cannot lock the token file: %s", strerror(errno));
    } else {
        pthread_mutex_lock(&tokens->file_mutex);
        status = edit_locked_file(tokens, name, token, failure);
        pthread_mutex_unlock(&tokens->file_mutex);
    }
    if (lock >= 0)
        close(lock);
    return status;
}

static void make_secret(struct bytes *secret)
{
    bytes_printf(secret, "%.*s", SECRET_DIGITS, digest_random().hex);
}

cl_int tokens_create(struct tokens *tokens, const char *name, const struct token_limits *limits, struct bytes *secret,
                     const struct token **created, struct failure *failure)
{
    struct token token = {.limits = *limits, .created = time(NULL)};

    if (!name_is_plain(name))
        return fail(failure, STATUS_BAD_REQUEST,
                    "name: \"%.100s\" must be 1 to %d letters, digits and \"._@-\", and start with a letter or digit",
                    name, TOKEN_NAME_LENGTH);
    make_secret(secret);
    if (secret->failed)
        return fail_for_memory(failure);
    snprintf(token.name, sizeof token.name, "%s", name);
    token.digest = digest_of(&(struct slice){secret->data, secret->size}, 1);
    if (edit_file(tokens, name, &token, failure))
        return failure->status;
    *created = tokens_find(tokens, slice_of(secret));
    return *created ? CL_SUCCESS : fail_for_memory(failure);
}

cl_int tokens_revoke(struct tokens *tokens, const char *name, struct failure *failure)
{
    return edit_file(tokens, name, NULL, failure);
}

json_t *tokens_json(struct tokens *tokens)
{
    json_t *list = json_array();

    pthread_mutex_lock(&tokens->mutex);
    for (const struct entry *entry = tokens->entries; entry; entry = entry->hh.next)
        if (!entry->token.revoked)
            json_array_append_new(list, token_json(&entry->token));
    pthread_mutex_unlock(&tokens->mutex);
    return list;
}

const struct token *tokens_admin(const struct tokens *tokens)
{
    return &tokens->admin;
}

static const struct token *find_named(struct tokens *tokens, const struct digest *digest)
{
    pthread_mutex_lock(&tokens->mutex);
    const struct entry *entry = find_entry(tokens, digest);
    pthread_mutex_unlock(&tokens->mutex);
    return entry && !entry->token.revoked ? &entry->token : NULL;
}

/* Comparing digests tells a timing attacker nothing about a secret. */
const struct token *tokens_find(struct tokens *tokens, struct slice secret)
{
    struct digest digest = digest_of(&secret, 1);

    if (strcmp(digest.hex, tokens->admin.digest.hex) == 0)
        return &tokens->admin;
    const struct token *token = find_named(tokens, &digest);
    if (token)
        return token;
    /* Another node may have made it a moment ago. */
    tokens_refresh(tokens);
    return find_named(tokens, &digest);
}

static cl_int open_admin(struct tokens *tokens, const char *state, struct failure *failure)
{
    struct bytes secret = {0};
    bool usable = true;

    bytes_add_slice(&secret, slice_trim(slice_of_text(getenv("TELECL_TOKEN"))));
    if (!secret.size) {
        tokens->admin_file = path_format("%s/admin-token", state);
        usable = bytes_add_file(&secret, tokens->admin_file.text, LONGEST_SECRET);
    }
    if (!usable && errno == ENOENT) {
        make_secret(&secret);
        bytes_add_text(&secret, "\n");
        usable = !secret.failed && files_replace(tokens->admin_file.text, slice_of(&secret), true);
    }
    struct slice trimmed = slice_trim(slice_of(&secret));
    tokens->admin = (struct token){
        .name = "admin", .digest = digest_of(&trimmed, 1), .is_admin = true, .load = &tokens->admin_load};
    bytes_free(&secret);
    if (!usable || !trimmed.size)
        return fail(failure, STATUS_INTERNAL, "%s: %s", tokens->admin_file.text,
                    usable ? "it is empty" : strerror(errno));
    return CL_SUCCESS;
}

cl_int tokens_open(struct daemon *daemon, struct failure *failure)
{
    static struct tokens tokens = {.file_mutex = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    const char *file = daemon->options.token_file;

    daemon->tokens = &tokens;
    tokens.file = file ? path_format("%s", file) : path_format("%s/tokens.json", daemon->state.text);
    return open_admin(&tokens, daemon->state.text, failure) ? failure->status : load(&tokens, failure);
}

const char *tokens_admin_file(const struct tokens *tokens)
{
    return tokens->admin_file.text[0] ? tokens->admin_file.text : NULL;
}
