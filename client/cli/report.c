/* Failures, tables and JSON. */
#include "client/cli/report.h"

#include <ctype.h>
#include <regex.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <telecl.h>
#include <time.h>

enum { MOST_COLUMNS = 8 };

static bool failures_as_json;

void report_failures_as_json(void)
{
    failures_as_json = true;
}

static void print_failure_json(const char *code, const char *detail, const char *log)
{
    json_t *problem =
        json_pack("{ss so so*}", "code", code, "detail", json_of_text(detail), "log", log ? json_of_text(log) : NULL);

    if (failures_as_json)
        print_json(problem);
    json_decref(problem);
}

/* PoCL writes "error: FILE:1:2: why", where editors look for "FILE:1:2: error: why". */
void print_log(const char *log)
{
    static const char misordered[] = "^(error|warning): ([^:]+:[0-9]+:[0-9]+)( <[^>]*>)?: (.*)";
    char *copy = allocated(strdup(log)), *rest = copy;
    regmatch_t parts[5];
    regex_t pattern;

    if (regcomp(&pattern, misordered, REG_EXTENDED))
        allocated(NULL);
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        char *ordered = regexec(&pattern, line, sizeof parts / sizeof *parts, parts, 0)
                            ? text_of("%s\n", line)
                            : text_of("%.*s: %.*s: %s\n", parts[2].rm_eo - parts[2].rm_so, line + parts[2].rm_so,
                                      parts[1].rm_eo, line, line + parts[4].rm_so);
        print_tame(stderr, ordered);
        free(ordered);
    }
    regfree(&pattern);
    free(copy);
}

static _Noreturn void leave(enum outcome outcome, const char *code, const char *detail, const char *log)
{
    print_failure_json(code, detail, log);
    if (log)
        print_log(log);
    fputs("telecl: ", stderr);
    print_tame(stderr, detail);
    fputc('\n', stderr);
    exit((int)outcome);
}

void die(enum outcome outcome, const char *format, ...)
{
    char detail[BUFSIZ];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    leave(outcome, telecl_error_name(outcome == OUTCOME_USAGE ? TELECL_BAD_REQUEST : TELECL_UNAVAILABLE), detail, NULL);
}

enum outcome outcome_of(int code)
{
    const char *name = telecl_error_name(code);

    if (code == TELECL_DISCONNECTED || code == TELECL_UNTRUSTED || code == TELECL_PROTOCOL)
        return OUTCOME_UNREACHABLE;
    if (code == TELECL_UNAUTHORIZED || code == TELECL_FORBIDDEN)
        return OUTCOME_REFUSED;
    if (code == TELECL_BUSY || code == TELECL_UNAVAILABLE)
        return OUTCOME_BUSY;
    if (strstr(name, "_BUILD_"))
        return OUTCOME_BUILD;
    return code == TELECL_BAD_REQUEST || strstr(name, "CL_INVALID_") ? OUTCOME_USAGE : OUTCOME_FAILED;
}

void die_of_library(void)
{
    const char *message = telecl_error(), *end = strchrnul(message, '\n');
    char detail[BUFSIZ];
    int code = telecl_error_code();

    snprintf(detail, sizeof detail, "%.*s", (int)(end - message), message);
    leave(outcome_of(code), telecl_error_name(code), detail, *end ? end + 1 : NULL);
}

void *allocated(void *memory)
{
    if (memory)
        return memory;
    fputs("telecl: out of memory\n", stderr);
    exit(OUTCOME_FAILED);
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

void print_tame(FILE *stream, const char *text)
{
    for (; *text; text++)
        if (*text != '\r')
            fputc(iscntrl((unsigned char)*text) && !strchr("\t\n", *text) ? '?' : *text, stream);
}

json_t *json_of_text(const char *text)
{
    json_t *string = json_string(text);

    if (string)
        return string;
    char *ascii = allocated(strdup(text));
    for (char *letter = ascii; *letter; letter++)
        *letter = isascii(*letter) ? *letter : '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

void print_json(const json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    putchar('\n');
}

struct short_text format_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    struct short_text result;
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit != 0, bytes, units[unit]);
    return result;
}

static char *join_texts(const json_t *list)
{
    char *joined = text_of("%s", "");
    const json_t *item;
    size_t i;

    json_array_foreach (list, i, item) {
        char *longer = text_of("%s%s%s", joined, i ? "," : "", json_is_string(item) ? json_string_value(item) : "");
        free(joined);
        joined = longer;
    }
    return joined;
}

static char *cell_text(const json_t *row, const struct column *column)
{
    const json_t *value = json_object_get(row, column->member);
    double number = json_number_value(value);
    unsigned kind = column->cell & ~(unsigned)CELL_LIMIT;
    struct short_text date = {""};
    struct tm parts;

    if (json_is_string(value))
        return text_of("%s", json_string_value(value));
    if (json_array_size(value))
        return join_texts(value);
    if (!json_is_number(value) || (column->cell & CELL_LIMIT && number == 0))
        return text_of("-");
    if (kind == CELL_BYTES)
        return text_of("%s", format_bytes(number).text);
    if (kind != CELL_DATE)
        return kind == CELL_SECONDS ? text_of("%.6g s", number) : text_of("%.0f", number);
    if (localtime_r(&(time_t){json_integer_value(value)}, &parts))
        strftime(date.text, sizeof date.text, "%F %R", &parts);
    return text_of("%s", date.text);
}

void print_table(const json_t *rows, const struct column *columns)
{
    size_t widths[MOST_COLUMNS] = {0};

    /* The first pass measures. Row 0 is the titles. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row <= json_array_size(rows); row++)
            for (size_t i = 0; columns[i].title; i++) {
                char *text =
                    row ? cell_text(json_array_get(rows, row - 1), &columns[i]) : text_of("%s", columns[i].title);
                size_t length = strlen(text);
                widths[i] = length > widths[i] ? length : widths[i];
                if (pass) {
                    print_tame(stdout, text);
                    printf("%*s", columns[i + 1].title ? (int)(widths[i] - length) + 2 : 0,
                           columns[i + 1].title ? "" : "\n");
                }
                free(text);
            }
}
