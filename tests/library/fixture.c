/* The library's test fixture. */
#include "tests/library/fixture.h"

#include <poll.h>
#include <stdlib.h>

enum { POLL_MS = 20, MOST_POLLS = 1500 };

struct test_server server;
telecl_session *session;

const char KERNELS[] = "kernel void add(global int *v, int n) { v[get_global_id(0)] += n; }\n"
                       "kernel void spin(global volatile int *flag) { while (!*flag) {} }\n"
                       "kernel void crash(global int *p) { p[1L << 44] = 1; }\n"
                       "kernel void say(int n) { printf(\"<%d>\", n); }\n";

int start_server(void **state)
{
    (void)state;
    /* A spinning kernel takes a thread, and the command that ends it needs another. */
    setenv("POCL_MAX_PTHREAD_COUNT", "4", true);
    test_server_start(&server, (const char *[]){"--session-memory=1G", NULL});
    return setenv("TELECL_URL", server.url, true);
}

int stop_server(void **state)
{
    (void)state;
    if (!test_server_stop(&server))
        exit(EXIT_FAILURE);
    return 0;
}

int open_session(void **state)
{
    (void)state;
    session = telecl_open(&(telecl_options){.timeout = 120});
    return !session;
}

int close_session(void **state)
{
    (void)state;
    telecl_close(session);
    return 0;
}

telecl_buffer *new_ints(size_t length, const int *values)
{
    telecl_buffer *buffer = telecl_buffer_new(session, "int", length, values, 0);

    assert_ok(!buffer);
    return buffer;
}

int launch_add(telecl_program *program, telecl_buffer *buffer, size_t length, int n, const telecl_order *order)
{
    return telecl_launch(program, "add", &(telecl_grid){.global = {length}},
                         (telecl_arg[]){telecl_mem(buffer), telecl_int(n)}, 2, order);
}

int launch_on(telecl_program *program, const char *kernel, telecl_buffer *buffer, const telecl_order *order)
{
    return telecl_launch(program, kernel, &(telecl_grid){.global = {1}}, (telecl_arg[]){telecl_mem(buffer)}, 1, order);
}

int first_int(telecl_buffer *buffer)
{
    int value = 0;

    assert_ok(telecl_read(buffer, 0, sizeof value, &value));
    return value;
}

void raise_flag(telecl_buffer *flag)
{
    assert_ok(telecl_fill(flag, 0, sizeof(int), &(int){1}, sizeof(int), &(telecl_order){.queue = TELECL_QUEUES - 1}));
}

void await_answer(const char *path, const char *words)
{
    for (int i = 0; i < MOST_POLLS; i++) {
        char *answer = telecl_request(NULL, "GET", path, NULL);
        bool found = words ? answer && strstr(answer, words) : !answer;

        free(answer);
        if (found)
            return;
        poll(NULL, 0, POLL_MS);
    }
    fail_msg("%s never gave %s", path, words ? words : "a failure");
}
