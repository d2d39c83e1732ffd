/* Programs, launches and events through the library. */
#include "tests/library/fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void a_program_is_built_with_headers_described_and_cached(void **state)
{
    const telecl_header headers[] = {{"b.h", "typedef float real;"}, {"a.h", "#include \"b.h\"\n#warning heed"}};
    const telecl_header reordered[] = {headers[1], headers[0]};
    telecl_source source = {"#include \"a.h\"\nkernel void NAME(global const real *x, uint n) {}", "-D NAME=k", headers,
                            2};
    size_t size;

    (void)state;
    assert_int_equal(telecl_is_cached(session, &source), 0);
    telecl_program *program = telecl_build_source(session, &source);
    const telecl_program_info *info = telecl_program_describe(program);
    assert_ok(!info);
    assert_true(!info->cached && info->kernel_count == 1 && info->kernels[0].parameter_count == 2);
    assert_contains(info->log, "heed");
    assert_string_equal(info->kernels[0].name, "k");
    const telecl_parameter *x = &info->kernels[0].parameters[0];
    assert_string_equal(x->type, "real*");
    assert_string_equal(x->element, "float");
    assert_true(x->kind == TELECL_PARAMETER_BUFFER && x->is_const);
    free(telecl_program_binary(program, &size));
    assert_true(size > 1000);

    source.headers = reordered;
    assert_int_equal(telecl_is_cached(session, &source), 1);
    assert_true(telecl_program_describe(telecl_build_source(session, &source))->cached);
}

static void a_failed_build_gives_its_log_and_later_calls_keep_the_message(void **state)
{
    telecl_program *program = telecl_build(session, "kernel void k(void) {\n oops; }", NULL);

    (void)state;
    assert_fails(launch_add(program, NULL, 1, 1, NULL), CL_BUILD_PROGRAM_FAILURE, "<source>:2:");
    assert_contains(telecl_error(), "oops");
}

static void every_kind_of_argument_arrives(void **state)
{
    telecl_program *program = telecl_build(session,
                                           "kernel void k(global long *out, uchar c, double d, int2 v, int4 all, ulong "
                                           "u, global int *none, local int *shared)"
                                           "{ shared[0] = c; out[0] = shared[0]; out[1] = d * 4; out[2] = v.x - v.y; "
                                           "out[3] = all.w; out[4] = u; out[5] = !none; }",
                                           NULL);
    telecl_buffer *out = telecl_buffer_new(session, "long", 6, NULL, 0);
    telecl_arg args[] = {telecl_mem(out),   telecl_real(200),
                         telecl_real(0.25), telecl_bytes((int[]){9, 4}, 8),
                         telecl_int(-3),    telecl_named("shared", telecl_local(4)),
                         telecl_null(),     telecl_named("u", telecl_uint(UINT64_MAX))};
    int64_t values[6];

    (void)state;
    assert_ok(telecl_launch(program, NULL, &(telecl_grid){.global = {1}}, args, 8, NULL));
    assert_ok(telecl_read(out, 0, sizeof values, values));
    assert_memory_equal(values, ((int64_t[]){200, 1, 5, -3, -1, 1}), sizeof values);
}

static void a_bad_launch_is_reported_at_once_with_opencls_code(void **state)
{
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *buffer = new_ints(4, NULL);
    telecl_arg good[] = {telecl_mem(buffer), telecl_int(1)};
    telecl_grid one = {.global = {1}};
    telecl_event *event = (telecl_event *)buffer;

    (void)state;
    assert_fails(telecl_launch(program, "add", &(telecl_grid){{4}, {3}}, good, 2, &(telecl_order){.event = &event}),
                 CL_INVALID_WORK_GROUP_SIZE, "local[0]: 3");
    assert_null(event);
    assert_fails(telecl_launch(program, "add", &(telecl_grid){{0}}, good, 2, NULL), CL_INVALID_GLOBAL_WORK_SIZE,
                 "global[0]");
    assert_fails(telecl_launch(program, "sub", &one, good, 2, NULL), CL_INVALID_KERNEL_NAME, "\"sub\"");
    assert_fails(telecl_launch(program, "add", &one, good, 1, NULL), CL_INVALID_KERNEL_ARGS, "not 1");
    assert_fails(telecl_launch(program, "add", &one, (telecl_arg[]){good[1], good[0]}, 2, NULL), CL_INVALID_ARG_VALUE,
                 "args[0]");
    assert_fails(telecl_launch(program, "add", &one, (telecl_arg[]){good[0], telecl_int(1LL << 31)}, 2, NULL),
                 CL_INVALID_ARG_VALUE, "2147483648");
    assert_fails(telecl_launch(program, "add", &one, (telecl_arg[]){good[0], telecl_named("m", good[1])}, 2, NULL),
                 CL_INVALID_ARG_INDEX, "\"m\"");
    assert_fails(launch_add(program, telecl_buffer_new(session, "float", 1, NULL, 0), 1, 1, NULL), CL_INVALID_ARG_VALUE,
                 "not of float");
    assert_int_equal(first_int(buffer), 0);
}

static void delete_over_http(const telecl_buffer *buffer)
{
    char path[256];

    assert_ok(telecl_finish(session));
    snprintf(path, sizeof path, "/v1/sessions/%s/buffers/%s", telecl_session_id(session),
             telecl_buffer_describe(buffer)->id);
    char *answer = telecl_request(NULL, "DELETE", path, NULL);
    assert_ok(!answer);
    free(answer);
}

static void a_deferred_failure_reaches_its_event_its_dependents_and_the_next_wait(void **state)
{
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *gone = new_ints(1, NULL), *kept = new_ints(1, NULL);
    telecl_event *failed, *dependent;

    (void)state;
    delete_over_http(gone);
    assert_ok(launch_add(program, gone, 1, 1, &(telecl_order){.event = &failed}));
    assert_ok(
        launch_add(program, kept, 1, 1, &(telecl_order){.after = &failed, .after_count = 1, .event = &dependent}));
    assert_fails(telecl_finish(session), CL_INVALID_MEM_OBJECT, "earlier command");
    assert_fails(telecl_wait(failed), CL_INVALID_MEM_OBJECT, telecl_buffer_describe(gone)->id);
    assert_fails(telecl_wait(dependent), CL_INVALID_MEM_OBJECT, "no buffer");
    assert_int_equal(first_int(kept), 0);
}

static void events_order_queues_and_carry_timings(void **state)
{
    telecl_event *spinning, *added;
    telecl_timing first = {0}, second = {0};

    (void)state;
    telecl_close(session);
    session = telecl_open(&(telecl_options){.profiling = true});
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *flag = new_ints(1, NULL), *buffer = new_ints(1, NULL);
    assert_ok(launch_on(program, "spin", flag, &(telecl_order){.queue = 1, .event = &spinning}));
    assert_ok(launch_add(program, buffer, 1, 5, &(telecl_order){2, &spinning, 1, &added}));
    assert_int_equal(first_int(buffer), 0);
    assert_int_equal(telecl_poll(added), 1);
    raise_flag(flag);
    assert_ok(telecl_event_timing(added, &second) || telecl_event_timing(spinning, &first));
    assert_int_equal(telecl_poll(added), 0);
    assert_true(first.queued && first.started < first.ended && first.ended <= second.started);
    assert_int_equal(first_int(buffer), 5);
    telecl_event_free(spinning);
}

static void commands_are_sent_though_nobody_waits(void **state)
{
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *buffer = new_ints(1, NULL);
    char path[256];

    (void)state;
    for (int i = 0; i < 3; i++)
        assert_ok(launch_add(program, buffer, 1, 2, NULL));
    snprintf(path, sizeof path, "/v1/sessions/%s/buffers/%s/data", telecl_session_id(session),
             telecl_buffer_describe(buffer)->id);
    await_answer(path, "[6]");
}

static void collect(void *context, const char *text, size_t size)
{
    strncat(context, text, size);
}

static void printf_output_comes_in_order_before_the_wait_returns(void **state)
{
    char printed[64] = "";

    (void)state;
    telecl_close(session);
    session = telecl_open(&(telecl_options){.print = collect, .print_context = printed});
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    for (int i = 1; i <= 3; i++)
        assert_ok(telecl_launch(program, "say", &(telecl_grid){.global = {1}}, (telecl_arg[]){telecl_int(i)}, 1, NULL));
    assert_ok(telecl_finish(session));
    assert_string_equal(printed, "<1><2><3>");
}

enum { THREADS = 6, ROUNDS = 150, LENGTH = 40000 };

/* Returns NULL if every result was right. */
static void *work(void *program)
{
    static _Thread_local int values[LENGTH];
    bool right = true;

    for (int round = 0; right && round < ROUNDS; round++) {
        size_t length = round % 3 ? 16 : LENGTH;
        telecl_event *added = NULL;

        values[length - 1] = round;
        telecl_buffer *buffer = telecl_buffer_new(session, "int", length, values, 0);
        right =
            !launch_add(program, buffer, length, 1, &(telecl_order){.queue = (unsigned)round % 3, .event = &added}) &&
            !telecl_wait(added) && !telecl_read(buffer, 0, length * sizeof *values, values) &&
            values[length - 1] == round + 1;
        telecl_event_free(added);
        telecl_buffer_free(buffer);
    }
    return right ? NULL : program;
}

static void threads_share_a_session_while_a_kernel_spins_in_it(void **state)
{
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *flag = new_ints(1, NULL);
    pthread_t threads[THREADS];
    void *wrong;

    (void)state;
    assert_ok(launch_on(program, "spin", flag, &(telecl_order){.queue = 4}));
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, program), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
    raise_flag(flag);
    assert_ok(telecl_finish(session));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        session_test(a_program_is_built_with_headers_described_and_cached),
        session_test(a_failed_build_gives_its_log_and_later_calls_keep_the_message),
        session_test(every_kind_of_argument_arrives),
        session_test(a_bad_launch_is_reported_at_once_with_opencls_code),
        session_test(a_deferred_failure_reaches_its_event_its_dependents_and_the_next_wait),
        session_test(events_order_queues_and_carry_timings),
        session_test(commands_are_sent_though_nobody_waits),
        session_test(printf_output_comes_in_order_before_the_wait_returns),
        session_test(threads_share_a_session_while_a_kernel_spins_in_it),
    };

    return cmocka_run_group_tests(tests, start_server, stop_server);
}
