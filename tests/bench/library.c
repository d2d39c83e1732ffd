/* libtelecl's cases. Those that opencl.c has too do the same work. */
#include "proto/containers.h"
#include "tests/bench/measure.h"

#include <stdio.h>
#include <string.h>
#include <telecl.h>

#define OK(call) measure_check((call) == 0, telecl_error(), __FILE__, __LINE__)

static telecl_session *session;
static telecl_program *program;
static telecl_buffer *counter, *bulk;
static uint32_t count, *sent, *received;
static size_t bulk_size;

static void bump(telecl_buffer *buffer)
{
    OK(telecl_launch(program, "bump", &(telecl_grid){.global = {1}}, (telecl_arg[]){telecl_mem(buffer), telecl_uint(1)},
                     2, NULL));
    count += buffer == counter;
}

static void join(telecl_buffer *a, telecl_buffer *b, telecl_buffer *c)
{
    OK(telecl_launch(program, "join", &(telecl_grid){.global = {BENCH_SMALL}},
                     (telecl_arg[]){telecl_mem(a), telecl_mem(b), telecl_mem(c)}, 3, NULL));
}

static void launch_finish(void)
{
    bump(counter);
    OK(telecl_finish(session));
}

static void launch_read(void)
{
    uint32_t value;

    bump(counter);
    OK(telecl_read(counter, 0, sizeof value, &value));
    MUST(value == count);
}

static void burst(void)
{
    for (int i = 1; i < BENCH_BURST; i++)
        bump(counter);
    launch_read();
}

static void job(void)
{
    static uint32_t input[BENCH_SMALL], output[BENCH_SMALL];
    telecl_buffer *buffers[3];

    input[BENCH_SMALL - 1]++;
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffers[i] = telecl_buffer_new(session, "uint", BENCH_SMALL, NULL, 0);
    OK(telecl_write(buffers[0], 0, sizeof input, input));
    OK(telecl_write(buffers[1], 0, sizeof input, input));
    join(buffers[0], buffers[1], buffers[2]);
    OK(telecl_read(buffers[2], 0, sizeof output, output));
    MUST(output[BENCH_SMALL - 1] == 2 * input[BENCH_SMALL - 1]);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        telecl_buffer_free(buffers[i]);
}

static void temporaries(void)
{
    uint32_t values[BENCH_SMALL] = {1};
    telecl_buffer *last = telecl_buffer_new(session, "uint", BENCH_SMALL, values, 0);

    for (int i = 0; i < BENCH_CHAIN; i++) {
        telecl_buffer *next = telecl_buffer_new(session, "uint", BENCH_SMALL, NULL, 0);

        join(last, last, next);
        telecl_buffer_free(last);
        last = next;
    }
    OK(telecl_read(last, 0, sizeof values, values));
    MUST(values[0] == 1U << BENCH_CHAIN);
    telecl_buffer_free(last);
}

static void set_up_bulk(size_t size)
{
    telecl_buffer_free(bulk);
    bulk_size = size;
    sent = measure_noise(0, size);
    received = measure_noise(1, size);
    bulk = telecl_buffer_new(session, "uint", size / sizeof *sent, sent, 0);
}

static void upload(void)
{
    size_t last = bulk_size / sizeof *sent - 1;

    sent[last]++;
    OK(telecl_write_async(bulk, 0, bulk_size, sent, NULL));
    OK(telecl_read(bulk, bulk_size - sizeof *sent, sizeof *sent, received));
    MUST(received[0] == sent[last]);
}

static void download(void)
{
    bump(bulk);
    OK(telecl_read(bulk, 0, bulk_size, received));
    MUST(received[0] == ++sent[0]);
}

static void build(const char *source, bool cached)
{
    telecl_program *built = telecl_build(session, source, NULL);

    OK(!built);
    MUST(telecl_program_describe(built)->cached == cached);
    telecl_program_free(built);
}

static void build_cold(void)
{
    build(measure_fresh_source(), false);
}

static void build_cached(void)
{
    build(BENCH_SOURCE, true);
}

/* The program comes from the daemon, as each session is new. Only the build is timed. */
static void print_build_in_new_session(void)
{
    enum { SESSIONS = 5 };
    telecl_session *first = session;
    double total_us = 0;

    for (int i = 0; i < SESSIONS; i++) {
        session = telecl_open(NULL);
        double start_us = measure_now_us();
        build_cached();
        total_us += measure_now_us() - start_us;
        telecl_close(session);
    }
    session = first;
    printf("build_cached_elsewhere %.2f\n", total_us / SESSIONS);
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {
        {"launch_finish", launch_finish},
        {"launch_read", launch_read},
        {"burst", burst, .per = BENCH_BURST},
        {"job", job},
        {"temporaries", temporaries},
        {"upload_1m", upload, 1, .set_up = set_up_bulk},
        {"download_1m", download, 1, .set_up = set_up_bulk},
        {"upload_256m", upload, 256, .set_up = set_up_bulk},
        {"download_256m", download, 256, .set_up = set_up_bulk},
        {"upload_1g", upload, 1024, .set_up = set_up_bulk},
        {"build_cold", build_cold},
        {"build_cached", build_cached},
    };

    session = telecl_open(NULL);
    program = telecl_build(session, BENCH_SOURCE, NULL);
    counter = telecl_buffer_new(session, "uint", 1, NULL, 0);
    OK(!program || !counter);
    measure_cases(cases, COUNT_OF(cases), argv + 1);
    if (argc == 1)
        print_build_in_new_session();
    telecl_close(session);
    return 0;
}
