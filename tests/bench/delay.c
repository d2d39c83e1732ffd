/* A slow link: it passes connections from 127.0.0.2 to the same port of 127.0.0.1, and holds their bytes back.
 *
 * usage: delay ROUND-TRIP-MICROSECONDS PORT */
#include "proto/clock.h"
#include "proto/wire.h"
#include "tests/bench/measure.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

struct parcel {
    int64_t due_ns;
    ssize_t size;
    char bytes[1 << 16];
};

/* One direction of a connection. Pointers to its parcels wait in a pipe. */
struct lane {
    int from, to, pipe[2];
};

static int64_t delay_ns;

static void *take(void *argument)
{
    const struct lane *lane = argument;

    for (ssize_t size = 1; size > 0;) {
        struct parcel *parcel = malloc(sizeof *parcel);
        MUST(parcel != NULL);
        size = parcel->size = read(lane->from, parcel->bytes, sizeof parcel->bytes);
        parcel->due_ns = clock_now_ns() + delay_ns;
        MUST(write(lane->pipe[1], &parcel, sizeof parcel) > 0);
    }
    return NULL;
}

static void *deliver(void *argument)
{
    const struct lane *lane = argument;

    for (struct parcel *parcel; read(lane->pipe[0], &parcel, sizeof parcel) > 0; free(parcel)) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){parcel->due_ns / SECOND_NS, parcel->due_ns % SECOND_NS}, NULL);
        if (parcel->size <= 0 || send(lane->to, parcel->bytes, (size_t)parcel->size, MSG_NOSIGNAL) < 0)
            shutdown(lane->to, SHUT_WR);
    }
    return NULL;
}

static void open_lane(int from, int to)
{
    struct lane *lane = malloc(sizeof *lane);
    pthread_t thread;

    MUST(lane != NULL);
    *lane = (struct lane){from, to};
    socket_tune(to);
    MUST(!pipe(lane->pipe) && !pthread_create(&thread, NULL, take, lane) &&
         !pthread_create(&thread, NULL, deliver, lane));
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    struct sockaddr_in target = {AF_INET, htons((uint16_t)strtol(argv[2], NULL, 10)), {htonl(INADDR_LOOPBACK)}},
                       own = target;
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    delay_ns = strtol(argv[1], NULL, 10) * MICROSECOND_NS / 2;
    own.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1);
    prctl(PR_SET_TIMERSLACK, 1);
    MUST(!bind(listener, (struct sockaddr *)&own, sizeof own) && !listen(listener, SOMAXCONN));
    for (int near; (near = accept(listener, NULL, NULL)) >= 0;) {
        int far = socket(AF_INET, SOCK_STREAM, 0);
        MUST(!connect(far, (struct sockaddr *)&target, sizeof target));
        open_lane(near, far);
        open_lane(far, near);
    }
    return EXIT_FAILURE;
}
