/* The global kernel cache. An entry's file is named by its key, and holds a checksum and then the artifact.
 * Any thread. */
#include "server/daemon/cache.h"

#include "server/daemon/log.h"
#include "server/daemon/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLAIM_MOMENT_NS (200 * MILLISECOND_NS)

enum { MEMORY_BUDGET = 8 * MIB, LARGEST_IN_MEMORY = MEMORY_BUDGET / 4 };

struct entry {
    struct cache_entry_info info;
    struct bytes artifact;     /* empty unless it is in memory */
    struct entry *prev, *next; /* among those in memory */
    UT_hash_handle hh;
};

struct claim {
    struct digest key;
    struct claim *prev, *next;
};

struct cache {
    struct path folder;
    uint64_t limit;

    /* Guards everything below. */
    pthread_mutex_t mutex;
    pthread_cond_t unclaimed;
    struct entry *entries, *in_memory; /* both with the least recently used first */
    size_t memory_size;
    struct claim *claims;
    struct cache_totals totals;
};

struct digest cache_key(const struct artifact_make *request)
{
    const struct recipe *recipe = &request->recipe;
    uint64_t sizes[] = {PROTOCOL_VERSION, request->identity.size, recipe->source.size, strlen(recipe->options)};
    const struct slice parts[] = {
        {sizes, sizeof sizes}, request->identity, recipe->source, slice_of_text(recipe->options), recipe->headers};

    return digest_of(parts, COUNT_OF(parts));
}

static struct digest checksum_of(const struct digest *key, struct slice artifact)
{
    return digest_of((struct slice[]){{key->hex, DIGEST_LENGTH}, artifact}, 2);
}

bool cache_open_file(struct slice contents, const struct digest *key, struct slice *artifact)
{
    if (contents.size < DIGEST_LENGTH)
        return false;
    *artifact = (struct slice){(const uint8_t *)contents.data + DIGEST_LENGTH, contents.size - DIGEST_LENGTH};
    return memcmp(contents.data, checksum_of(key, *artifact).hex, DIGEST_LENGTH) == 0 &&
           codec_parse(*artifact, artifact_shape(), &(struct artifact){0});
}

static struct path file_of(const struct cache *cache, const struct digest *key)
{
    return path_format("%s/%s", cache->folder.text, key->hex);
}

/* The functions from here to `insert` need the mutex. */

static struct entry *find(const struct cache *cache, const struct digest *key)
{
    struct entry *entry;

    HASH_FIND(hh, cache->entries, key->hex, DIGEST_LENGTH, entry);
    return entry;
}

static void leave_memory(struct cache *cache, struct entry *entry)
{
    if (!entry->artifact.size)
        return;
    DL_DELETE(cache->in_memory, entry);
    cache->memory_size -= entry->artifact.size;
    bytes_free(&entry->artifact);
}

static void enter_memory(struct cache *cache, struct entry *entry, struct slice artifact)
{
    if (entry->artifact.size) {
        DL_DELETE(cache->in_memory, entry);
    } else {
        if (artifact.size <= LARGEST_IN_MEMORY)
            bytes_add_slice(&entry->artifact, artifact);
        cache->memory_size += entry->artifact.size;
    }
    if (entry->artifact.size)
        DL_APPEND(cache->in_memory, entry);
    while (cache->memory_size > MEMORY_BUDGET)
        leave_memory(cache, cache->in_memory);
}

static void forget(struct cache *cache, struct entry *entry)
{
    leave_memory(cache, entry);
    HASH_DELETE(hh, cache->entries, entry);
    cache->totals.entries--;
    cache->totals.bytes -= entry->info.size;
    free(entry);
}

static void evict(struct cache *cache, struct entry *entry)
{
    unlink(file_of(cache, &entry->info.key).text);
    forget(cache, entry);
}

/* Adds an entry, or replaces one, as the most recently used. */
static struct entry *insert(struct cache *cache, struct cache_entry_info info)
{
    struct entry *entry = find(cache, &info.key);

    if (entry)
        forget(cache, entry);
    while (cache->entries && cache->totals.bytes + info.size > cache->limit)
        evict(cache, cache->entries);
    if (!(entry = calloc(1, sizeof *entry)))
        return NULL;
    entry->info = info;
    HASH_ADD(hh, cache->entries, info.key.hex, DIGEST_LENGTH, entry);
    if (!HASH_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    cache->totals.entries++;
    cache->totals.bytes += info.size;
    return entry;
}

static bool read_file(struct cache *cache, const struct digest *key, struct bytes *artifact)
{
    struct bytes contents = {0};
    struct slice sound;
    bool read = bytes_add_file(&contents, file_of(cache, key).text, BOUND_RESULT);
    bool missing = !read && errno == ENOENT, whole = read && cache_open_file(slice_of(&contents), key, &sound);

    if (whole)
        bytes_add_slice(artifact, sound);
    bytes_free(&contents);
    if (read && !whole)
        log_event("cache_entry_damaged", "key", key->hex, NULL);
    if (!whole && (read || missing)) {
        pthread_mutex_lock(&cache->mutex);
        struct entry *entry = find(cache, key);
        if (entry)
            evict(cache, entry);
        pthread_mutex_unlock(&cache->mutex);
    }
    return whole;
}

static void count_hit(struct cache *cache, const struct digest *key, struct slice artifact)
{
    /* The file's time orders the entries after a restart. */
    utimensat(AT_FDCWD, file_of(cache, key).text, NULL, 0);
    pthread_mutex_lock(&cache->mutex);
    struct entry *entry = find(cache, key);
    cache->totals.hits++;
    if (entry) {
        struct cache_entry_info info = {*key, entry->info.size, entry->info.hits + 1, time(NULL)};
        if ((entry = insert(cache, info)))
            enter_memory(cache, entry, artifact);
    }
    pthread_mutex_unlock(&cache->mutex);
}

static bool fetch(struct cache *cache, const struct digest *key, bool typed, struct bytes *artifact)
{
    struct artifact parsed;

    pthread_mutex_lock(&cache->mutex);
    const struct entry *entry = find(cache, key);
    if (entry)
        bytes_add_slice(artifact, slice_of(&entry->artifact));
    pthread_mutex_unlock(&cache->mutex);

    if (!entry || (!artifact->size && !read_file(cache, key, artifact)) ||
        !codec_parse(slice_of(artifact), artifact_shape(), &parsed) || (typed && !parsed.typed)) {
        bytes_free(artifact);
        return false;
    }
    return true;
}

bool cache_get(struct cache *cache, const struct digest *key, bool typed, struct bytes *artifact)
{
    if (!fetch(cache, key, typed, artifact))
        return false;
    count_hit(cache, key, slice_of(artifact));
    return true;
}

bool cache_has(struct cache *cache, const struct digest *key)
{
    struct bytes artifact = {0};
    bool found = fetch(cache, key, false, &artifact);

    bytes_free(&artifact);
    return found;
}

void cache_put(struct cache *cache, const struct digest *key, struct slice artifact)
{
    struct bytes contents = {0};
    uint64_t size = DIGEST_LENGTH + artifact.size;

    if (size <= cache->limit) {
        bytes_add(&contents, checksum_of(key, artifact).hex, DIGEST_LENGTH);
        bytes_add_slice(&contents, artifact);
        if (contents.failed || !files_replace(file_of(cache, key).text, slice_of(&contents), false))
            log_event("cache_write_failed", "key", key->hex, "detail", strerror(errno), NULL);
        bytes_free(&contents);
    }
    pthread_mutex_lock(&cache->mutex);
    cache->totals.misses++;
    struct entry *entry =
        size <= cache->limit ? insert(cache, (struct cache_entry_info){*key, size, 0, time(NULL)}) : NULL;
    if (entry)
        enter_memory(cache, entry, artifact);
    pthread_mutex_unlock(&cache->mutex);
}

/* Needs the mutex. */
static struct claim *find_claim(const struct cache *cache, const struct digest *key)
{
    struct claim *claim;

    DL_FOREACH (cache->claims, claim)
        if (strcmp(claim->key.hex, key->hex) == 0)
            break;
    return claim;
}

bool cache_claim(struct cache *cache, const struct digest *key)
{
    struct claim *claim = NULL;

    pthread_mutex_lock(&cache->mutex);
    if (!find_claim(cache, key) && (claim = malloc(sizeof *claim))) {
        claim->key = *key;
        DL_APPEND(cache->claims, claim);
    } else {
        clock_wait(&cache->unclaimed, &cache->mutex, clock_deadline(CLAIM_MOMENT_NS));
    }
    pthread_mutex_unlock(&cache->mutex);
    return claim != NULL;
}

void cache_unclaim(struct cache *cache, const struct digest *key)
{
    pthread_mutex_lock(&cache->mutex);
    struct claim *claim = find_claim(cache, key);
    DL_DELETE(cache->claims, claim);
    pthread_cond_broadcast(&cache->unclaimed);
    pthread_mutex_unlock(&cache->mutex);
    free(claim);
}

struct cache_totals cache_totals(struct daemon *daemon)
{
    struct cache *cache = daemon->cache;

    pthread_mutex_lock(&cache->mutex);
    struct cache_totals totals = cache->totals;
    pthread_mutex_unlock(&cache->mutex);
    totals.hits += processes_totals(daemon).counters[COUNTER_CACHE_HITS];
    return totals;
}

void cache_list(struct cache *cache, struct bytes *entries)
{
    pthread_mutex_lock(&cache->mutex);
    for (const struct entry *entry = cache->entries; entry; entry = entry->hh.next)
        bytes_add(entries, &entry->info, sizeof entry->info);
    pthread_mutex_unlock(&cache->mutex);
}

static void raise_generation(struct process *process, void *unused)
{
    (void)unused;
    process->ledger->cache_generation++;
}

void cache_clear(struct daemon *daemon)
{
    struct cache *cache = daemon->cache;

    pthread_mutex_lock(&cache->mutex);
    while (cache->entries)
        evict(cache, cache->entries);
    pthread_mutex_unlock(&cache->mutex);
    processes_visit(daemon, raise_generation, NULL);
}

static int by_age(const void *a, const void *b)
{
    const struct cache_entry_info *first = a, *second = b;

    return (first->used > second->used) - (first->used < second->used);
}

/* Lists the entries on disk, and removes what an interrupted write left. */
static void scan(const struct cache *cache, DIR *folder, struct bytes *found)
{
    struct stat status;

    for (const struct dirent *file; (file = readdir(folder));) {
        struct cache_entry_info info = {0};

        if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
            continue;
        snprintf(info.key.hex, sizeof info.key.hex, "%.*s", DIGEST_LENGTH, file->d_name);
        info.size = (uint64_t)status.st_size;
        info.used = status.st_mtime;
        if (digest_is_hex(file->d_name) && info.size <= cache->limit)
            bytes_add(found, &info, sizeof info);
        else if (digest_is_hex(info.key.hex))
            unlinkat(dirfd(folder), file->d_name, 0);
    }
}

cl_int cache_open(struct daemon *daemon, struct failure *failure)
{
    static struct cache cache = {.mutex = PTHREAD_MUTEX_INITIALIZER, .unclaimed = PTHREAD_COND_INITIALIZER};
    struct bytes found = {0};

    daemon->cache = &cache;
    cache.limit = daemon->options.cache_size;
    cache.folder = path_format("%s/cache", daemon->state.text);
    DIR *folder = files_make_folder(cache.folder.text, S_IRWXU) ? opendir(cache.folder.text) : NULL;
    if (!folder)
        return fail(failure, STATUS_INTERNAL, "cannot open %s: %s", cache.folder.text, strerror(errno));
    scan(&cache, folder, &found);
    closedir(folder);

    struct cache_entry_info *infos = (void *)found.data;
    size_t count = found.size / sizeof *infos;
    if (count)
        qsort(infos, count, sizeof *infos, by_age);
    for (size_t i = 0; i < count; i++)
        insert(&cache, infos[i]);
    bytes_free(&found);
    return CL_SUCCESS;
}
