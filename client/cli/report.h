/* What the program prints besides a kernel's results: failures, tables and JSON. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Exit statuses. */
enum outcome {
    OUTCOME_OK,
    OUTCOME_FAILED,
    OUTCOME_USAGE, /* or an input that cannot be used */
    OUTCOME_BUILD,
    OUTCOME_UNREACHABLE,
    OUTCOME_REFUSED,
    OUTCOME_BUSY,
    OUTCOME_CANNOT_EXECUTE = 126,
    OUTCOME_NO_PROGRAM = 127,
};

/* Makes failures appear on standard output as JSON too. */
void report_failures_as_json(void);

_Noreturn void die(enum outcome outcome, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* With the library's last failure. */
_Noreturn void die_of_library(void);
enum outcome outcome_of(int code);

/* Returns what an allocation gave, or dies if that is NULL. */
void *allocated(void *memory);
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints text with no control character but tabs and line ends, as a server's may not drive the terminal. */
void print_tame(FILE *stream, const char *text);

/* Prints a compiler's messages to standard error. */
void print_log(const char *log);

/* A JSON string. If the text is not UTF-8, what is not ASCII becomes question marks. */
json_t *json_of_text(const char *text);
void print_json(const json_t *document);

enum cell { CELL_PLAIN, CELL_BYTES, CELL_SECONDS, CELL_DATE, CELL_LIMIT = 1 << 8 /* 0 is none */ };
struct column {
    const char *title, *member;
    unsigned cell;
};

/* A row for each object of a list. The columns end with one that has no title. */
void print_table(const json_t *rows, const struct column *columns);

struct short_text {
    char text[32];
};
struct short_text format_bytes(double bytes);
