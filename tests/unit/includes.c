/* What the client sends with a source, and what it keeps to itself. */
#include "client/includes/includes.h"
#include "tests/support/server.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[64];

static bool sends(const char *source, const char *options, const char *words)
{
    struct gathered gathered;
    struct failure failure;

    assert_int_equal(
        includes_gather(&(struct includes_request){slice_of_text(source), .options = options}, &gathered, &failure),
        CL_SUCCESS);
    struct slice headers = gathered.recipe.headers;
    bool found = headers.size && memmem(headers.data, headers.size, words, strlen(words));
    gathered_free(&gathered);
    return found;
}

static void only_what_is_included_is_sent(void **state)
{
    (void)state;
    assert_true(sends("#include <wanted.h>", "-I lib", "WANTED"));
    assert_true(sends("  #  include \\\n \"lib/wanted.h\"", NULL, "WANTED"));
    assert_true(sends("#include NAME", "-DNAME=<wanted.h> -Ilib", "WANTED"));
    assert_false(sends("#include <wanted.h>", "-I lib", "SECRET"));
    assert_false(
        sends("/* #include <secret.h> */\n// #include <secret.h>\nconstant char s[] = \"#include <secret.h>\";",
              "-I lib", "SECRET"));
}

static void headers_that_include_each_other_are_sent_once(void **state)
{
    (void)state;
    test_file_save("lib/ping.h", "#include \"pong.h\"\nPING");
    test_file_save("lib/pong.h", "#include \"../lib/ping.h\"\nPONG");
    assert_true(sends("#include <ping.h>", "-Ilib", "PONG"));
}

static void what_is_no_file_is_left_to_the_compiler(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("lib/pipe.h", S_IRWXU), 0);
    assert_true(sends("#include <pipe.h>\n#include \"/dev/zero\"\n#include \"lib\"\n#define LOOP LOOP\n#include "
                      "LOOP\n#include <wanted.h>",
                      "-Ilib", "WANTED"));
}

static int set_up(void **state)
{
    (void)state;
    test_folder_make(folder);
    if (chdir(folder) || mkdir("lib", S_IRWXU))
        return -1;
    test_file_save("lib/wanted.h", "WANTED");
    test_file_save("lib/secret.h", "SECRET");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    test_folder_remove(folder);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_included_is_sent),
        cmocka_unit_test(headers_that_include_each_other_are_sent_once),
        cmocka_unit_test(what_is_no_file_is_left_to_the_compiler),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
