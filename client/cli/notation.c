/* Writes arrays as text. */
#include "client/cli/array.h"

#include <ctype.h>
#include <string.h>

/* As in the HTTP API, what a JSON reader would round or refuse is a string. */
static bool needs_quotes(const telecl_type *type, const char *text)
{
    static const char largest_exact[] = "9007199254740992";
    const char *digits = text + (text[0] == '-');
    size_t length = strlen(digits);

    if (!isdigit((unsigned char)digits[0]))
        return true;
    return strstr(type->scalar, "long") &&
           (length == strlen(largest_exact) ? strcmp(digits, largest_exact) > 0 : length > strlen(largest_exact));
}

static size_t row_length(const struct array *array, enum notation notation)
{
    const struct shape *shape = &array->shape;

    return notation >= NOTATION_TXT && shape->count > 1 ? shape->lengths[shape->count - 1] : array->type->width;
}

void numbers_write(const struct array *array, enum notation notation, FILE *stream)
{
    static const struct {
        const char *open, *row_open, *cell_gap, *row_close, *row_gap, *close;
    } marks[] = {
        [NOTATION_LINE] = {"", "(", ", ", ")", " ", "\n"}, [NOTATION_JSON] = {"[", "[", ", ", "]", ", ", "]"},
        [NOTATION_TXT] = {"", "", " ", "", "\n", "\n"},    [NOTATION_CSV] = {"", "", ", ", "", "\n", "\n"},
        [NOTATION_TSV] = {"", "", "\t", "", "\n", "\n"},
    };
    size_t count = array_scalar_count(array), width = row_length(array, notation);
    char text[TELECL_SCALAR_TEXT];

    fputs(marks[notation].open, stream);
    for (size_t i = 0; i < count; i++) {
        telecl_scalar_format(array->type, array_scalar(array, i), text);
        const char *quote = notation == NOTATION_JSON && needs_quotes(array->type, text) ? "\"" : "";
        const char *parts[] = {!i          ? ""
                               : i % width ? marks[notation].cell_gap
                                           : marks[notation].row_gap,
                               width > 1 && i % width == 0 ? marks[notation].row_open : "",
                               quote,
                               text,
                               quote,
                               width > 1 && (i + 1) % width == 0 ? marks[notation].row_close : ""};
        for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
            for (const char *letter = parts[part]; *letter; letter++)
                putc_unlocked(*letter, stream);
    }
    fputs(marks[notation].close, stream);
}
