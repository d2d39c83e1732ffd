/* The routes about the global kernel cache. The connection's thread. */
#include "server/daemon/cache.h"

#include "proto/facts.h"
#include "server/http/devices.h"
#include "server/http/programs.h"

cl_int api_cache_lookup(struct request *request, json_t *fields)
{
    struct bytes headers = {0}, identity = {0};
    struct artifact_make wanted = {0};

    if (!devices_choose(request, fields, &wanted.device) &&
        !programs_read_recipe(request, fields, &wanted.recipe, &headers)) {
        facts_identify(request->daemon->devices[wanted.device].facts, &identity);
        wanted.identity = slice_of(&identity);
        struct digest key = cache_key(&wanted);
        request_answer(request, json_pack("{sb}", "cached", cache_has(request->daemon->cache, &key)));
    }
    bytes_free(&headers);
    bytes_free(&identity);
    return request->failure.status;
}

cl_int api_cache_get(struct request *request, json_t *fields)
{
    struct daemon *daemon = request->daemon;
    struct cache_totals totals = cache_totals(daemon);
    struct bytes infos = {0};
    json_t *entries = json_array();

    (void)fields;
    cache_list(daemon->cache, &infos);
    for (size_t i = 0; i < infos.size / sizeof(struct cache_entry_info); i++) {
        const struct cache_entry_info *info = (const struct cache_entry_info *)(void *)infos.data + i;

        json_array_append_new(entries, json_pack("{ss sI sI sI}", "key", info->key.hex, "size", (json_int_t)info->size,
                                                 "hits", (json_int_t)info->hits, "used", (json_int_t)info->used));
    }
    bytes_free(&infos);
    return request_answer(request,
                          json_pack("{sI sI sI sI sI so}", "count", (json_int_t)totals.entries, "size",
                                    (json_int_t)totals.bytes, "limit", (json_int_t)daemon->options.cache_size, "hits",
                                    (json_int_t)totals.hits, "misses", (json_int_t)totals.misses, "entries", entries));
}

cl_int api_cache_clear(struct request *request, json_t *fields)
{
    (void)fields;
    cache_clear(request->daemon);
    return CL_SUCCESS;
}
