/* A link's background thread. While commands flow it looks in once a tick, which costs the submitter nothing; when
 * they stop it sleeps, on the socket if replies are still due. */
#include "proto/link_private.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TICK_MS = 1 };

static void ring(struct link *link)
{
    eventfd_write(link->courier_bell, 1);
}

bool link_wake_courier(struct link *link)
{
    if (!link->courier_asleep || !atomic_exchange(&link->courier_asleep, false))
        return false;
    ring(link);
    return true;
}

void link_add_errand(struct link *link, struct errand *errand)
{
    pthread_mutex_lock(&link->state);
    bool first = !link->errands;
    DL_APPEND(link->errands, errand);
    pthread_mutex_unlock(&link->state);
    if (first)
        ring(link);
}

static void run_errands(struct link *link)
{
    pthread_mutex_lock(&link->state);
    struct errand *errands = link->errands, *errand, *next;
    link->errands = NULL;
    pthread_mutex_unlock(&link->state);
    DL_FOREACH_SAFE (errands, errand, next)
        errand->run(errand);
}

/* Sleeps until there may be work. Returns false when it is time to stop. */
static bool rest(struct link *link, uint64_t *submissions_seen)
{
    struct pollfd watched[] = {{.fd = link->courier_bell, .events = POLLIN}, {.fd = -1, .events = POLLIN}};
    bool quiet = *submissions_seen == link->submissions;
    eventfd_t rings;

    *submissions_seen = link->submissions;
    /* Set before the look at the buffer: a submitter then either is seen here, or sees this and rings. */
    link->courier_asleep = quiet;
    bool busy = !quiet || link->has_unsent || link->has_releases || *submissions_seen != link->submissions;

    pthread_mutex_lock(&link->state);
    bool stopping = link->stopping;
    if (quiet && link->pendings && !link->reading)
        watched[1].fd = link->options.transport->fd;
    link->courier_awaits_turn = !busy && link->reading;
    pthread_mutex_unlock(&link->state);
    if (stopping)
        return false;

    if (!poll(watched, 2, busy ? TICK_MS : watched[1].fd < 0 ? -1 : SOCKET_CHECK_MS) && !busy)
        socket_check(watched[1].fd);
    link->courier_asleep = false;
    if (watched[0].revents)
        eventfd_read(link->courier_bell, &rings);
    return true;
}

static void *courier_main(void *argument)
{
    struct link *link = argument;
    uint64_t submissions_seen = 0;

    while (rest(link, &submissions_seen)) {
        link_try_flush(link);
        link_poll(link);
        run_errands(link);
    }
    return NULL;
}

cl_int link_start_courier(struct link *link, struct failure *failure)
{
    sigset_t all, before;

    link->courier_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (link->courier_bell < 0)
        return fail(failure, CL_OUT_OF_HOST_MEMORY, "cannot make an eventfd: %s", strerror(errno));
    /* The host program's signals are not this thread's to take. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&link->courier, NULL, courier_main, link);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        return CL_SUCCESS;
    close(link->courier_bell);
    link->courier_bell = -1;
    return fail(failure, CL_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerror(error));
}

void link_stop_courier(struct link *link)
{
    if (link->courier_bell < 0)
        return;
    pthread_mutex_lock(&link->state);
    link->stopping = true;
    pthread_mutex_unlock(&link->state);
    ring(link);
    pthread_join(link->courier, NULL);
    link_settle(link);
    run_errands(link);
    close(link->courier_bell);
}

bool link_is_courier(struct link *link)
{
    return link->courier_bell >= 0 && pthread_equal(link->courier, pthread_self());
}
