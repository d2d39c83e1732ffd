/* telecld: lends this machine's OpenCL devices over HTTP.
 *
 * This process never loads OpenCL. Each session has a worker process of its own, to which the daemon sends the
 * commands behind JSON requests and hands over the sockets of command streams. Each HTTP connection has a thread, each
 * worker has one, and the main thread does what falls due with time. */
#include "proto/clock.h"
#include "server/daemon/log.h"
#include "server/daemon/sessions.h"
#include "server/http/advert.h"
#include "server/http/server.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* Returns whether one of the signals came. */
static bool tick(struct daemon *daemon, const sigset_t *signals)
{
    daemon_tick(daemon);
    return sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = DAEMON_TICK_MS * MILLISECOND_NS}) > 0;
}

/* A second signal cuts the draining short. */
static void serve(struct daemon *daemon, const sigset_t *signals)
{
    while (!tick(daemon, signals))
        continue;
    daemon->draining = true;
    log_event("draining", NULL);
    for (int64_t deadline_ns = clock_now_ns() + daemon->options.drain_timeout_ns;
         sessions_are_busy(daemon) && clock_now_ns() < deadline_ns && !tick(daemon, signals);)
        continue;
}

static void prepare_process(sigset_t *signals)
{
    struct rlimit descriptors;

    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
}

int main(int argc, char **argv)
{
    static struct daemon daemon;
    static struct server server;
    struct failure failure = {0};
    sigset_t signals;

    options_parse(&daemon.options, argc, argv);
    prepare_process(&signals);
    if (!log_open(daemon.options.log_format))
        fail(&failure, STATUS_BAD_REQUEST, "--log-format takes text or json, not \"%s\"", daemon.options.log_format);
    if (failure.status || daemon_start(&daemon, &failure) || server_listen(&server, &daemon, &failure) ||
        server_start(&server, &failure)) {
        fprintf(stderr, "telecld: %s\n", failure.detail);
        _Exit(EXIT_FAILURE);
    }
    log_event("started", "version", PACKAGE_VERSION, "node", daemon.options.node, "url", server.url, NULL);
    advert_post(&server);
    printf("listening on %s\n", server.url);
    fflush(stdout);

    serve(&daemon, &signals);
    advert_remove(&server);
    daemon_stop(&daemon);
    server_stop(&server);
    log_event("stopped", NULL);
    return EXIT_SUCCESS;
}
