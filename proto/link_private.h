/* The state that link.c, link_input.c and link_courier.c share.
 * Locks are taken in the order `output`, `input`, `state`. */
#pragma once

#include "proto/clock.h"
#include "proto/link.h"

struct link {
    struct link_options options;
    _Atomic uint64_t id_count, round_trips;
    uint32_t origin;

    /* Held while sending, however long that blocks. */
    pthread_mutex_t output;
    struct bytes unsent;
    uint64_t last_serial;

    /* Held while taking in bytes that have arrived; never while waiting for more. */
    pthread_mutex_t input;
    struct reader reader;
    struct pending *receiver; /* of the payload that is coming in; NULL discards it */
    uint64_t payload_left;

    pthread_mutex_t state;
    pthread_cond_t changed;
    struct pending *pendings, *settled;
    struct bytes releases;
    struct failure deferred, breakage;
    struct greeting greeting;
    struct pending greeted; /* ends with the greeting, whose serial is 0 */
    struct errand *errands;
    bool reading; /* some thread has the turn to read */
    bool courier_awaits_turn;
    bool stopping;

    /* For a look without the locks. */
    atomic_bool has_unsent, has_releases, has_deferred, broken;

    /* The courier's. */
    pthread_t courier;
    int courier_bell; /* an eventfd, or -1 without a courier */
    atomic_bool courier_asleep;
    _Atomic uint64_t submissions;
};

/* Takes the turn to read if it is free, and gives it back. */
bool link_take_turn(struct link *link);
void link_end_turn(struct link *link);

/* Takes in what has arrived, until `until` (if not NULL) has ended. Needs the turn. Returns whether anything came. */
bool link_pump(struct link *link, const struct pending *until);

/* Runs the `settled` hooks that are due. Needs no lock to be held. */
void link_settle(struct link *link);

/* Sends the buffer unless another thread is sending. */
void link_try_flush(struct link *link);

/* Returns whether the courier was asleep. */
bool link_wake_courier(struct link *link);
void link_stop_courier(struct link *link);
