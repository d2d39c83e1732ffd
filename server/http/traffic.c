/* Counts requests. Any thread. */
#include "server/http/traffic.h"

#include "proto/clock.h"

const int64_t TRAFFIC_BOUNDS_NS[TRAFFIC_BUCKETS - 1] = {
    100 * MICROSECOND_NS, 300 * MICROSECOND_NS, MILLISECOND_NS,       3 * MILLISECOND_NS, 10 * MILLISECOND_NS,
    30 * MILLISECOND_NS,  100 * MILLISECOND_NS, 300 * MILLISECOND_NS, SECOND_NS,          10 * SECOND_NS,
    100 * SECOND_NS,
};

void traffic_count(struct traffic *traffic, const struct route *route, unsigned http_status, int64_t duration_ns)
{
    struct tally *tally = &traffic->tallies[route ? route - routes : MOST_ROUTES];
    size_t bucket = 0;

    while (bucket < TRAFFIC_BUCKETS - 1 && duration_ns > TRAFFIC_BOUNDS_NS[bucket])
        bucket++;
    tally->by_status[http_status]++;
    tally->by_duration[bucket]++;
    tally->total_ns += (uint64_t)duration_ns;
}
