/* The route that Prometheus scrapes. A label is one of our constants, a number, a token's name, which is plain, or a
 * device's name, which is escaped. The connection's thread. */
#include "proto/clock.h"
#include "proto/facts.h"
#include "server/daemon/cache.h"
#include "server/daemon/health.h"
#include "server/daemon/sessions.h"
#include "server/daemon/text.h"
#include "server/http/request.h"
#include "server/http/routes.h"
#include "server/http/server.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Writes one metric after another. */
struct page {
    struct bytes text;
    const char *name;
};

static void begin(struct page *page, const char *name, const char *type, const char *help)
{
    page->name = name;
    bytes_printf(&page->text, "# HELP telecl_%s %s\n# TYPE telecl_%s %s\n", name, help, name, type);
}

static void add_sample(struct page *page, const char *suffix, const char *labels, uint64_t value)
{
    bytes_printf(&page->text, labels[0] ? "telecl_%s%s{%s}" : "telecl_%s%s%s", page->name, suffix, labels);
    bytes_printf(&page->text, " %" PRIu64 "\n", value);
}

static void add_single(struct page *page, const char *name, const char *type, const char *help, uint64_t value)
{
    begin(page, name, type, help);
    add_sample(page, "", "", value);
}

static struct path route_labels(size_t index)
{
    bool is_route = index < MOST_ROUTES;

    return path_format("method=\"%s\",route=\"%s\"", is_route ? routes[index].method : "other",
                       is_route ? routes[index].path : "other");
}

static void add_histogram(struct page *page, const struct tally *tally, size_t index)
{
    uint64_t counts[TRAFFIC_BUCKETS], count = 0;

    for (size_t i = 0; i < TRAFFIC_BUCKETS; i++)
        counts[i] = count += tally->by_duration[i];
    if (!count)
        return;
    struct path labels = route_labels(index);
    for (size_t i = 0; i < TRAFFIC_BUCKETS - 1; i++)
        add_sample(page, "_bucket",
                   path_format("%s,le=\"%g\"", labels.text, (double)TRAFFIC_BOUNDS_NS[i] / (double)SECOND_NS).text,
                   counts[i]);
    add_sample(page, "_bucket", path_format("%s,le=\"+Inf\"", labels.text).text, count);
    add_sample(page, "_count", labels.text, count);
    bytes_printf(&page->text, "telecl_%s_sum{%s} %.6f\n", page->name, labels.text,
                 (double)tally->total_ns / (double)SECOND_NS);
}

static void add_requests(struct page *page, const struct traffic *traffic)
{
    begin(page, "http_requests_total", "counter", "HTTP requests that were answered.");
    for (size_t i = 0; i <= MOST_ROUTES; i++)
        for (unsigned status = 0; status < TRAFFIC_STATUSES; status++)
            if (traffic->tallies[i].by_status[status])
                add_sample(page, "", path_format("%s,status=\"%u\"", route_labels(i).text, status).text,
                           traffic->tallies[i].by_status[status]);
    begin(page, "http_request_duration_seconds", "histogram", "Time from a request's headers to its answer's.");
    for (size_t i = 0; i <= MOST_ROUTES; i++)
        add_histogram(page, &traffic->tallies[i], i);
}

static void add_devices(struct page *page, struct daemon *daemon)
{
    uint64_t failed = health_failed_devices(daemon->health);

    begin(page, "device_up", "gauge", "Whether a device passed its last check.");
    for (uint32_t i = 0; i < daemon->device_count; i++)
        add_sample(page, "", path_format("device=\"%u\"", i).text, !(failed >> i & 1));
    begin(page, "device_memory_bytes", "gauge", "A device's memory.");
    for (uint32_t i = 0; i < daemon->device_count; i++) {
        struct bytes name = {0}, labels = {0};
        text_add_utf8(&name, slice_of_text(facts_text(daemon->devices[i].facts, CL_DEVICE_NAME)));
        bytes_printf(&labels, "device=\"%u\",name=\"", i);
        for (const char *letter = bytes_text(&name); *letter; letter++)
            bytes_printf(&labels, strchr("\"\\\n", *letter) ? "\\%c" : "%c", *letter == '\n' ? 'n' : *letter);
        bytes_add_text(&labels, "\"");
        add_sample(page, "", bytes_text(&labels), facts_number(daemon->devices[i].facts, CL_DEVICE_GLOBAL_MEM_SIZE));
        bytes_free(&name);
        bytes_free(&labels);
    }
}

static int by_device_and_token(const void *a, const void *b)
{
    const struct session_info *one = a, *other = b;

    return one->device == other->device ? strcmp(one->token->name, other->token->name)
                                        : (int)one->device - (int)other->device;
}

static uint64_t one_each(const struct session_info *info)
{
    (void)info;
    return 1;
}

static uint64_t streams_of(const struct session_info *info)
{
    return info->streams;
}

static uint64_t memory_of(const struct session_info *info)
{
    return info->memory;
}

/* Adds a sample for each run of sessions that have the same device and token. */
static void add_sums(struct page *page, const struct session_info *infos, size_t count,
                     uint64_t (*measure)(const struct session_info *))
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++) {
        sum += measure(&infos[i]);
        if (i + 1 < count && by_device_and_token(&infos[i], &infos[i + 1]) == 0)
            continue;
        add_sample(page, "", path_format("device=\"%u\",token=\"%s\"", infos[i].device, infos[i].token->name).text,
                   sum);
        sum = 0;
    }
}

static void add_sessions(struct page *page, struct request *request)
{
    struct bytes list = {0};

    sessions_list(request->daemon, request->token, &list);
    struct session_info *infos = (void *)list.data;
    size_t count = list.size / sizeof *infos;
    if (count)
        qsort(infos, count, sizeof *infos, by_device_and_token);
    begin(page, "sessions", "gauge", "Sessions, and one-shot jobs under way.");
    add_sums(page, infos, count, one_each);
    begin(page, "streams", "gauge", "Open command streams.");
    add_sums(page, infos, count, streams_of);
    begin(page, "memory_bytes", "gauge", "Buffers and images.");
    add_sums(page, infos, count, memory_of);
    add_single(page, "sessions_limit", "gauge", "The value of --max-sessions.", request->daemon->options.max_sessions);
    bytes_free(&list);
}

static void add_work(struct page *page, struct daemon *daemon)
{
    struct process_totals totals = processes_totals(daemon);
    struct cache_totals cache = cache_totals(daemon);

    add_single(page, "launches_total", "counter", "Kernel launches, over JSON and streams.",
               totals.counters[COUNTER_LAUNCHES]);
    add_single(page, "written_bytes_total", "counter", "Bytes that clients wrote to devices.",
               totals.counters[COUNTER_BYTES_WRITTEN]);
    add_single(page, "read_bytes_total", "counter", "Bytes that clients read from devices.",
               totals.counters[COUNTER_BYTES_READ]);
    add_single(page, "cache_hits_total", "counter", "Builds that needed no compiling.", cache.hits);
    add_single(page, "cache_misses_total", "counter", "Builds that were compiled.", cache.misses);
    add_single(page, "cache_entries", "gauge", "Entries in the kernel cache.", cache.entries);
    add_single(page, "cache_bytes", "gauge", "The kernel cache's size.", cache.bytes);
    add_single(page, "workers", "gauge", "Worker processes, with spares and compilers.", totals.running);
    begin(page, "worker_deaths_total", "counter", "Workers that ended, by cause.");
    for (enum death death = 0; death < DEATH_COUNT; death++)
        add_sample(page, "", path_format("cause=\"%s\"", death_name(death)).text, totals.deaths[death]);
}

cl_int api_metrics(struct request *request, json_t *fields)
{
    struct page page = {0};

    (void)fields;
    begin(&page, "build_info", "gauge", "The daemon's version and its node's name.");
    add_sample(&page, "",
               path_format("version=\"" PACKAGE_VERSION "\",node=\"%s\"", request->daemon->options.node).text, 1);
    add_single(&page, "draining", "gauge", "Whether the daemon is stopping.", request->daemon->draining);
    add_devices(&page, request->daemon);
    add_sessions(&page, request);
    add_work(&page, request->daemon);
    add_requests(&page, &request->server->traffic);
    cl_int status = page.text.failed ? fail_for_memory(&request->failure)
                                     : request_answer_bytes(request, slice_of(&page.text), request->route->answer);
    bytes_free(&page.text);
    return status;
}
