/* Counts of the HTTP requests that have been answered, by route. Any thread. */
#pragma once

#include "server/http/routes.h"

#include <stdatomic.h>

enum { TRAFFIC_BUCKETS = 12, TRAFFIC_STATUSES = 600 };

/* The upper bound of each bucket but the last, which has none. */
extern const int64_t TRAFFIC_BOUNDS_NS[TRAFFIC_BUCKETS - 1];

struct tally {
    _Atomic uint64_t by_status[TRAFFIC_STATUSES], by_duration[TRAFFIC_BUCKETS], total_ns;
};

/* The last is for requests that match no route. */
struct traffic {
    struct tally tallies[MOST_ROUTES + 1];
};

/* `route` may be NULL. */
void traffic_count(struct traffic *traffic, const struct route *route, unsigned http_status, int64_t duration_ns);
