/* The global kernel cache: artifacts by the digest of everything that they depend on. All are on disk, and the most
 * recently used are in memory too. Any thread. */
#pragma once

#include "server/daemon/daemon.h"
#include "server/daemon/digest.h"

struct cache_totals {
    uint64_t entries, bytes, hits, misses;
};

struct cache_entry_info {
    struct digest key;
    uint64_t size, hits;
    int64_t used; /* seconds since 1970 */
};

cl_int cache_open(struct daemon *daemon, struct failure *failure);

struct digest cache_key(const struct artifact_make *request);

/* Gives the key's artifact, if there is a sound one that is typed or need not be. It counts as a hit. */
bool cache_get(struct cache *cache, const struct digest *key, bool typed, struct bytes *artifact);
bool cache_has(struct cache *cache, const struct digest *key);

/* Counts a miss, and keeps its artifact as far as there is room. */
void cache_put(struct cache *cache, const struct digest *key, struct slice artifact);

/* Lets one caller at a time make a key's artifact. Returns true to that caller, who then calls cache_unclaim; the
 * others wait for that, or for a moment, and get false. */
bool cache_claim(struct cache *cache, const struct digest *key);
void cache_unclaim(struct cache *cache, const struct digest *key);

/* The hits include those in the workers' own caches. */
struct cache_totals cache_totals(struct daemon *daemon);

/* Appends a cache_entry_info for each entry, the least recently used first. */
void cache_list(struct cache *cache, struct bytes *entries);

/* Removes every entry, here and in the workers. */
void cache_clear(struct daemon *daemon);

/* Whether a file's contents are a whole entry for this key. `artifact` points into them. */
bool cache_open_file(struct slice contents, const struct digest *key, struct slice *artifact);
