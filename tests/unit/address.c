/* Connection strings. */
#include "client/remote/address.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define PIN "ab-_456789012345678901234567890123456789012"

static void connection_strings_are_read_as_people_type_them(void **state)
{
    static const struct {
        const char *text, *url, *token;
    } cases[] = {
        {"gpu.example", "http://gpu.example:7841", "fallback"},
        {"localhost:9", "http://localhost:9", "fallback"},
        {"HTTP://gpu.example:9/", "http://gpu.example:9", "fallback"},
        {"https://gpu.example/under/proxy/", "https://gpu.example:443/under/proxy", "fallback"},
        {"http://se%40cret@[::1]:9", "http://[::1]:9", "se@cret"},
        {"secret@gpu.example#pin=" PIN, "https://gpu.example:7841", "secret"},
    };
    struct address address;
    struct failure failure;

    (void)state;
    setenv("TELECL_TOKEN", "fallback\r\n", true);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(address_parse(&address, slice_of_text(cases[i].text), NULL, &failure), CL_SUCCESS);
        assert_string_equal(address.url, cases[i].url);
        assert_string_equal(address.token, cases[i].token);
        if (strchr(cases[i].text, '#'))
            assert_string_equal(address.pin, "sha256//ab+/456789012345678901234567890123456789012=");
        address_free(&address);
    }
}

static void a_malformed_one_is_refused_without_showing_its_token(void **state)
{
    static const char *const cases[] = {
        "ftp://secret@host",
        "http://secret@host:port",
        ("http://secret@host#pin=" PIN),
        "https://secret@host#pin=short",
        "http://secret@",
        "http://secret%0d%0aX:@host",
        "http://secret@host/?a=b",
    };
    struct address address;
    struct failure failure;

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (address_parse(&address, slice_of_text(cases[i]), NULL, &failure) != STATUS_BAD_REQUEST)
            fail_msg("%s was taken", cases[i]);
        assert_null(strstr(failure.detail, "secret"));
    }
}

static void a_list_may_have_spaces_and_empty_items(void **state)
{
    struct slice list = slice_of_text(" a, ,b:1 ,\r"), text;

    (void)state;
    assert_true(address_next(&list, &text) && slice_equals(text, slice_of_text("a")));
    assert_true(address_next(&list, &text) && slice_equals(text, slice_of_text("b:1")));
    assert_false(address_next(&list, &text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(connection_strings_are_read_as_people_type_them),
        cmocka_unit_test(a_malformed_one_is_refused_without_showing_its_token),
        cmocka_unit_test(a_list_may_have_spaces_and_empty_items),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
