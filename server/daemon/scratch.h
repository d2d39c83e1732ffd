/* The workers' files. Each has a folder of its own, and a token's sessions share a shelf: the folder in which their
 * drivers cache code. Drivers never evict and do not expect files to vanish, so a shelf that is half full is retired:
 * new workers get a new one, and it goes with its last worker. Any thread. */
#pragma once

#include "server/daemon/daemon.h"
#include "server/daemon/tokens.h"

struct shelf {
    struct path folder;
    atomic_bool retired;

    /* The main thread's. */
    uint64_t size;
    int64_t due_ns;

    /* The module's own. */
    const struct token *token;
    unsigned users;
    struct shelf *prev, *next;
};

cl_int scratch_open(struct daemon *daemon, struct failure *failure);

/* Returns the token's shelf, or NULL if memory is short. */
struct shelf *scratch_take_shelf(struct daemon *daemon, const struct token *token);
void scratch_leave_shelf(struct daemon *daemon, struct shelf *shelf);

/* Measures a folder if its time has come, which is the rarer the longer it takes. Returns whether it did. */
bool scratch_measure(const struct path *folder, uint64_t *size, int64_t *due_ns);

/* Brings the size of a shelf that is in use up to date, and may retire it. Main thread. */
void scratch_inspect_shelf(const struct daemon *daemon, struct shelf *shelf);

/* Removes the shelves that will not be used again. Main thread. */
void scratch_sweep(struct daemon *daemon);
