/* The codec, over every command in the table. */
#include "proto/commands.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { ROUNDS = 200, LAST_OPCODE = 255 };

static void add_random_record(struct bytes *out, const struct shape *shape, uint64_t *seed);

static void add_random_contents(struct bytes *out, const struct field *field, uint64_t *seed)
{
    struct bytes contents = {0};

    for (size_t count = random_below(seed, 3); count; count--)
        if (field->kind == FIELD_LIST)
            add_random_record(&contents, field->shape(), seed);
        else
            bytes_add_text(&contents, "8 bytes.");
    bytes_add(out, &(uint32_t){(uint32_t)contents.size}, sizeof(uint32_t));
    bytes_add_slice(out, slice_of(&contents));
    bytes_add(out, "", field->kind == FIELD_TEXT);
    bytes_free(&contents);
}

/* Writes the wire's format by hand, as docs/protocol.md gives it. */
static void add_random_record(struct bytes *out, const struct shape *shape, uint64_t *seed)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        uint64_t numbers[3] = {random_next(seed), random_next(seed), random_next(seed)};

        if (field->kind == FIELD_U32)
            numbers[0] %= (uint64_t)field->bound + 1;
        if (field->kind == FIELD_NESTED)
            add_random_record(out, field->shape(), seed);
        else if (field->kind == FIELD_BYTES || field->kind == FIELD_TEXT || field->kind == FIELD_IDS ||
                 field->kind == FIELD_LIST)
            add_random_contents(out, field, seed);
        else
            bytes_add(out, numbers, field->size);
    }
}

static void for_random_commands(void (*check)(const struct shape *, struct slice))
{
    uint64_t seed = 1;
    size_t commands = 0;

    for (unsigned opcode = 0; opcode <= LAST_OPCODE; opcode++) {
        commands += command_find(opcode) != NULL;
        for (int round = 0; command_find(opcode) && round < ROUNDS; round++) {
            struct bytes wire = {0};

            add_random_record(&wire, command_find(opcode)->shape(), &seed);
            check(command_find(opcode)->shape(), slice_of(&wire));
            bytes_free(&wire);
        }
    }
    assert_true(commands > 20);
}

static void check_round_trip(const struct shape *shape, struct slice wire)
{
    union command_fields fields;
    struct bytes again = {0};

    assert_true(codec_parse(wire, shape, &fields));
    codec_encode(&again, shape, &fields);
    assert_true(slice_equals(slice_of(&again), wire));
    bytes_free(&again);
}

static void every_command_encodes_as_it_was_decoded(void **state)
{
    (void)state;
    for_random_commands(check_round_trip);
}

static void check_prefixes(const struct shape *shape, struct slice wire)
{
    union command_fields fields;

    for (size_t size = 1; size < wire.size; size += 3) {
        /* A copy of just that size lets AddressSanitizer see a read past its end. */
        void *prefix = malloc(size);

        assert_false(codec_parse((struct slice){memcpy(prefix, wire.data, size), size}, shape, &fields));
        free(prefix);
    }
}

static void no_command_that_is_cut_short_decodes(void **state)
{
    (void)state;
    for_random_commands(check_prefixes);
}

static void a_field_past_its_bound_is_named(void **state)
{
    struct bytes arguments = {0}, wire = {0};
    struct kernel_launch launch;
    struct failure failure;

    (void)state;
    codec_encode(&arguments, argument_shape(), &(struct argument){.kind = 99});
    codec_encode(&wire, kernel_launch_shape(), &(struct kernel_launch){.arguments = slice_of(&arguments)});
    assert_int_equal(codec_decode(&(struct slice){wire.data, wire.size}, kernel_launch_shape(), &launch, &failure),
                     CL_INVALID_VALUE);
    assert_contains(failure.detail, "kind: 99");
    assert_int_equal(codec_check(buffer_fill_shape(), &(struct buffer_fill){.pattern = {"", 129}}, &failure),
                     STATUS_TOO_LARGE);
    assert_contains(failure.detail, "pattern: 129");
    bytes_free(&arguments);
    bytes_free(&wire);
}

static void an_id_has_one_spelling(void **state)
{
    static const char *const wrong[] = {"", "b", "p12", "b012", "b+12", "b12 ", "b-1", "b99999999999999999999"};
    object_id id = id_make(OBJECT_MEMORY, ID_LAST_ORIGIN, 12);

    (void)state;
    assert_int_equal(id_parse(id_format(id).text, OBJECT_MEMORY), id);
    assert_int_equal(id_parse("b12", OBJECT_MEMORY), id_make(OBJECT_MEMORY, 0, 12));
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(id_parse(wrong[i], OBJECT_MEMORY), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_encodes_as_it_was_decoded),
        cmocka_unit_test(no_command_that_is_cut_short_decodes),
        cmocka_unit_test(a_field_past_its_bound_is_named),
        cmocka_unit_test(an_id_has_one_spelling),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
