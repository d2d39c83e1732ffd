/* Elements to JSON and back. */
#include "server/http/values.h"
#include "server/http/document.h"
#include "tests/support/test.h"

#include <math.h>

enum { ELEMENTS = 4000 };

static void write_text(struct bytes *text, struct slice data, element_type element)
{
    json_t *raw = values_json(data, element);

    document_write(text, raw);
    json_decref(raw);
}

/* Every NaN is written alike, and the padding of a vector of three is not written. */
static void make_canonical(uint8_t *data, size_t size, element_type element)
{
    enum scalar scalar = element_scalar(element);

    for (size_t at = 0; at < size; at += scalar_size(scalar)) {
        struct number number = scalar_load(scalar, data + at);

        if (element_width(element) == 3 && at / scalar_size(scalar) % 4 == 3)
            memset(data + at, 0, scalar_size(scalar));
        else if (number.kind == NUMBER_REAL && isnan(number.as_real))
            scalar_store(scalar, (struct number){NUMBER_REAL, .as_real = NAN}, data + at);
    }
}

static void check_round_trip(struct slice data, element_type element)
{
    struct bytes text = {0}, again = {0};
    struct failure failure;

    write_text(&text, data, element);
    json_t *parsed = document_read(slice_of(&text), &failure);
    if (!parsed || values_read(parsed, element, "data", &again, &failure))
        fail_msg("%s: %s", element_name(element), failure.detail);
    assert_int_equal(again.size, data.size);
    assert_memory_equal(again.data, data.data, data.size);
    json_decref(parsed);
    bytes_free(&text);
    bytes_free(&again);
}

static void any_bits_of_any_type_survive_json(void **state)
{
    static uint8_t data[ELEMENTS * sizeof(double)];
    uint64_t seed = 2;

    (void)state;
    for (element_type element = 0; element <= ELEMENT_LAST; element++) {
        random_fill(&seed, data, sizeof data);
        make_canonical(data, sizeof data, element);
        check_round_trip((struct slice){data, sizeof data}, element);
    }
}

static void every_half_and_everyday_reals_survive_json(void **state)
{
    static uint16_t halves[UINT16_MAX + 1];
    static float floats[ELEMENTS * 10];
    static double doubles[ELEMENTS * 10];
    uint64_t seed = 3;

    (void)state;
    for (uint32_t i = 0; i <= UINT16_MAX; i++)
        halves[i] = (uint16_t)i;
    make_canonical((uint8_t *)halves, sizeof halves, element_named("half"));
    check_round_trip((struct slice){halves, sizeof halves}, element_named("half"));
    for (size_t i = 0; i < sizeof floats / sizeof *floats; i++)
        floats[i] =
            (float)(doubles[i] = (double)random_below(&seed, 1000000000) / (double)(1 + random_below(&seed, 100000)));
    check_round_trip((struct slice){floats, sizeof floats}, element_named("float"));
    check_round_trip((struct slice){doubles, sizeof doubles}, element_named("double"));
}

static void numbers_are_written_as_people_would(void **state)
{
    const float floats[] = {12, 0.1F, -0.0F, -1.5e-3F, 1e20F, 1.0F / 3, -INFINITY};
    const int64_t longs[] = {INT64_C(1) << 53, -(INT64_C(1) << 53) - 1};
    struct bytes text = {0};

    (void)state;
    write_text(&text, (struct slice){floats, sizeof floats}, element_named("float"));
    write_text(&text, (struct slice){longs, sizeof longs}, element_named("long2"));
    assert_string_equal(bytes_text(&text), "[12, 0.1, -0.0, -0.0015, 1e+20, 0.33333334, \"-Infinity\"]"
                                           "[[9007199254740992, \"-9007199254740993\"]]");
    bytes_free(&text);
}

static void a_number_that_its_type_cannot_hold_is_refused(void **state)
{
    static const struct {
        const char *type, *json;
    } cases[] = {
        {"char", "[128]"},   {"char", "[-129]"},   {"uint", "[-1]"},          {"uint", "[4294967296]"},
        {"int", "[0.5]"},    {"int", "[\"NaN\"]"}, {"long", "[1e18]"},        {"long", "[\"9223372036854775808\"]"},
        {"half", "[70000]"}, {"float", "[true]"},  {"double", "[\"1e999\"]"}, {"ulong", "[\"18446744073709551616\"]"},
        {"int", "[\"\"]"},   {"int", "[\"1 \"]"},  {"ulong", "[\"-1\"]"},
    };
    struct failure failure;

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *list = json_loads(cases[i].json, 0, NULL);
        struct bytes data = {0};

        if (values_read(list, element_named(cases[i].type), "data", &data, &failure) != CL_INVALID_VALUE)
            fail_msg("%s took %s", cases[i].type, cases[i].json);
        assert_contains(failure.detail, "data[0]: ");
        json_decref(list);
        bytes_free(&data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bits_of_any_type_survive_json),
        cmocka_unit_test(every_half_and_everyday_reals_survive_json),
        cmocka_unit_test(numbers_are_written_as_people_would),
        cmocka_unit_test(a_number_that_its_type_cannot_hold_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
