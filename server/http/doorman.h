/* Keeps room for new connections. When there are too many, the one that has waited longest without a valid token's
 * request is cut, so silent or slow strangers only ever push each other out. Any thread. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Connections that libmicrohttpd takes beyond the limit, while those that were cut close. */
enum { DOORMAN_SLACK = 1024 };

struct doorman {
    uint64_t limit;
    /* Guards what follows, and the guests. */
    pthread_mutex_t mutex;
    uint64_t count;
    /* Connections that may be cut, the oldest first: those that have never shown a token, and the others. */
    struct guest *strangers, *resting;
};

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void doorman_notify(void *doorman, struct MHD_Connection *connection, void **guest,
                    enum MHD_ConnectionNotificationCode code);

/* Marks the start or the end of a request that has a valid token. */
void doorman_vouch(struct doorman *doorman, struct MHD_Connection *connection, bool working);
