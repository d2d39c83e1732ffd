/* Numbers as text: a column, a table with commas, semicolons, tabs or spaces, or a list in brackets. Tables are read
 * row by row. */
#include "client/cli/array.h"
#include "client/cli/report.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define BRACKETS "[](){}"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
enum { LONGEST_CELL = 1100 }; /* a double in full */

struct row {
    const char *at, *end;
    size_t number, cells;
    bool has_comma, has_semicolon, has_tab, has_space, has_bracket;
    bool is_parenthesized; /* the last cell */
    bool has_gap;          /* an empty cell */
    bool goes_on;          /* it ends with a separator */
};

struct reader {
    struct array *array;
    struct input input;
    struct row first; /* that holds numbers */
    size_t rows;
    bool titles, in_brackets, goes_on;
    /* Rows such as "1,5" or "1,500", which may be one number each, and the first of them. */
    size_t doubtful_rows;
    struct row doubtful;
};

static _Noreturn __attribute__((format(printf, 3, 4))) void refuse(const struct reader *reader, size_t line,
                                                                   const char *format, ...)
{
    char detail[BUFSIZ];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    if (line == 1 && !memchr(reader->input.data, '\n', reader->input.size))
        die(OUTCOME_USAGE, "%s: %s", reader->input.name, detail);
    die(OUTCOME_USAGE, "%s:%zu: %s", reader->input.name, line, detail);
}

static bool is_between(char letter)
{
    return letter && strchr(" \t,;" BRACKETS, letter);
}

/* Passes what stands before the next cell, noting what that is. */
static void pass_between(struct row *row)
{
    size_t marks = 0, tabs = 0, brackets = 0;

    for (; row->at < row->end && is_between(*row->at); row->at++) {
        row->has_comma |= *row->at == ',';
        row->has_semicolon |= *row->at == ';';
        marks += *row->at == ',' || *row->at == ';';
        tabs += *row->at == '\t';
        brackets += strchr(BRACKETS, *row->at) != NULL;
    }
    bool is_last = row->at == row->end;
    row->has_bracket |= brackets;
    row->goes_on = is_last && marks;
    row->has_gap |= !is_last && marks > (row->cells || brackets ? 1 : 0);
    row->has_tab |= row->cells && !is_last && !marks && tabs;
    row->has_space |= row->cells && !is_last && !marks && !tabs && !brackets;
}

/* Returns false at the row's end. A cell that is too long comes out as one that is no number. */
static bool next_cell(struct row *row, char cell[LONGEST_CELL])
{
    size_t length = 0;
    bool quoted = false;
    const char *before = row->at;

    pass_between(row);
    if (row->at == row->end)
        return false;
    bool is_opened = row->at > before && row->at[-1] == '(';
    for (; row->at < row->end && (quoted || !is_between(*row->at)); row->at++) {
        quoted ^= *row->at == '"';
        if (*row->at != '"' && length < LONGEST_CELL - 1)
            cell[length++] = *row->at ? *row->at : '?';
    }
    if (length == LONGEST_CELL - 1)
        cell[0] = '?';
    cell[length] = '\0';
    row->is_parenthesized = is_opened && row->at < row->end && *row->at == ')';
    row->cells++;
    return true;
}

/* Such as #N/A or #DIV/0!, which must not pass for a comment. */
static bool is_spreadsheet_error(const char *at, const char *end)
{
    const char *name = ++at;

    while (at < end && (isupper((unsigned char)*at) || *at == '/' || *at == '0'))
        at++;
    return at > name && (memchr(name, '/', (size_t)(at - name)) || (at < end && (*at == '!' || *at == '?')));
}

/* Takes the next line, without its comment. */
static struct row next_row(const char **at, const char *end, size_t number)
{
    struct row row = {.at = *at, .number = number};

    for (; *at < end && **at != '\n' && **at != '\r'; ++*at)
        if (!row.end && **at == '#' && !is_spreadsheet_error(*at, end))
            row.end = *at;
    row.end = row.end ? row.end : *at;
    *at += *at + 1 < end && memcmp(*at, "\r\n", 2) == 0 ? 2 : *at < end;
    return row;
}

/* Whether a row has only words. */
static bool is_titles(struct row row)
{
    char cell[LONGEST_CELL];
    double number;

    while (next_cell(&row, cell))
        if (strchr("0123456789+-.#", cell[0]) || fnmatch("*[[:alpha:]]*", cell, 0) || !strcasecmp(cell, "NA") ||
            !strcasecmp(cell, "N/A") || !strcasecmp(cell, "null") ||
            !telecl_scalar_parse(telecl_type_named("double"), &number, cell))
            return false;
    return row.cells && !row.has_gap;
}

static size_t digits_at(const char *at, const char *end)
{
    size_t count = 0;

    while (at + count < end && isdigit((unsigned char)at[count]))
        count++;
    return count;
}

/* Whether a row's only comma could be a decimal comma, or stand between thousands. */
static bool is_doubtful(const struct reader *reader, struct row row)
{
    const char *comma = memchr(row.at, ',', (size_t)(row.end - row.at));
    const char *scalar = reader->array->type->scalar;
    bool is_real = !strcmp(scalar, "float") || !strcmp(scalar, "double") || !strcmp(scalar, "half");
    size_t digits = comma ? digits_at(comma + 1, row.end) : 0;

    if (!digits || reader->array->type->width == 2 || memchr(row.at, '.', (size_t)(comma - row.at)))
        return false;
    return digits == 3 || (is_real && !memchr(comma, '.', (size_t)(row.end - comma)));
}

static void check_row(struct reader *reader, struct row start, struct row row)
{
    bool is_table = row.has_comma || row.has_semicolon || row.has_tab;
    struct row *first = &reader->first;

    reader->in_brackets |= row.has_bracket;
    if (row.has_gap)
        refuse(reader, row.number, "a cell is empty");
    if (row.has_comma && (row.has_semicolon || row.has_tab || row.has_space) && !reader->in_brackets)
        refuse(
            reader, row.number,
            "commas stand beside other separators; write decimals with a point, as in 1.5, and thousands with nothing");
    if (!reader->rows++)
        *first = row;
    bool is_list = reader->in_brackets || reader->goes_on;
    if (row.cells != first->cells && (is_table || first->has_comma || first->has_semicolon || first->has_tab) &&
        !is_list)
        refuse(reader, row.number,
               "this row has %zu numbers and line %zu has %zu; a cell may be missing, or a comma stand inside a number",
               row.cells, first->number, first->cells);
    reader->goes_on = row.goes_on && (reader->goes_on || reader->rows == 1);
    if (row.cells == 2 && !reader->in_brackets && is_doubtful(reader, start) && !reader->doubtful_rows++)
        reader->doubtful = start;
}

static void read_row(struct reader *reader, struct row start)
{
    struct row row = start;
    char cell[LONGEST_CELL];

    if (!reader->rows && !reader->titles && reader->input.data + reader->input.size > start.end &&
        (reader->titles = is_titles(start)))
        return;
    while (next_cell(&row, cell)) {
        if (!cell[0])
            refuse(reader, row.number, "a cell is empty");
        if (telecl_scalar_parse(reader->array->type, array_add_scalar(reader->array), cell))
            refuse(reader, row.number, "%s", telecl_error());
        if (row.is_parenthesized)
            refuse(reader, row.number, "(%s) could be negative; write -%s or %s", cell, cell, cell);
    }
    if (row.cells)
        check_row(reader, start, row);
    else
        reader->in_brackets |= row.has_bracket;
}

static void check_whole(const struct reader *reader)
{
    const telecl_type *type = reader->array->type;
    size_t count = array_scalar_count(reader->array);
    const struct row *doubtful = &reader->doubtful;

    if (!count)
        die(OUTCOME_USAGE, "%s: it holds no numbers", reader->input.name);
    if (reader->rows > 1 && reader->doubtful_rows == reader->rows)
        refuse(reader, doubtful->number,
               "\"%.*s\" could be one number or two; write one as 1234.5, or two with a space after the comma",
               (int)(doubtful->end - doubtful->at), doubtful->at);
    if (reader->titles && reader->first.cells != 1 && reader->first.cells != type->width)
        refuse(reader, reader->first.number,
               "the table has %zu columns with titles; keep only the one that is wanted, or remove the titles to read "
               "all, row by row",
               reader->first.cells);
    if (reader->array->size % type->size && count != 1)
        die(OUTCOME_USAGE, "%s: %zu numbers are no whole number of %s", reader->input.name, count, type->name);
    if (reader->titles)
        fprintf(stderr, "telecl: %s: its first row is taken as titles\n", reader->input.name);
}

void numbers_read(struct array *array, struct input input)
{
    struct reader reader = {array, input};
    const char *at = input.data, *end = at + input.size;

    if (!array->type)
        die(OUTCOME_USAGE, "%s: the parameter is of no built-in type, so it takes bytes: @raw:FILE", input.name);
    if (input.size >= strlen(BYTE_ORDER_MARK) && memcmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        at += strlen(BYTE_ORDER_MARK);
    for (size_t line = 1; at < end; line++)
        read_row(&reader, next_row(&at, end, line));
    check_whole(&reader);
}

bool numbers_are(struct input input)
{
    for (size_t i = 0; i < input.size; i++)
        if (!is_between(input.data[i]) && (!input.data[i] || !strchr("0123456789.eE+-\r\n", input.data[i])))
            return false;
    return true;
}
