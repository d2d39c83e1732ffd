/* Buffers through the library. */
#include "tests/library/fixture.h"

#include <stdlib.h>

enum { MIB = 1 << 20 };

static void a_buffer_describes_itself(void **state)
{
    telecl_buffer *parent =
        telecl_buffer_new(session, "short3", 64, NULL, TELECL_KERNEL_READ_ONLY | TELECL_IN_HOST_MEMORY);
    const telecl_buffer_info *info = telecl_buffer_describe(telecl_sub_buffer(parent, 128, 80, TELECL_HOST_READ_ONLY));

    (void)state;
    assert_ok(!info);
    assert_string_equal(info->type, "short3");
    assert_int_equal(info->size, 80);
    assert_int_equal(info->length, 10);
    assert_int_equal(info->offset, 128);
    assert_int_equal(info->flags, TELECL_KERNEL_READ_ONLY | TELECL_IN_HOST_MEMORY | TELECL_HOST_READ_ONLY);
}

/* Sizes on either side of where a transfer changes its way: inline, one piece, several. */
static size_t random_size(uint64_t *seed, size_t most)
{
    static const size_t around[] = {8, 64 << 10, MIB, 3 * MIB};
    size_t size = around[random_below(seed, 4)] + random_below(seed, 17) - 8;

    return size < most ? size : most;
}

static void random_transfers_agree_with_a_model(void **state)
{
    enum { SIZE = 5 * MIB, STEPS = 300 };
    uint8_t *model = calloc(1, SIZE), *scratch = malloc(SIZE);
    telecl_buffer *buffer = telecl_buffer_new(session, NULL, SIZE, NULL, 0);
    uint64_t seed = 4;

    (void)state;
    for (int step = 0; step < STEPS; step++) {
        size_t size = random_size(&seed, SIZE), offset = random_below(&seed, SIZE - size + 1),
               action = random_below(&seed, 4);

        if (action == 0) {
            memset(model + offset, step, size);
            assert_ok(telecl_fill(buffer, offset, size, &(uint8_t){(uint8_t)step}, 1, NULL));
        } else if (action == 1) {
            assert_ok(telecl_read(buffer, offset, size, scratch));
            assert_true(memcmp(scratch, model + offset, size) == 0);
        } else {
            random_fill(&seed, model + offset, size);
            assert_ok(action == 2 ? telecl_write(buffer, offset, size, model + offset)
                                  : telecl_write_async(buffer, offset, size, model + offset, NULL));
        }
    }
    assert_ok(telecl_read(buffer, 0, SIZE, scratch));
    assert_true(memcmp(scratch, model, SIZE) == 0);
    free(model);
    free(scratch);
}

static void transfers_behind_a_running_kernel_keep_their_order(void **state)
{
    enum { LENGTH = 5 * MIB };
    int *values = calloc(LENGTH, sizeof(int)), *first = malloc(LENGTH * sizeof(int)),
        *second = malloc(LENGTH * sizeof(int));
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *flag = new_ints(1, NULL), *buffer = new_ints(LENGTH, NULL);

    (void)state;
    assert_ok(launch_on(program, "spin", flag, NULL));
    for (int i = 0; i < LENGTH; i++)
        values[i] = i;
    assert_ok(telecl_write_async(buffer, 0, LENGTH * sizeof(int), values, NULL));
    memset(values, 0, LENGTH * sizeof(int));
    assert_ok(telecl_read_async(buffer, 0, LENGTH * sizeof(int), first, NULL));
    assert_ok(launch_add(program, buffer, LENGTH, 7, NULL));
    assert_ok(telecl_read_async(buffer, 0, LENGTH * sizeof(int), second, NULL));
    assert_ok(telecl_write_async(buffer, 0, LENGTH * sizeof(int), values, NULL));
    raise_flag(flag);
    assert_ok(telecl_finish(session));
    for (int i = 0; i < LENGTH; i++)
        if (first[i] != i || second[i] != i + 7)
            fail_msg("element %d is %d and then %d", i, first[i], second[i]);
    free(values);
    free(first);
    free(second);
}

static void a_large_write_does_not_jam_behind_an_unread_large_read(void **state)
{
    enum { SIZE = 96 * MIB };
    uint8_t *in = malloc(SIZE), *out = malloc(SIZE);

    (void)state;
    memset(out, 1, SIZE);
    telecl_buffer *buffer = telecl_buffer_new(session, NULL, SIZE, out, 0);
    for (uint8_t round = 1; round < 5; round++) {
        assert_ok(telecl_read_async(buffer, 0, SIZE, in, NULL));
        assert_ok(telecl_write_async(buffer, 0, SIZE, memset(out, round + 1, SIZE), NULL));
    }
    assert_ok(telecl_finish(session));
    assert_true(in[0] == 4 && in[SIZE / 2] == 4 && in[SIZE - 1] == 4);
    free(in);
    free(out);
}

static void every_queue_sees_a_small_write_that_has_returned(void **state)
{
    telecl_program *program = telecl_build(session, KERNELS, NULL);
    telecl_buffer *slow = new_ints(4 * MIB, NULL), *buffer = new_ints(1, NULL);
    telecl_event *read;
    int value = 0;

    (void)state;
    for (int round = 1; round <= 20; round++) {
        assert_ok(launch_add(program, slow, 4 * MIB, 1, NULL));
        assert_ok(telecl_write(buffer, 0, sizeof round, &round));
        assert_ok(telecl_read_async(buffer, 0, sizeof value, &value, &(telecl_order){.queue = 1, .event = &read}));
        assert_ok(telecl_wait(read));
        assert_int_equal(value, round);
    }
}

static void copies_and_mappings_move_the_right_bytes(void **state)
{
    telecl_buffer *source = new_ints(4, (int[]){1, 2, 3, 4}), *target = new_ints(4, NULL);
    int all[4];

    (void)state;
    assert_ok(telecl_copy(source, target, (telecl_range[]){{0, 12, 4}, {8, 0, 8}}, 2, NULL));
    int *mapping = telecl_map(target, 4, 8, TELECL_MAP_READ | TELECL_MAP_WRITE);
    assert_ok(!mapping);
    mapping[1] = mapping[0] * 10;
    assert_ok(telecl_unmap(target, mapping));
    assert_fails(telecl_unmap(target, all), CL_INVALID_VALUE, "mapping");
    mapping = telecl_map(target, 0, 4, TELECL_MAP_READ);
    mapping[0] = 99;
    assert_ok(telecl_unmap(target, mapping));
    assert_ok(telecl_read(target, 0, sizeof all, all));
    assert_memory_equal(all, ((int[]){3, 4, 40, 1}), sizeof all);
}

static void mistakes_are_reported_by_the_call_that_makes_them(void **state)
{
    telecl_buffer *buffer = new_ints(2, (int[]){5, 6});
    int value = 0;

    (void)state;
    assert_fails(!telecl_buffer_new(session, "flaot", 1, NULL, 0), CL_INVALID_VALUE, "flaot");
    assert_fails(!telecl_buffer_new(session, "int", SIZE_MAX / 2, NULL, 0), CL_INVALID_BUFFER_SIZE, "length");
    assert_fails(!telecl_buffer_new(session, NULL, 1 << 30, NULL, 0), CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");
    assert_fails(!telecl_buffer_new(session, NULL, 1, NULL, TELECL_HOST_READ_ONLY | TELECL_HOST_NO_ACCESS),
                 CL_INVALID_VALUE, "flags");
    assert_fails(!telecl_sub_buffer(buffer, 4, 4, 0), CL_MISALIGNED_SUB_BUFFER_OFFSET, "offset: 4");
    assert_fails(!telecl_buffer_find(session, "b77"), CL_INVALID_MEM_OBJECT, "b77");
    assert_fails(telecl_write(buffer, 6, 4, &value), CL_INVALID_VALUE, "offset 6");
    assert_fails(telecl_read(buffer, SIZE_MAX, 4, &value), CL_INVALID_VALUE, "exceeds");
    assert_fails(telecl_fill(buffer, 0, 6, "abc", 3, NULL), CL_INVALID_VALUE, "not 3");
    assert_fails(telecl_copy(buffer, buffer, &(telecl_range){0, 2, 4}, 1, NULL), CL_MEM_COPY_OVERLAP, "ranges[0]");
    assert_fails(telecl_read(telecl_buffer_new(session, "int", 1, &value, TELECL_HOST_NO_ACCESS), 0, 4, &value),
                 CL_INVALID_OPERATION, "host_access");
    assert_int_equal(first_int(buffer), 5);
}

static void memory_that_the_device_still_uses_is_waited_for_and_not_refused(void **state)
{
    telecl_program *program = telecl_build(session, KERNELS, NULL);

    (void)state;
    for (int i = 0; i < 3; i++) {
        telecl_buffer *most = new_ints(140 * MIB, NULL);

        assert_ok(launch_add(program, most, 140 * MIB, 1, NULL));
        telecl_buffer_free(most);
    }
    assert_ok(telecl_finish(session));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        session_test(a_buffer_describes_itself),
        session_test(random_transfers_agree_with_a_model),
        session_test(transfers_behind_a_running_kernel_keep_their_order),
        session_test(a_large_write_does_not_jam_behind_an_unread_large_read),
        session_test(every_queue_sees_a_small_write_that_has_returned),
        session_test(copies_and_mappings_move_the_right_bytes),
        session_test(mistakes_are_reported_by_the_call_that_makes_them),
        session_test(memory_that_the_device_still_uses_is_waited_for_and_not_refused),
    };

    return cmocka_run_group_tests(tests, start_server, stop_server);
}
