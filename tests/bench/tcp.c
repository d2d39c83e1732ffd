/* The floor: bare, blocking TCP between two threads on loopback. */
#include "proto/containers.h"
#include "proto/wire.h"
#include "tests/bench/measure.h"

#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>

enum { LARGEST = 256 * BENCH_MIB, SMALL = 64 };

static int near, far;
static uint32_t *sent, *received;
static size_t size = SMALL;

/* A message starts with its size, and is answered with a small one. */
static void *answer(void *unused)
{
    while (recv(far, received, SMALL, MSG_WAITALL) == SMALL) {
        size_t rest = received[0] - SMALL;

        MUST(!rest || recv(far, (char *)received + SMALL, rest, MSG_WAITALL) == (ssize_t)rest);
        MUST(send(far, received, SMALL, 0) == SMALL);
    }
    return unused;
}

static void exchange(void)
{
    char reply[SMALL];

    sent[0] = (uint32_t)size;
    MUST(send(near, sent, size, 0) == (ssize_t)size && recv(near, reply, SMALL, MSG_WAITALL) == SMALL);
}

static void set_size(size_t wanted)
{
    size = wanted;
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {{"round_trip", exchange},
                                              {"move_1m", exchange, 1, .set_up = set_size},
                                              {"move_256m", exchange, 256, .set_up = set_size}};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    pthread_t thread;

    (void)argc;
    near = socket(AF_INET, SOCK_STREAM, 0);
    MUST(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 1));
    MUST(!getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    MUST(!connect(near, (struct sockaddr *)&address, sizeof address));
    far = accept(listener, NULL, NULL);
    socket_tune(near);
    socket_tune(far);
    sent = measure_noise(0, LARGEST);
    received = measure_noise(1, LARGEST);
    MUST(!pthread_create(&thread, NULL, answer, NULL));
    measure_cases(cases, COUNT_OF(cases), argv + 1);
    return 0;
}
