/* Opening, losing and ending sessions through the library. */
#include "tests/library/fixture.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *path_of(const char *id)
{
    static char path[256];

    snprintf(path, sizeof path, "/v1/sessions/%s", id);
    return path;
}

static void devices_are_listed(void **state)
{
    size_t count;
    telecl_device *devices = telecl_devices(NULL, &count);

    (void)state;
    assert_int_equal(count, 1);
    assert_string_equal(devices[0].id, "0");
    assert_string_equal(devices[0].type, "cpu");
    assert_contains(devices[0].extensions, "cl_khr_fp64");
    assert_true(devices[0].unified_memory && devices[0].max_allocation && devices[0].max_work_item_sizes[2]);
    free(devices);
}

static void a_failure_to_open_says_why(void **state)
{
    struct test_server stopped;

    (void)state;
    test_server_start(&stopped, NULL);
    assert_true(test_server_stop(&stopped));
    assert_fails(!telecl_open(&(telecl_options){.url = stopped.url}), TELECL_DISCONNECTED, stopped.url);
    assert_fails(!telecl_open(&(telecl_options){.token = "wrong"}), TELECL_UNAUTHORIZED, "refused the token");
    assert_fails(!telecl_open(&(telecl_options){.device = "gpu"}), CL_DEVICE_NOT_FOUND, "\"gpu\"");
    assert_fails(!telecl_open(&(telecl_options){.session = "node.0"}), TELECL_NOT_FOUND, "node.0");
    assert_fails(!telecl_open(&(telecl_options){.session = "x HTTP/1.1\r\n"}), TELECL_NOT_FOUND, "not a session's id");
}

static void a_proxy_in_the_environment_is_ignored(void **state)
{
    (void)state;
    setenv("http_proxy", "http://127.0.0.1:1", true);
    telecl_session *direct = telecl_open(NULL);
    unsetenv("http_proxy");
    assert_ok(!direct);
    telecl_close(direct);
}

static void a_crash_is_explained_and_spares_other_sessions(void **state)
{
    telecl_session *doomed = telecl_open(NULL);
    telecl_buffer *kept = new_ints(1, &(int){3}), *lost = telecl_buffer_new(doomed, "int", 1, NULL, 0);

    (void)state;
    assert_ok(launch_on(telecl_build(doomed, KERNELS, NULL), "crash", lost, NULL));
    assert_fails(telecl_finish(doomed), TELECL_SESSION_ENDED, "SIGSEGV");
    assert_fails(telecl_write(lost, 0, 1, "x"), TELECL_SESSION_ENDED, "SIGSEGV");
    telecl_close(doomed);
    assert_int_equal(first_int(kept), 3);
}

static void a_time_out_leaves_the_session_usable_and_the_memory_untouched(void **state)
{
    int late = -1;

    (void)state;
    telecl_program_free(telecl_build(session, KERNELS, NULL));
    telecl_close(session);
    session = telecl_open(&(telecl_options){.timeout = 2});
    telecl_buffer *flag = new_ints(1, NULL);
    assert_ok(launch_on(telecl_build(session, KERNELS, NULL), "spin", flag, NULL));
    assert_fails(telecl_read(flag, 0, sizeof late, &late), TELECL_TIMEOUT, "time-out");
    raise_flag(flag);
    assert_int_equal(first_int(flag), 1);
    assert_int_equal(late, -1);
}

static void a_detached_session_is_attached_again_with_its_objects(void **state)
{
    char id[128];

    (void)state;
    telecl_buffer_info buffer = *telecl_buffer_describe(new_ints(1, &(int){40}));
    telecl_program_info program = *telecl_program_describe(telecl_build(session, KERNELS, NULL));
    snprintf(id, sizeof id, "%s", telecl_session_id(session));
    assert_ok(telecl_detach(session));
    session = telecl_open(&(telecl_options){.session = id});
    telecl_buffer *found = telecl_buffer_find(session, buffer.id);
    assert_ok(launch_add(telecl_program_find(session, program.id), found, 1, 2, NULL));
    assert_int_equal(first_int(found), 42);
    assert_int_equal(first_int(new_ints(1, &(int){7})), 7);
}

static void a_detached_session_expires_with_its_lease(void **state)
{
    telecl_session *brief = telecl_open(&(telecl_options){.lease = 0.2});
    const char *path = path_of(telecl_session_id(brief));

    (void)state;
    assert_ok(telecl_detach(brief));
    await_answer("/v1/sessions", "[]");
    assert_fails(!telecl_request(NULL, "GET", path, NULL), TELECL_SESSION_EXPIRED, "lease");
}

static void an_exit_without_closing_frees_the_session(void **state)
{
    int status;

    (void)state;
    fflush(NULL);
    pid_t child = fork();
    if (!child)
        exit(!telecl_buffer_new(telecl_open(&(telecl_options){.lease = 1000}), NULL, 1, NULL, 0));
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    await_answer("/v1/sessions", "[]");
}

static void a_connected_session_is_never_idle(void **state)
{
    struct test_server impatient;

    (void)state;
    test_server_start(&impatient, (const char *[]){"--idle-timeout=0.5", "--request-timeout=1", NULL});
    telecl_options options = {.url = impatient.url};
    session = telecl_open(&options);
    telecl_buffer *buffer = new_ints(1, &(int){8});
    /* A session that is opened later and expires shows that the time-out has passed. */
    setenv("TELECL_URL", impatient.url, true);
    for (int i = 0; i < 3; i++) {
        free(telecl_request(NULL, "POST", "/v1/sessions", "{}"));
        await_answer("/v1/sessions", "\"streams\": 1, \"memory\": 4, \"launches\": 0, ");
    }
    setenv("TELECL_URL", server.url, true);
    assert_int_equal(first_int(buffer), 8);
    telecl_close(session);
    assert_true(test_server_stop(&impatient));
}

static void *kill_once_running(void *context)
{
    const struct test_server *doomed = context;

    for (bool running = false; !running;) {
        char *answer = telecl_request(&(telecl_options){.url = doomed->url}, "GET", "/v1/sessions", NULL);

        running = answer && strstr(answer, "\"launches\": 1");
        free(answer);
    }
    kill(doomed->pid, SIGKILL);
    return NULL;
}

static void a_server_that_dies_during_a_read_fails_the_call(void **state)
{
    struct test_server doomed;
    pthread_t killer;
    int value;

    (void)state;
    test_server_start(&doomed, NULL);
    session = telecl_open(&(telecl_options){.url = doomed.url});
    telecl_buffer *flag = new_ints(1, NULL);
    assert_ok(launch_on(telecl_build(session, KERNELS, NULL), "spin", flag, NULL));
    assert_int_equal(pthread_create(&killer, NULL, kill_once_running, &doomed), 0);
    assert_fails(telecl_read(flag, 0, sizeof value, &value), TELECL_DISCONNECTED, "was lost");
    pthread_join(killer, NULL);
    telecl_close(session);
    assert_false(test_server_stop(&doomed));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_listed),
        cmocka_unit_test(a_failure_to_open_says_why),
        cmocka_unit_test(a_proxy_in_the_environment_is_ignored),
        session_test(a_crash_is_explained_and_spares_other_sessions),
        session_test(a_time_out_leaves_the_session_usable_and_the_memory_untouched),
        session_test(a_detached_session_is_attached_again_with_its_objects),
        cmocka_unit_test(a_detached_session_expires_with_its_lease),
        cmocka_unit_test(an_exit_without_closing_frees_the_session),
        cmocka_unit_test(a_connected_session_is_never_idle),
        cmocka_unit_test(a_server_that_dies_during_a_read_fails_the_call),
    };

    return cmocka_run_group_tests(tests, start_server, stop_server);
}
