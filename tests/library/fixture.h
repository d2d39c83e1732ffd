/* What the library's tests share: a server for the whole program, and a fresh session for each test. */
#pragma once

#include "proto/opencl.h"
#include "tests/support/server.h"
#include "tests/support/test.h"

#include <telecl.h>

extern struct test_server server;
extern telecl_session *session;

/* Its kernels: add(global int *v, int n); spin(global int *flag), until that is set; crash(global int *p); and
 * say(int n). */
extern const char KERNELS[];

int start_server(void **state);
int stop_server(void **state);
int open_session(void **state);
int close_session(void **state);

#define session_test(name) cmocka_unit_test_setup_teardown(name, open_session, close_session)

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if (call)                                                                                                      \
            fail_msg("%s", telecl_error());                                                                            \
    } while (0)

/* For a call that returns a code; `!` makes a pointer's NULL do too. */
#define assert_fails(call, code, words)                                                                                \
    do {                                                                                                               \
        assert_true(call);                                                                                             \
        assert_string_equal(telecl_error_name(telecl_error_code()), telecl_error_name(code));                          \
        assert_contains(telecl_error(), words);                                                                        \
    } while (0)

telecl_buffer *new_ints(size_t length, const int *values);
int launch_add(telecl_program *program, telecl_buffer *buffer, size_t length, int n, const telecl_order *order);
int launch_on(telecl_program *program, const char *kernel, telecl_buffer *buffer, const telecl_order *order);
int first_int(telecl_buffer *buffer);

/* Ends a spin kernel, from another queue. */
void raise_flag(telecl_buffer *flag);

/* Polls an HTTP route until its answer holds `words`, or until it fails if that is NULL. */
void await_answer(const char *path, const char *words);
