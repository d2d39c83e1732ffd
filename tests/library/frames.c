/* Frames that no well-behaved client sends, straight to a worker. */
#include "client/remote/remote.h"
#include "proto/clock.h"
#include "proto/rules.h"
#include "tests/support/server.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define PATIENCE_NS (60 * SECOND_NS)

static struct test_server server;
static struct control control;
static struct remote remote;
static struct failure failure;
static object_id queue, buffer;

static cl_int call(struct submission submission)
{
    submission.order.queue = submission.order.queue ? submission.order.queue : queue;
    return link_call(remote.link, submission, clock_deadline(PATIENCE_NS), NULL, &failure);
}

#define assert_refused(status, words, ...)                                                                             \
    do {                                                                                                               \
        assert_string_equal(status_name(call((struct submission){__VA_ARGS__})), status_name(status));                 \
        assert_contains(failure.detail, words);                                                                        \
    } while (0)

static int open_stream(void **state)
{
    (void)state;
    if (remote_open(&remote, &control, &(struct remote_options){.lease_seconds = 60}, &failure))
        return 1;
    queue = link_new_id(remote.link, OBJECT_QUEUE);
    buffer = link_new_id(remote.link, OBJECT_MEMORY);
    return call((struct submission){COMMAND_OF(queue_create, queue, ID_SESSION_CONTEXT)}) ||
           call((struct submission){COMMAND_OF(buffer_create, buffer, ID_SESSION_CONTEXT, .size = 64)});
}

static int close_stream(void **state)
{
    (void)state;
    remote_close(&remote, true);
    return 0;
}

/* Sends a frame past the link's own checks. Its refusal comes back as a deferred failure. */
static cl_int send_raw(unsigned opcode, struct slice body)
{
    struct bytes frame = {0};

    frame_open(&frame, (struct frame_header){
                           .body_size = (uint32_t)body.size, .opcode = (uint16_t)opcode, .serial = UINT64_MAX});
    bytes_add_slice(&frame, body);
    assert_true(transport_send_all(&remote.upgraded.transport, slice_of(&frame)));
    bytes_free(&frame);
    cl_int status = call((struct submission){COMMAND_OF(queue_finish, 0)});
    return status ? status : link_take_deferred(remote.link, &failure);
}

static void a_null_a_freed_or_a_mistyped_id_is_named(void **state)
{
    (void)state;
    assert_refused(CL_INVALID_MEM_OBJECT, "buffer: ", COMMAND_OF(buffer_describe, 0));
    assert_refused(CL_INVALID_MEM_OBJECT, "target: ", COMMAND_OF(buffer_copy, buffer, queue));
    assert_refused(CL_INVALID_COMMAND_QUEUE, "queue: ", COMMAND_OF(queue_finish, 0), .order = {buffer});
    assert_refused(CL_INVALID_VALUE, "id: ", COMMAND_OF(buffer_create, buffer, ID_SESSION_CONTEXT, .size = 1));
    assert_refused(CL_INVALID_VALUE, "id: ", COMMAND_OF(buffer_create, UINT64_MAX, ID_SESSION_CONTEXT, .size = 1));
    link_release(remote.link, buffer);
    assert_refused(CL_INVALID_MEM_OBJECT, id_format(buffer).text, COMMAND_OF(buffer_fill, buffer, {"x", 1}, 0, 1));
}

static void a_range_whose_end_overflows_is_named(void **state)
{
    struct box box = {
        .origin = {0, 1, 0}, .extent = {2, 2, 1}, .row_pitch = UINT64_MAX / 2 + 1, .slice_pitch = UINT64_MAX};

    (void)state;
    assert_refused(CL_INVALID_VALUE, "offset 8", COMMAND_OF(memory_read, buffer, box_of_range(8, UINT64_MAX - 3)));
    assert_refused(CL_INVALID_VALUE, "box: ", COMMAND_OF(memory_read, buffer, box));
    assert_refused(CL_INVALID_VALUE, "offset 18446744073709551615",
                   COMMAND_OF(buffer_fill, buffer, {"x", 1}, UINT64_MAX, 2));
}

static void a_refused_commands_payload_is_skipped(void **state)
{
    enum { SIZE = 3 * MIB };
    void *payload = calloc(1, SIZE);

    (void)state;
    assert_refused(CL_INVALID_VALUE, "data: ", COMMAND_OF(memory_write, buffer, box_of_range(0, 64)),
                   .payload = region_of_run(payload, SIZE));
    assert_int_equal(
        call((struct submission){COMMAND_OF(buffer_describe, buffer), .payload = region_of_run(payload, SIZE)}),
        CL_SUCCESS);
    assert_int_equal(call((struct submission){COMMAND_OF(queue_finish, 0)}), CL_SUCCESS);
    free(payload);
}

static void an_unknown_value_or_opcode_is_named(void **state)
{
    struct bytes body = {0};

    (void)state;
    codec_encode(&body, buffer_create_shape(),
                 &(struct buffer_create){link_new_id(remote.link, OBJECT_MEMORY), ID_SESSION_CONTEXT, 0, 4, 999});
    assert_int_equal(send_raw(OP_buffer_create, slice_of(&body)), CL_INVALID_VALUE);
    assert_contains(failure.detail, "element: 999");
    assert_int_equal(send_raw(200, slice_of(&body)), CL_INVALID_OPERATION);
    assert_contains(failure.detail, "opcode: 200");
    assert_refused(CL_INVALID_VALUE, "flags: ",
                   COMMAND_OF(buffer_create, link_new_id(remote.link, OBJECT_MEMORY), ID_SESSION_CONTEXT, 1 << 20, 4));
    bytes_free(&body);
}

static void a_broken_frame_closes_its_stream_and_leaves_the_session(void **state)
{
    struct remote again;

    (void)state;
    assert_int_equal(send_raw(OP_buffer_create, slice_of_text("short")), STATUS_DISCONNECTED);
    assert_int_equal(remote_open(&again, &control, &(struct remote_options){.session = remote.id}, &failure),
                     CL_SUCCESS);
    assert_int_equal(
        link_call(again.link, (struct submission){COMMAND_OF(buffer_describe, buffer)}, NEVER, NULL, &failure),
        CL_SUCCESS);
    remote_close(&again, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_null_a_freed_or_a_mistyped_id_is_named, open_stream, close_stream),
        cmocka_unit_test_setup_teardown(a_range_whose_end_overflows_is_named, open_stream, close_stream),
        cmocka_unit_test_setup_teardown(a_refused_commands_payload_is_skipped, open_stream, close_stream),
        cmocka_unit_test_setup_teardown(an_unknown_value_or_opcode_is_named, open_stream, close_stream),
        cmocka_unit_test_setup_teardown(a_broken_frame_closes_its_stream_and_leaves_the_session, open_stream,
                                        close_stream),
    };

    test_server_start(&server, NULL);
    int failed = control_open(&control, slice_of_text(server.url), NULL, PATIENCE_NS, &failure) ||
                 cmocka_run_group_tests(tests, NULL, NULL);
    control_close(&control);
    return !test_server_stop(&server) || failed;
}
