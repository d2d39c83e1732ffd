/* The state of a worker process. Only the executor's thread touches it, unless a header says otherwise. */
#pragma once

#include "proto/commands.h"
#include "proto/containers.h"
#include "proto/ledger.h"

struct worker {
    struct ledger *ledger;
    uint64_t memory_limit;

    struct object *objects; /* by id */
    uint32_t object_counts[OBJECT_TYPE_COUNT];
    struct device *devices[BOUND_DEVICES];
    uint32_t device_count;
    struct module *modules; /* by recipe, the least recently used first */

    struct connection *connections;
    uint32_t last_origin;

    struct queue *busy_queues;
    size_t operation_count;
    uint64_t operations_started;
    size_t heap_staged;
    uint32_t open_user_events;
    bool user_event_failed;

    struct operation *last_printing; /* the last launch in flight that needs its own output */
    uint32_t mixed_printing_count;
    size_t printed_offset;

    struct builder *builder;
    /* An eventfd. Any thread rings it to wake the executor. */
    int bell;
};

/* Serves the daemon and the clients' streams until the daemon is gone. */
_Noreturn void executor_run(struct worker *worker);
